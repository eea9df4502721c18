find_package(doctest 2.4.9 REQUIRED)

add_subdirectory(cuda_sim)

# The work under test happens in the library and its kernels, so optimising tests only costs time.
add_compile_options(-O0)
add_subdirectory(support)

# onepass_add_suite(<name> SOURCES ... [TARGETS <targets>] [LINKS <libraries>])
#
# Builds <name>_test, and runs it as the test <name>.<target> on each target, by default all three.
function(onepass_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "" "SOURCES;TARGETS;LINKS")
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
    add_test(NAME ${name}.${target} COMMAND ${program})
    set_tests_properties(${name}.${target} PROPERTIES
      ENVIRONMENT ONEPASS_TARGET=${target} LABELS "${target};suite" SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_ITEM suites cuda_sim install mpi support)
foreach(folder IN LISTS suites)
  add_subdirectory(${folder})
endforeach()
if(ONEPASS_MPI)
  add_subdirectory(mpi)
endif()
