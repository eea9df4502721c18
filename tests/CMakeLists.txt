find_package(doctest 2.4.9 REQUIRED)

# The sources of each program are compiled as one translation unit, so their private names must differ.
set(CMAKE_UNITY_BUILD ${ONEPASS_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(cuda_sim)

# The work under test happens in the library and its kernels, so optimising tests only costs time.
add_compile_options(-O0)
add_subdirectory(support)

# onepass_add_suite(<name> SOURCES ... [TARGETS <targets>] [LINKS <libraries>] [SWEEPS])
#
# Builds <name>_test, and runs it as the test <name>.<target> on each target, by default all three.
# With SWEEPS, the cases marked `sweep` run on cuda as the slow test <name>.cuda.sweeps.
function(onepass_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite SWEEPS "" "SOURCES;TARGETS;LINKS")
  if(NOT suite_TARGETS)
    set(suite_TARGETS cpu interpreter cuda)
  endif()
  if(NOT ONEPASS_LLVM)
    list(REMOVE_ITEM suite_TARGETS cpu)
  endif()

  set(program ${name}_test)
  add_executable(${program} ${suite_SOURCES})
  target_link_libraries(${program} PRIVATE test_support ${suite_LINKS})
  target_precompile_headers(${program} REUSE_FROM test_support)
  # Beside the library and the stand-in driver, as they are in a bundle.
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" BUILD_RPATH_USE_ORIGIN ON)
  if("cuda" IN_LIST suite_TARGETS)
    add_dependencies(${program} onepass_cuda_sim)
  endif()

  foreach(target IN LISTS suite_TARGETS)
    set(properties ENVIRONMENT ONEPASS_TARGET=${target} SKIP_RETURN_CODE 77 TIMEOUT 600)
    set(filter "")
    if(suite_SWEEPS AND target STREQUAL cuda)
      set(filter --test-suite-exclude=sweeps)
      add_test(NAME ${name}.cuda.sweeps COMMAND ${program} --test-suite=sweeps)
      set_tests_properties(${name}.cuda.sweeps PROPERTIES ${properties} LABELS slow)
    endif()
    add_test(NAME ${name}.${target} COMMAND ${program} ${filter})
    set_tests_properties(${name}.${target} PROPERTIES ${properties} LABELS "${target};suite")
  endforeach()
endfunction()

set(refusal_compiler "${CMAKE_CXX_COMPILER}")

# onepass_add_refusal(<suite>.<case> <source> <library> <text> [<compiler option>...])
#
# Passes if compiling the source with the library's include path gives one error, which has the text.
# The variables refusal_compiler and refusal_lines say with what, and within how many lines.
function(onepass_add_refusal name source library text)
  set(includes "$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>")
  string(REGEX REPLACE ".*\\." "" case ${name})
  add_test(NAME ${name}
    COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${refusal_compiler}" "-DCASE=${case}" "-DTEXT=${text}"
      "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${source}" "-DINCLUDES=$<JOIN:${includes},|>"
      "-DOPTIONS=${ARGN}" "-DLINES=${refusal_lines}"
      -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/expect_error.cmake")
endfunction()

# The tests of each layer, in the library's own map.
add_subdirectory(ir)
add_subdirectory(codegen)
add_subdirectory(runtime/support)
add_subdirectory(runtime/host)
add_subdirectory(runtime/cuda)
add_subdirectory(runtime/tasks)
add_subdirectory(frontend/array)
add_subdirectory(frontend/language)
add_subdirectory(frontend/trace)
add_subdirectory(frontend/algorithms)
add_subdirectory(frontend/functions)
add_subdirectory(frontend/numpy)
add_subdirectory(frontend/explain)
add_subdirectory(frontend/misuse)
add_subdirectory(data/table)
add_subdirectory(data/formula)
add_subdirectory(data/formats/csv)
add_subdirectory(data/formats/binary)
if(ONEPASS_PARQUET)
  add_subdirectory(data/formats/parquet)
endif()
add_subdirectory(data/dataset)
add_subdirectory(data/exchange)
if(ONEPASS_MPI)
  add_subdirectory(data/mpi)
endif()

# The tests of the whole.
add_subdirectory(docs)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(gpu_bundle)
add_subdirectory(layers)
add_subdirectory(limits)
add_subdirectory(plugin)
add_subdirectory(threads)
