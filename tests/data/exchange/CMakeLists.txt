# Apart from the suite, whose precompiled header is C++.
add_library(exchange_in_c OBJECT in_c.c)
set_target_properties(exchange_in_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(exchange_in_c PRIVATE -Wpedantic -Wstrict-prototypes)
target_link_libraries(exchange_in_c PRIVATE onepass)

onepass_add_suite(exchange LINKS exchange_in_c SOURCES
  arrow.cpp
  c_interface.cpp
  dlpack.cpp
  dlpack_streams.cpp
  ../../runtime/cuda/application.cpp
  "${PROJECT_SOURCE_DIR}/codegen/cuda/shared_library.cpp"
)
target_include_directories(exchange_test PRIVATE "${PROJECT_SOURCE_DIR}")

# Results reach NumPy through the CPU target.
if(NOT ONEPASS_LLVM)
  return()
endif()

# onepass_python_test(<name> <target> <script>)
function(onepass_python_test name target script)
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with_python" "${script}")
  set(environment
    ONEPASS_TARGET=${target}
    "ONEPASS_LIBRARY=$<TARGET_FILE:onepass>"
    "ONEPASS_CUDA_DRIVER=$<TARGET_FILE:onepass_cuda_sim>"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/examples/python")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS ${target} TIMEOUT 300
    SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "NVRTC .* is not on the loader's path")
endfunction()

foreach(target cpu interpreter cuda)
  # Only a suite's name may end in ".cuda".
  onepass_python_test(exchange.${target}.python ${target}
    "${CMAKE_CURRENT_SOURCE_DIR}/numpy_and_pyarrow.py")
endforeach()
onepass_python_test(example.python cpu "${PROJECT_SOURCE_DIR}/examples/python/formulas.py")
