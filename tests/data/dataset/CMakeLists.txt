onepass_add_suite(datasets SOURCES aggregates.cpp budget.cpp cluster.cpp queries.cpp rows.cpp scanning.cpp
  LINKS Threads::Threads)
target_compile_definitions(datasets_test PRIVATE HAS_HDF5=$<IF:$<BOOL:${ONEPASS_HDF5}>,true,false>)
if(ONEPASS_LLVM)
  target_sources(datasets_test PRIVATE threads.cpp)
  target_link_libraries(datasets_test PRIVATE TBB::tbb)
endif()
