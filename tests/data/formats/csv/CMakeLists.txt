onepass_add_suite(csv SOURCES large_files.cpp reading.cpp writing.cpp)
