target_sources(onepass_runtime PRIVATE limits.cpp new_file.cpp time_text.cpp utf8.cpp)
target_sources(onepass_runtime PRIVATE binary_file.cpp npy.cpp stored_number.cpp)
add_subdirectory(csv)
add_subdirectory(hdf5)
