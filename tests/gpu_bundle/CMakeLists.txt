# The bundle's programs belong to the benchmarks, but are tested in a build without those too.
if(NOT ONEPASS_BENCHMARKS)
  add_subdirectory("${PROJECT_SOURCE_DIR}/bench/gpu" "${PROJECT_BINARY_DIR}/bench/gpu")
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Leaving out the rehearsal of the GPU bundle, for want of Python")
  return()
endif()
add_test(NAME gpu_bundle
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/rehearse.py" "${PROJECT_BINARY_DIR}")
set_tests_properties(gpu_bundle PROPERTIES
  LABELS cuda PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 120)
