# The bundle's programs are built with the benchmarks.
if(NOT ONEPASS_BENCHMARKS)
  return()
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Leaving out the rehearsal of the GPU bundle, for want of Python")
  return()
endif()
add_test(NAME gpu_bundle
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/rehearse.py" "${PROJECT_BINARY_DIR}")
set_tests_properties(gpu_bundle PROPERTIES
  LABELS slow PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 120)
