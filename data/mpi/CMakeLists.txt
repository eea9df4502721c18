# A library of its own, so that programs without MPI need none.
add_library(onepass_mpi SHARED communicator.cpp spread.cpp)
add_library(onepass::mpi ALIAS onepass_mpi)
set_target_properties(onepass_mpi PROPERTIES
  EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${onepass_abi}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH "$ORIGIN")
target_include_directories(onepass_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(onepass_mpi PUBLIC onepass MPI::MPI_CXX)
target_link_options(onepass_mpi PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" LINKER:--as-needed)
