# What ./dev sanitize-threads builds and runs: the suites that are about threads, and from the others
# the files that start threads or give them host code to run.
if(NOT has_thread_sanitizer)
  return()
endif()

onepass_add_suite(threads LINKS test_twin TBB::tbb SOURCES
  ../arrays/threads.cpp
  ../csv/large_files.cpp
  ../kernels/bounds.cpp
  ../kernels/launches.cpp
  ../language/pitfalls.cpp
  ../language/threads.cpp
  ../selection/threads.cpp
)
if(ONEPASS_HDF5)
  target_sources(threads_test PRIVATE ../binary_files/hdf5_own.cpp)
  target_compile_definitions(threads_test PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/binary_files/fixtures/")
endif()

add_custom_target(threaded_tests)
add_dependencies(threaded_tests datasets_test delayed_test gpu_test host_test threads_test)
