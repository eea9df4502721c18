onepass_add_suite(binary_files SOURCES npy.cpp)
if(NOT ONEPASS_HDF5)
  target_sources(binary_files_test PRIVATE no_hdf5.cpp)
  return()
endif()

target_sources(binary_files_test PRIVATE hdf5_foreign.cpp hdf5_own.cpp hdf5_sharing.cpp)
# Some tests play an application that uses libhdf5 itself.
target_link_libraries(binary_files_test PRIVATE HDF5::HDF5)
target_compile_definitions(binary_files_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")
