add_executable(fuzz_differential
  campaign.cpp draft.cpp execute.cpp execute_loops.cpp execute_memory.cpp generate.cpp generate_borrowed.cpp
  generate_code.cpp generate_extremes.cpp generate_folds.cpp generate_loops.cpp generate_nests.cpp
  generate_routines.cpp generate_signs.cpp generate_stencils.cpp generate_updates.cpp generate_views.cpp
  generate_writes.cpp main.cpp plain_code.cpp plain_folds.cpp plain_number.cpp plain_signs.cpp
  plain_steps.cpp plain_updates.cpp plain_warps.cpp plain_writes.cpp print.cpp print_code.cpp program.cpp
  records.cpp reference.cpp shrink.cpp terms.cpp tolerance.cpp trace.cpp trace_updates.cpp worker.cpp)
target_link_libraries(fuzz_differential PRIVATE test_twin)
target_precompile_headers(fuzz_differential REUSE_FROM test_support)
set_target_properties(fuzz_differential PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(fuzz_differential onepass_cuda_sim)

# add_fuzz_test(<name> <targets> <programs> <seconds> <label>...)
#
# A fast machine gets to no further seeds, so only a change makes one fail.
function(add_fuzz_test name targets programs seconds)
  add_test(NAME fuzz.${name}
    COMMAND fuzz_differential --targets ${targets} --programs ${programs} --seconds ${seconds})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS "${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

if(ONEPASS_LLVM)
  set(host cpu)
  set(hosts cpu,interpreter)
else()
  set(host interpreter)
  set(hosts interpreter)
endif()
add_fuzz_test(host ${hosts} 450 12 ${host})
add_fuzz_test(device cuda 60 8 cuda)
add_fuzz_test(host_long ${hosts} 3000 90 slow)
add_fuzz_test(device_long cuda 500 60 slow)

# The same for contractions and nested reductions alone: with the schedules that the planner picks,
# and with random ones.
function(add_nest_test name targets programs schedules)
  add_test(NAME fuzz.${name}
    COMMAND fuzz_differential --targets ${targets} --only nests --programs ${programs} --seconds 30)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS "${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT ONEPASS_SCHEDULE_SEED=${schedules})
endfunction()
add_nest_test(nests ${host} 60 0 ${host})
add_nest_test(schedules ${host} 60 1 ${host})
add_nest_test(device_nests cuda 12 0 cuda)
add_nest_test(device_schedules cuda 100 1 slow)

# Few seeds have these themes, so each also runs alone.
foreach(theme writes loops stencils warps halves routines records rows)
  add_test(NAME fuzz.${theme}
    COMMAND fuzz_differential --targets ${host} --only ${theme} --programs 1600 --seconds 8)
  set_tests_properties(fuzz.${theme} PROPERTIES LABELS ${host} TIMEOUT 600)
endforeach()

separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
add_test(NAME fuzz.self_test COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/self_test" $<TARGET_FILE:fuzz_differential> ${host}
    "${CMAKE_CXX_COMPILER}" ${flags}
    "-I$<JOIN:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    $<TARGET_FILE:onepass> $<TARGET_FILE:fmt::fmt> "-Wl,-rpath,$<TARGET_FILE_DIR:onepass>")
set_tests_properties(fuzz.self_test PROPERTIES LABELS slow TIMEOUT 600)
