# Every C++ block of the README and the docs is compiled and run.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
# That one needs mpirun, and has a test of its own.
list(FILTER pages EXCLUDE REGEX "/mpi\\.md$")
if(NOT pages)
  return()
endif()

set(source "${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp")
add_custom_command(OUTPUT "${source}"
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" "-DOUTPUT=${source}" "-DHDF5=${ONEPASS_HDF5}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS ${pages} extract.cmake
  VERBATIM)

onepass_add_suite(docs SOURCES "${source}")
# An example may name a result only to show its type.
target_compile_options(docs_test PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
# The file exists only after a build, so tools that read the compile commands must not look for it.
set_target_properties(docs_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
