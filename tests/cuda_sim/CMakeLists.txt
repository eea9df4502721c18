find_package(Threads REQUIRED)

add_library(onepass_cuda_sim SHARED
  driver/allocation.cpp
  driver/capture.cpp
  driver/control.cpp
  driver/copies.cpp
  driver/devices.cpp
  driver/driver.cpp
  driver/graphs.cpp
  driver/modules.cpp
  driver/streams.cpp
  instructions/access.cpp
  instructions/bitwise.cpp
  instructions/collective.cpp
  instructions/decoder.cpp
  instructions/integer.cpp
  instructions/print.cpp
  instructions/real.cpp
  instructions/translator.cpp
  machine/launch.cpp
  machine/memory.cpp
  machine/shared_memory.cpp
  ptx/cubin.cpp
  ptx/parser.cpp)
set_target_properties(onepass_cuda_sim PROPERTIES UNITY_BUILD ${ONEPASS_UNITY} UNITY_BUILD_BATCH_SIZE 10)
target_include_directories(onepass_cuda_sim PRIVATE .)
target_link_libraries(onepass_cuda_sim PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
# Every CUDA test runs on this, so it is optimised in every build type. Kernels choose their own
# rounding modes, and must get no fused operation that they did not ask for.
target_compile_options(onepass_cuda_sim PRIVATE -O2 -ffp-contract=off -fno-math-errno)
# A real driver is not instrumented either, and this one would be too slow.
if(has_thread_sanitizer)
  target_compile_options(onepass_cuda_sim PRIVATE -fno-sanitize=thread)
endif()
target_link_options(onepass_cuda_sim PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete")
set_target_properties(onepass_cuda_sim PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

if(NOT ONEPASS_TESTS)
  return()
endif()
add_executable(cuda_sim_test
  test/driver_test.cpp test/harness.cpp test/kernel_test.cpp test/maths_test.cpp)
add_dependencies(cuda_sim_test onepass_cuda_sim)
target_include_directories(cuda_sim_test PRIVATE .)
target_link_libraries(cuda_sim_test PRIVATE test_framework doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cuda_sim_test PRIVATE -O0)
target_compile_definitions(cuda_sim_test PRIVATE
  CUDA_SIM_LIBRARY="$<TARGET_FILE:onepass_cuda_sim>"
  CUDA_SIM_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/test/kernels")
add_test(NAME cuda_sim_test COMMAND cuda_sim_test)
set_tests_properties(cuda_sim_test PROPERTIES SKIP_RETURN_CODE 77)
