add_library(test_twin STATIC twin.cpp)
target_link_libraries(test_twin PUBLIC test_support)
# The reference does real work, unlike the tests around it.
target_compile_options(test_twin PRIVATE -O1)

onepass_add_suite(language SWEEPS LINKS test_twin SOURCES
  assign.cpp folds.cpp fusion.cpp laziness.cpp long_loops.cpp long_rows.cpp loops.cpp nests.cpp pieces.cpp
  pitfalls.cpp products.cpp recordings.cpp reductions.cpp reordering.cpp scans.cpp scatters.cpp sizes.cpp
  specialised.cpp take.cpp versions.cpp views.cpp windows.cpp)

if(ONEPASS_LLVM)
  target_sources(language_test PRIVATE threads.cpp)
  target_link_libraries(language_test PRIVATE TBB::tbb)
endif()
