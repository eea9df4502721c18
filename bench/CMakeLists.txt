if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/gpu/CMakeLists.txt")
  add_subdirectory(gpu)
endif()

if(NOT ONEPASS_LLVM)
  return()
endif()

find_package(benchmark QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
onepass_can_build(can_build "the CPU benchmarks" benchmark libbenchmark-dev OpenMP libomp-dev)
if(NOT can_build)
  return()
endif()

add_executable(onepass_bench
  calls.cpp
  compile_time.cpp
  counters.cpp
  grid_kernels.cpp
  main.cpp
  multiply.cpp
  probe.cpp
  race.cpp
  ratios.cpp
  router.cpp
  router_by_hand.cpp
)
target_link_libraries(onepass_bench PRIVATE onepass::onepass benchmark::benchmark OpenMP::OpenMP_CXX)
# The baselines get all that the compiler can do for this machine. Their vectors never cross a
# library's boundary, so it does not matter how a CPU without AVX would pass them.
target_compile_options(onepass_bench PRIVATE -O3 -march=native -falign-loops=64 -Wno-psabi)

set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>>")
set_property(SOURCE compile_time.cpp PROPERTY COMPILE_DEFINITIONS
  "COMPILE_COMMAND=\"'${CMAKE_CXX_COMPILER}' -I'$<JOIN:${includes},' -I'>'\""
  "COMPILE_TIME_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/compile_time\"")

# Never built. It gives editors and clang-tidy the flags for the files that compile_time compiles.
add_library(compile_time_samples OBJECT EXCLUDE_FROM_ALL
  compile_time/standard_only.cpp compile_time/with_onepass.cpp)
target_link_libraries(compile_time_samples PRIVATE onepass::onepass)
