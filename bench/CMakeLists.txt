include_directories("${PROJECT_SOURCE_DIR}")
add_subdirectory(gpu)

if(NOT ONEPASS_LLVM)
  return()
endif()

find_package(benchmark QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(Eigen3 3.4 QUIET NO_MODULE)
onepass_can_build(can_build "the CPU benchmarks"
  benchmark libbenchmark-dev OpenMP libomp-dev Eigen3 libeigen3-dev)
if(NOT can_build)
  return()
endif()

add_executable(onepass_bench
  cliffs/block_sums.cpp
  cliffs/cliffs.cpp
  cliffs/collisions.cpp
  cliffs/layouts.cpp
  cliffs/running.cpp
  cliffs/scaling.cpp
  harness/main.cpp
  harness/probe.cpp
  harness/race.cpp
  harness/ratios.cpp
  harness/standings.cpp
  harness/workload.cpp
  overheads/calls.cpp
  overheads/compile_time.cpp
  overheads/datasets.cpp
  overheads/disk_cache.cpp
  peers/peer.cpp
  peers/process.cpp
  peers/roster.cpp
  workloads/counters.cpp
  workloads/formulas.cpp
  workloads/formulas_by_hand.cpp
  workloads/fused_formulas.cpp
  workloads/grid_kernels.cpp
  workloads/grid_kernels_by_hand.cpp
  workloads/halves.cpp
  workloads/multiply.cpp
  workloads/router.cpp
  workloads/router_by_hand.cpp
  workloads/router_task.cpp
  workloads/simulation_kernels.cpp
  workloads/table_queries.cpp
  workloads/tracks.cpp
  workloads/window_match.cpp
  workloads/window_match_by_hand.cpp
  # These run last, since their peers change the settings of malloc for good.
  functions/functions.cpp
  programs/loops.cpp
  programs/products.cpp
  programs/programs.cpp
  programs/simulations.cpp
)
set(simulations "${PROJECT_SOURCE_DIR}/examples/simulations")
file(GLOB plain_loops "${simulations}/*_loops.cpp")
target_sources(onepass_bench PRIVATE ${plain_loops}
  "${simulations}/filters_rows.cpp" "${simulations}/particles_kernels.cpp" "${simulations}/tracer_kernel.cpp")
set_property(SOURCE ${plain_loops} PROPERTY COMPILE_OPTIONS -ffast-math -ffp-contract=fast -funroll-loops)
# The harness is compiled as one unit. Each benchmark keeps its own, so that its code does not depend
# on the others.
file(GLOB harness harness/*.cpp peers/*.cpp)
set_source_files_properties(${harness} PROPERTIES UNITY_GROUP harness)
set_target_properties(onepass_bench PROPERTIES UNITY_BUILD ${ONEPASS_UNITY} UNITY_BUILD_MODE GROUP)
target_link_libraries(onepass_bench
  PRIVATE onepass::onepass benchmark::benchmark OpenMP::OpenMP_CXX Eigen3::Eigen)
# The baselines get all that the compiler can do for this machine. Their vectors never cross a
# library's boundary, so it does not matter how a CPU without AVX would pass them.
target_compile_options(onepass_bench PRIVATE -O3 -march=native -falign-loops=64 -Wno-psabi)
# These baselines may fuse products into sums. g++ 12 warns about its own AVX-512 header in them.
set_property(SOURCE workloads/formulas_by_hand.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=fast
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")

set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>>")
set_property(SOURCE overheads/compile_time.cpp PROPERTY COMPILE_DEFINITIONS
  "COMPILE_COMMAND=\"'${CMAKE_CXX_COMPILER}' -I'$<JOIN:${includes},' -I'>'\""
  "COMPILE_TIME_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/overheads/compile_time\"")

# Without a GPU, the stand-in driver lets NVRTC's share of a first call be timed.
if(NOT TARGET onepass_cuda_sim)
  add_subdirectory(../tests/cuda_sim "${PROJECT_BINARY_DIR}/tests/cuda_sim")
endif()
add_dependencies(onepass_bench onepass_cuda_sim)
set_property(SOURCE overheads/disk_cache.cpp PROPERTY COMPILE_DEFINITIONS
  "STAND_IN_DRIVER=\"$<TARGET_FILE:onepass_cuda_sim>\"")

add_subdirectory(peers)
set_property(SOURCE peers/roster.cpp PROPERTY COMPILE_DEFINITIONS
  "PEER_SCRIPTS=\"${CMAKE_CURRENT_SOURCE_DIR}/peers\""
  "PEER_PROGRAMS=\"${CMAKE_CURRENT_BINARY_DIR}/peers\"")

# Never built. It gives editors and clang-tidy the flags for the files that compile_time compiles.
add_library(compile_time_samples OBJECT EXCLUDE_FROM_ALL
  overheads/compile_time/standard_only.cpp overheads/compile_time/with_onepass.cpp)
target_link_libraries(compile_time_samples PRIVATE onepass::onepass)
