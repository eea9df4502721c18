# Every C++ block of the README and the docs is compiled and run.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
# That one needs mpirun, and has a test of its own.
list(FILTER pages EXCLUDE REGEX "/mpi\\.md$")
if(NOT ONEPASS_PARQUET)
  list(FILTER pages EXCLUDE REGEX "/parquet\\.md$")
endif()
if(NOT pages)
  return()
endif()

set(source "${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp")
add_custom_command(OUTPUT "${source}"
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" "-DOUTPUT=${source}" "-DHDF5=${ONEPASS_HDF5}"
    "-DNPZ=${ONEPASS_NPZ}" -P "${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake"
  DEPENDS ${pages} extract.cmake
  VERBATIM)

onepass_add_suite(docs SOURCES "${source}" LINKS $<TARGET_NAME_IF_EXISTS:onepass_parquet>)
# An example may name a result only to show its type.
target_compile_options(docs_test PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
# The file exists only after a build, so tools that read the compile commands must not look for it.
set_target_properties(docs_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Leaving out the checks of the manual's links and reference, for want of Python")
  return()
endif()

add_test(NAME docs.links COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/links.py")

if(ONEPASS_MPI)
  set(library onepass_mpi)
  set(without_mpi "")
else()
  set(library onepass)
  set(without_mpi --without-mpi)
endif()
add_test(NAME docs.reference
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/reference.py" ${without_mpi}
    "-I$<JOIN:$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
  COMMAND_EXPAND_LISTS)
set_tests_properties(docs.reference PROPERTIES SKIP_RETURN_CODE 77)
