# The communicator is compiled in, as the library does not export it.
add_executable(mpi_test ranks.cpp "${PROJECT_SOURCE_DIR}/data/mpi/communicator.cpp")
target_include_directories(mpi_test PRIVATE "${PROJECT_SOURCE_DIR}/data/mpi")
target_link_libraries(mpi_test PRIVATE test_support onepass::mpi)
set_target_properties(mpi_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(mpi_test onepass_cuda_sim)

# add_mpi_test(<name> <program> <target> <ranks> <transport>)
function(add_mpi_test name program target ranks transport)
  if(target STREQUAL cpu AND NOT ONEPASS_LLVM)
    return()
  endif()
  add_test(NAME mpi.${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/launch" "${MPIEXEC_EXECUTABLE}" ${ranks} ${transport}
      $<TARGET_FILE:${program}>)
  # A hang shows as a timeout.
  set_tests_properties(mpi.${name} PROPERTIES LABELS "mpi;${target}" TIMEOUT 180 SKIP_RETURN_CODE 77
    ENVIRONMENT "ONEPASS_TARGET=${target};ONEPASS_CUDA_DRIVER=$<TARGET_FILE:onepass_cuda_sim>")
endfunction()

foreach(ranks 1 2 3)
  add_mpi_test(${ranks}.shared_memory.cpu mpi_test cpu ${ranks} shared_memory)
  add_mpi_test(${ranks}.loopback.interpreter mpi_test interpreter ${ranks} loopback)
endforeach()
add_mpi_test(3.loopback.cuda mpi_test cuda 3 loopback)

# The manual's program, which the other pages' test cannot link.
set(page "${PROJECT_SOURCE_DIR}/docs/mpi.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
file(READ "${page}" text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT manual.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(mpi_manual "${CMAKE_CURRENT_BINARY_DIR}/manual.cpp")
target_link_libraries(mpi_manual PRIVATE onepass::mpi)
file(CONFIGURE OUTPUT 2005_tracks.csv CONTENT "name,duration_ms\nRain,200\nSun,350\n")
file(CONFIGURE OUTPUT 2006_tracks.csv CONTENT "name,duration_ms\nSnow,410\n")
add_mpi_test(manual mpi_manual interpreter 2 shared_memory)
set_tests_properties(mpi.manual PROPERTIES PASS_REGULAR_EXPRESSION "3 tracks, the longest 410 ms")
