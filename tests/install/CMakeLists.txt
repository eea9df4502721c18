function(add_symbols_test library)
  add_test(NAME install.symbols.${library} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/symbols"
    $<TARGET_FILE:${library}> lib${library}.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

add_symbols_test(onepass)
if(ONEPASS_MPI)
  add_symbols_test(onepass_mpi)
endif()
if(ONEPASS_PARQUET)
  add_symbols_test(onepass_parquet)
endif()

set(environment
  "CMAKE=${CMAKE_COMMAND}"
  "CXX=${CMAKE_CXX_COMPILER}"
  "ONEPASS_TARGET=$<IF:$<BOOL:${ONEPASS_LLVM}>,cpu,interpreter>")

find_package(PkgConfig QUIET)
onepass_can_build(can_build "the test of the installed library" PkgConfig pkgconf)
if(can_build AND ONEPASS_INSTALL)
  add_test(NAME install.prefix COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/prefix" "${PROJECT_BINARY_DIR}")
  # Slow, as CI does the same with the Debian packages.
  set_tests_properties(install.prefix PROPERTIES LABELS slow TIMEOUT 300)
  set_property(TEST install.prefix PROPERTY ENVIRONMENT ${environment}
    "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
    "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    "PKG_CONFIG=${PKG_CONFIG_EXECUTABLE}"
    "HAS_MPI=$<BOOL:${ONEPASS_MPI}>"
    "HAS_PARQUET=$<BOOL:${ONEPASS_PARQUET}>"
    "LIBDIR=${CMAKE_INSTALL_LIBDIR}")
endif()

# It lists the sources with git, and asks Ninja for the compile commands.
if(EXISTS "${PROJECT_SOURCE_DIR}/.git" AND CMAKE_GENERATOR STREQUAL Ninja)
  add_test(NAME install.fetch COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fetch" -DONEPASS_LLVM=${ONEPASS_LLVM})
  set_tests_properties(install.fetch PROPERTIES ENVIRONMENT "${environment};LLVM_DIR=${LLVM_DIR}" TIMEOUT 300)
endif()

# Never built. It gives editors and clang-tidy the flags for the outside programs.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp parent/unrelated.cpp)
target_link_libraries(install_consumer PRIVATE onepass::onepass)
if(ONEPASS_MPI)
  target_sources(install_consumer PRIVATE consumer/with_mpi.cpp)
  target_link_libraries(install_consumer PRIVATE onepass::mpi)
endif()
if(ONEPASS_PARQUET)
  target_sources(install_consumer PRIVATE consumer/with_parquet.cpp)
  target_link_libraries(install_consumer PRIVATE onepass::parquet)
endif()
