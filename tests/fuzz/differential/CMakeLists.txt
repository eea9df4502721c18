add_executable(fuzz_differential
  campaign.cpp draft.cpp execute.cpp generate.cpp generate_code.cpp generate_folds.cpp
  generate_views.cpp main.cpp plain_code.cpp plain_number.cpp plain_steps.cpp print.cpp
  print_code.cpp program.cpp reference.cpp shrink.cpp tolerance.cpp trace.cpp worker.cpp)
target_link_libraries(fuzz_differential PRIVATE test_twin)
target_precompile_headers(fuzz_differential REUSE_FROM test_support)
set_target_properties(fuzz_differential PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(fuzz_differential onepass_cuda_sim)

# A minute in all. A fast machine gets to no further seeds, so only a change makes these fail.
set(host $<IF:$<BOOL:${ONEPASS_LLVM}>,cpu,interpreter>)
add_test(NAME fuzz.host COMMAND fuzz_differential --programs 2000 --seconds 35 --targets
  $<IF:$<BOOL:${ONEPASS_LLVM}>,cpu$<COMMA>interpreter,interpreter>)
add_test(NAME fuzz.device COMMAND fuzz_differential --programs 250 --seconds 25 --targets cuda)
set_tests_properties(fuzz.device PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
if(ONEPASS_LLVM)
  set_tests_properties(fuzz.host PROPERTIES LABELS cpu)
endif()

separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
add_test(NAME fuzz.self_test COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/self_test" $<TARGET_FILE:fuzz_differential> ${host}
    "${CMAKE_CXX_COMPILER}" ${flags}
    "-I$<JOIN:$<TARGET_PROPERTY:onepass,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    $<TARGET_FILE:onepass> $<TARGET_FILE:fmt::fmt> "-Wl,-rpath,$<TARGET_FILE_DIR:onepass>")
set_tests_properties(fuzz.host fuzz.device fuzz.self_test PROPERTIES TIMEOUT 600)
