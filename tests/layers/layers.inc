// Includes that point the wrong way. Each case is compiled with one layer's include path.
#if defined(CASE_ir_includes_codegen)
#include "codegen/cuda/source.hpp"
#elif defined(CASE_codegen_includes_runtime)
#include "runtime/eval/node.hpp"
#elif defined(CASE_runtime_includes_frontend)
#include <onepass/array.hpp>
#elif defined(CASE_user_includes_ir)
#include "ir/kernel/function.hpp"
#endif
