# The framework must be compiled before its header has been seen, so without the precompiled one.
add_library(test_framework OBJECT framework.cpp)
target_link_libraries(test_framework PRIVATE doctest::doctest)

add_library(test_support STATIC batch.cpp compare.cpp oracle.cpp process.cpp values.cpp
  cuda_driver.cpp main.cpp $<TARGET_OBJECTS:test_framework>)
# Apart, so that a program with its own `main` does not link to this one.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC onepass doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_precompile_headers(test_support PRIVATE
  "${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp" <fstream> <random> <thread> test.hpp)
