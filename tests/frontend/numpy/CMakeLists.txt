add_executable(numpy_calls calls.cpp serve.cpp)
target_link_libraries(numpy_calls PRIVATE test_support)
target_precompile_headers(numpy_calls REUSE_FROM test_support)
set_target_properties(numpy_calls PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(numpy_calls onepass_cuda_sim)

# add_sweep(<name> <target> <label> <options of sweep.py>...)
function(add_sweep name target label)
  add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/tests/data/exchange/with_python"
    "${CMAKE_CURRENT_SOURCE_DIR}/sweep.py" "$<TARGET_FILE:numpy_calls>" ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT ONEPASS_TARGET=${target} LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

# Only a suite's name may end in ".cuda".
add_sweep(numpy.interpreter.all interpreter interpreter)
add_sweep(numpy.cuda.sample cuda cuda --sample=3)
add_sweep(numpy.cuda.sweeps cuda slow --sample=34)
if(ONEPASS_LLVM)
  add_sweep(numpy.cpu.sample cpu cpu --sample=13)
  add_sweep(numpy.cpu.sweeps cpu slow)
endif()
