cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(onepass 999 QUIET)
if(onepass_FOUND)
  message(FATAL_ERROR "onepass ${onepass_VERSION} passes for a later release")
endif()
# Whoever asks for an earlier release gets this one.
find_package(onepass 0.0 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE onepass::onepass)

if(WITH_MPI)
  find_package(onepass 0.1 REQUIRED COMPONENTS mpi)
  add_executable(with_mpi with_mpi.cpp)
  target_link_libraries(with_mpi PRIVATE onepass::mpi)
endif()

if(WITH_PARQUET)
  find_package(onepass 0.2 REQUIRED COMPONENTS parquet)
  add_executable(with_parquet with_parquet.cpp)
  target_link_libraries(with_parquet PRIVATE onepass::parquet)
endif()
