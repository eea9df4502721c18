// Includes that point the wrong way. Each case is compiled with one layer's include path.
#if defined(CASE_core_includes_kernel)
#include "ir/kernel/function.hpp"
#elif defined(CASE_kernel_includes_passes)
#include "ir/passes/passes.hpp"
#elif defined(CASE_passes_includes_graph)
#include "ir/graph/graph.hpp"
#elif defined(CASE_graph_includes_planner) || defined(CASE_codegen_includes_planner)
#include "ir/planner/plan.hpp"
#elif defined(CASE_planner_includes_codegen)
#include "codegen/cuda/source.hpp"
#elif defined(CASE_codegen_includes_runtime)
#include "runtime/eval/node.hpp"
#elif defined(CASE_runtime_includes_frontend)
#include <onepass/array.hpp>
#elif defined(CASE_frontend_includes_data)
#include <onepass/table.hpp>
#elif defined(CASE_user_includes_ir)
#include "ir/kernel/function.hpp"
#endif
