onepass_add_suite(misuse TARGETS interpreter SOURCES refused.cpp)

# Passes if compiling the source with the include path of `library` gives one error, which has `text`.
function(add_refusal name source library text)
  set(includes "$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>")
  add_test(NAME misuse.${name}
    COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DCASE=${name}" "-DTEXT=${text}"
      "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${source}" "-DINCLUDES=$<JOIN:${includes},|>"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/expect_error.cmake")
endfunction()

add_refusal(branch_on_traced mistakes.inc onepass "use where or if_")
add_refusal(argument_count mistakes.inc onepass "wrong number of arguments")
add_refusal(parameter_count mistakes.inc onepass "must take one `auto`")
add_refusal(no_result mistakes.inc onepass "must return its result")
add_refusal(narrowing_argument mistakes.inc onepass "would narrow to its parameter")
add_refusal(narrowing_array mistakes.inc onepass "never narrows unasked")
add_refusal(narrowing_update mistakes.inc onepass "WouldNarrowTheArray_UseAstype")
add_refusal(float_modulo mistakes.inc onepass "OnlyForIntegers_UseFmodModOrACast")
add_refusal(untyped_item mistakes.inc onepass "name the type to read")
add_refusal(untyped_vector mistakes.inc onepass "Name the type to read")
add_refusal(borrowed_temporary mistakes.inc onepass "would be gone before it is read")
add_refusal(narrowing_assign mistakes.inc onepass "assign would narrow")
add_refusal(fractional_assign mistakes.inc onepass "would drop part of the number")
add_refusal(float_indices mistakes.inc onepass "take needs integer indices")
add_refusal(complex_maximum mistakes.inc onepass "complex numbers have no order")
add_refusal(maximum_of_two mistakes.inc onepass "use maximum(a, b)")
add_refusal(unary_reduce mistakes.inc onepass "signature is T(T, T)")

add_refusal(ir_includes_codegen layers.inc onepass_ir "codegen/cuda/source.hpp")
add_refusal(codegen_includes_runtime layers.inc onepass_codegen "runtime/eval/node.hpp")
add_refusal(runtime_includes_frontend layers.inc onepass_runtime "onepass/array.hpp")
add_refusal(user_includes_ir layers.inc onepass "ir/kernel/function.hpp")
