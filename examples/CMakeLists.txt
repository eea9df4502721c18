add_library(example_command_line OBJECT command_line.cpp)
target_link_libraries(example_command_line PUBLIC onepass::onepass)
target_precompile_headers(example_command_line PRIVATE <fmt/format.h> <onepass/onepass.hpp>)

# onepass_example(<name> <arguments>...)
#
# Builds the example, and runs it with these arguments as the test example.<name>.<target>.
function(onepass_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE example_command_line)
  target_precompile_headers(example_${name} REUSE_FROM example_command_line)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(NOT ONEPASS_TESTS)
    return()
  endif()

  set(targets interpreter cuda)
  if(ONEPASS_LLVM)
    list(PREPEND targets cpu)
  endif()
  foreach(target IN LISTS targets)
    string(REPLACE "<target>" ${target} arguments "${ARGN}")
    add_test(NAME example.${name}.${target} COMMAND example_${name} --target ${target} ${arguments})
    set_tests_properties(example.${name}.${target} PROPERTIES LABELS ${target} TIMEOUT 120)
  endforeach()
  # Even beside a real card, since the stand-in also finds races and reads of unwritten memory.
  set_tests_properties(example.${name}.cuda PROPERTIES
    ENVIRONMENT "ONEPASS_CUDA_DRIVER=$<TARGET_FILE:onepass_cuda_sim>"
    SKIP_REGULAR_EXPRESSION "NVRTC .* is not on the loader's path")
endfunction()

# No size here is a multiple of a vector or a block.
onepass_example(black_scholes --size 1001)
onepass_example(counters --rows 101 --output counters.<target>.csv)
onepass_example(fill --size 1001)
onepass_example(formulas --rows 101)
onepass_example(fused_sums --rows 101)
onepass_example(histogram --tosses 2001)
onepass_example(matrix_product --size 37)
onepass_example(multiply --size 1001)
onepass_example(tracks_max --rows 101 --graph tracks.<target>.dot)
onepass_example(window_match --size 301 --window 37 --least 7)

add_library(example_counters_sample OBJECT counters_sample.cpp)
target_link_libraries(example_counters_sample PUBLIC onepass::onepass)
if(ONEPASS_PARQUET)
  onepass_example(router_totals --rows 131 --output totals.<target>.csv)
  target_link_libraries(example_router_totals PRIVATE example_counters_sample onepass::parquet)
endif()

target_link_libraries(example_counters PRIVATE example_counters_sample)
target_sources(example_counters PRIVATE ranks.cpp)
if(ONEPASS_MPI)
  target_link_libraries(example_counters PRIVATE onepass::mpi)
  set_source_files_properties(ranks.cpp PROPERTIES COMPILE_DEFINITIONS EXAMPLES_HAVE_MPI)
endif()

find_package(PNG QUIET)
onepass_can_build(can_build "the examples that draw" PNG libpng-dev)
if(can_build)
  add_library(example_picture OBJECT picture.cpp)
  target_link_libraries(example_picture PUBLIC onepass::onepass PNG::PNG)
  onepass_example(heat --size 37 --steps 11 --output heat.<target>.png)
  onepass_example(mandelbrot --width 61 --height 41 --output mandelbrot.<target>.png)
  onepass_example(filter_bank --bands 19 --samples 301 --output spectrogram.<target>.png)
  onepass_example(particles --side 3 --steps 40 --output particles.<target>.png)
  onepass_example(path_tracer --width 29 --height 17 --samples 3 --output spheres.<target>.png)
  foreach(name filter_bank heat mandelbrot particles path_tracer)
    target_link_libraries(example_${name} PRIVATE example_picture)
  endforeach()

  # The plain loops check the results. Only the benchmarks run them on several threads.
  set(loops simulations/filters_loops.cpp simulations/particles_loops.cpp simulations/tracer_loops.cpp)
  set_property(SOURCE ${loops} PROPERTY COMPILE_OPTIONS -Wno-unknown-pragmas)
  target_sources(example_filter_bank PRIVATE simulations/filters_rows.cpp simulations/filters_loops.cpp)
  target_sources(example_particles PRIVATE simulations/particles_kernels.cpp simulations/particles_loops.cpp)
  target_sources(example_path_tracer PRIVATE simulations/tracer_kernel.cpp simulations/tracer_loops.cpp)
endif()

# onepass_example_prints(<case> <pattern> <arguments>...) tests the command line that they share.
function(onepass_example_prints case pattern)
  add_test(NAME example.command_line.${case} COMMAND example_fill ${ARGN})
  set_tests_properties(example.command_line.${case} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

if(ONEPASS_TESTS AND ONEPASS_HDF5)
  add_test(NAME example.files COMMAND "${PROJECT_SOURCE_DIR}/tests/examples/run"
    "${CMAKE_CURRENT_BINARY_DIR}" $<$<BOOL:${ONEPASS_MPI}>:${MPIEXEC_EXECUTABLE}>)
  set_tests_properties(example.files PROPERTIES TIMEOUT 300
    ENVIRONMENT "ONEPASS_TARGET=$<IF:$<BOOL:${ONEPASS_LLVM}>,cpu,interpreter>")
endif()

if(ONEPASS_TESTS)
  add_test(NAME example.lengths COMMAND "${PROJECT_SOURCE_DIR}/tests/examples/lengths")
  onepass_example_prints(help "Usage: fill.*--target.*--size" --help)
  onepass_example_prints(equals_sign "\\[2, 3, 4]" --target=interpreter --size=3)
  onepass_example_prints(unknown_option "no option '--sise'" --sise 3)
  onepass_example_prints(unknown_target "cpu, cuda or interpreter, not 'gpu'" --target gpu)
  onepass_example_prints(no_value "--size needs a value" --size)
  onepass_example_prints(no_number "whole number .* not '3k'" --size 3k)
  onepass_example_prints(zero "whole number .* not '0'" --size 0)
  onepass_example_prints(too_large "whole number .* not '3000000000'" --size 3000000000)
endif()
