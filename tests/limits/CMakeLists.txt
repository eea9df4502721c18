onepass_add_suite(limits SOURCES capped.cpp programs.cpp)

# Files are read on the host, whatever the target.
onepass_add_suite(file_limits TARGETS interpreter SOURCES capped.cpp files.cpp)
if(ONEPASS_HDF5)
  target_sources(file_limits_test PRIVATE hdf5.cpp)
  target_link_libraries(file_limits_test PRIVATE HDF5::HDF5)
  target_compile_definitions(file_limits_test PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/data/formats/binary/fixtures/")
endif()
