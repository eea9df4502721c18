find_package(PkgConfig QUIET)
onepass_can_build(can_build "the test of the installed library" PkgConfig pkgconf)
if(NOT can_build)
  return()
endif()

add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${PROJECT_BINARY_DIR}")
set(environment
  "CMAKE=${CMAKE_COMMAND}"
  "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
  "CXX=${CMAKE_CXX_COMPILER}"
  "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  "PKG_CONFIG=${PKG_CONFIG_EXECUTABLE}"
  "HAS_MPI=$<BOOL:${ONEPASS_MPI}>"
  "LIBDIR=${CMAKE_INSTALL_LIBDIR}"
  "ONEPASS_TARGET=$<IF:$<BOOL:${ONEPASS_LLVM}>,cpu,interpreter>")
set_tests_properties(install PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)

# Never built. It gives editors and clang-tidy the flags for the outside program.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(install_consumer PRIVATE onepass::onepass)
if(ONEPASS_MPI)
  target_sources(install_consumer PRIVATE consumer/with_mpi.cpp)
  target_link_libraries(install_consumer PRIVATE onepass::mpi)
endif()
