onepass_add_suite(csv SOURCES first_rows.cpp large_files.cpp reading.cpp released.cpp writing.cpp)
target_compile_definitions(csv_test PRIVATE RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/0.1.0")
