onepass_add_suite(csv SOURCES compressed.cpp first_rows.cpp large_files.cpp reading.cpp writing.cpp
  LINKS onepass_zlib onepass_zstd)

# Suites for cuda go into the GPU bundle, which has no fixtures.
onepass_add_suite(released_csv TARGETS cpu interpreter SOURCES released.cpp)
target_compile_definitions(released_csv_test PRIVATE RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/0.1.0")
