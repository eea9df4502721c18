# What ./dev sanitize-threads builds and runs: the suites that are about threads, and from the others
# the files that start threads or give them host code to run.
if(NOT has_thread_sanitizer)
  return()
endif()

onepass_add_suite(threads LINKS test_twin TBB::tbb SOURCES
  ../data/formats/csv/large_files.cpp
  ../frontend/algorithms/threads.cpp
  ../frontend/array/threads.cpp
  ../frontend/language/pitfalls.cpp
  ../frontend/language/threads.cpp
  ../frontend/trace/bounds.cpp
  ../frontend/trace/launches.cpp
)
# Files of different suites may use the same private names.
set_target_properties(threads_test PROPERTIES UNITY_BUILD OFF)
if(ONEPASS_HDF5)
  target_sources(threads_test PRIVATE ../data/formats/binary/hdf5_own.cpp)
  target_compile_definitions(threads_test PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/data/formats/binary/fixtures/")
endif()

add_custom_target(threaded_tests)
add_dependencies(threaded_tests datasets_test delayed_test gpu_test host_test threads_test)
