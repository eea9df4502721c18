# The rules that keep the layers apart.
function(add_wrong_include case library header)
  onepass_add_refusal(layers.${case} includes.inc ${library} ${header})
endfunction()

add_wrong_include(core_includes_kernel onepass_ir_core ir/kernel/function.hpp)
add_wrong_include(kernel_includes_passes onepass_ir_kernel ir/passes/passes.hpp)
add_wrong_include(passes_includes_graph onepass_ir_passes ir/graph/graph.hpp)
add_wrong_include(graph_includes_planner onepass_ir_graph ir/planner/plan.hpp)
add_wrong_include(planner_includes_codegen onepass_ir_planner codegen/cuda/source.hpp)
add_wrong_include(codegen_includes_planner onepass_codegen ir/planner/plan.hpp)
add_wrong_include(codegen_includes_runtime onepass_codegen runtime/eval/node.hpp)
add_wrong_include(runtime_includes_frontend onepass_runtime onepass/array.hpp)
add_wrong_include(frontend_includes_data onepass_frontend onepass/table.hpp)
add_wrong_include(user_includes_ir onepass ir/kernel/function.hpp)

add_test(NAME layers.namespaces COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/namespaces")
add_test(NAME layers.public_headers COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/public_headers" "${CMAKE_CXX_COMPILER}"
    "-I$<JOIN:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
set_tests_properties(layers.public_headers PROPERTIES LABELS slow)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_test(NAME layers.odr COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/odr" "${CMAKE_CXX_COMPILER}")
endif()
