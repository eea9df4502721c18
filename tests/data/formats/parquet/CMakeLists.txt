onepass_add_suite(parquet LINKS onepass::parquet SOURCES
  faults.cpp
  filters.cpp
  other_programs.cpp
  round_trips.cpp
  scans.cpp
)
target_compile_definitions(parquet_test PRIVATE PARQUET_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
