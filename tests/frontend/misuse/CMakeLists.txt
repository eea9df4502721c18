onepass_add_suite(misuse TARGETS interpreter SOURCES refused.cpp)

# Parsing the headers would take most of each case's time, so that is done once.
set(header "${CMAKE_CURRENT_BINARY_DIR}/precompiled.hpp")
file(CONFIGURE OUTPUT "${header}" CONTENT "#include <onepass/onepass.hpp>\n")
add_test(NAME misuse.precompile COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -xc++-header "${header}" -o "${header}.gch"
    "-I$<JOIN:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
set_tests_properties(misuse.precompile PROPERTIES FIXTURES_SETUP misuse)

function(add_mistake name text)
  onepass_add_refusal(misuse.${name} mistakes.inc onepass "${text}" "-include${header}")
  set_tests_properties(misuse.${name} PROPERTIES FIXTURES_REQUIRED misuse)
endfunction()

add_mistake(branch_on_traced "use where or if_")
add_mistake(argument_count "wrong number of arguments")
add_mistake(parameter_count "must take one `auto`")
add_mistake(no_result "must return its result")
add_mistake(narrowing_argument "would narrow to its parameter")
add_mistake(narrowing_array "never narrows unasked")
add_mistake(narrowing_update "WouldNarrowTheArray_UseAstype")
add_mistake(compiled_reference "by value or const reference")
add_mistake(bit_cast_size "types of the same size")
add_mistake(float_modulo "OnlyForIntegers_UseFmodModOrACast")
add_mistake(untyped_item "name the type to read")
add_mistake(untyped_vector "Name the type to read")
add_mistake(borrowed_temporary "would be gone before it is read")
add_mistake(narrowing_assign "assign would narrow")
add_mistake(fractional_assign "would drop part of the number")
add_mistake(float_indices "take needs integer indices")
add_mistake(complex_maximum "complex numbers have no order")
add_mistake(maximum_of_two "use maximum(a, b)")
add_mistake(unary_reduce "signature is T(T, T)")
