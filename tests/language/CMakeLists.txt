onepass_add_suite(language SOURCES
  assign.cpp folds.cpp fusion.cpp loops.cpp pitfalls.cpp random_graphs.cpp reductions.cpp scans.cpp
  take.cpp twin.cpp views.cpp windows.cpp)

# The reference does real work, unlike the tests around it.
set_source_files_properties(twin.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

if(ONEPASS_LLVM)
  target_sources(language_test PRIVATE threads.cpp)
  target_link_libraries(language_test PRIVATE TBB::tbb)
endif()
