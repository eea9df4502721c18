onepass_add_suite(host SWEEPS SOURCES
  disk_cache.cpp fork.cpp lockdown.cpp long_runs.cpp modes.cpp profile.cpp settings.cpp statics.cpp
  warm_up.cpp)

if(ONEPASS_LLVM)
  target_sources(host_test PRIVATE regions.cpp)
  target_link_libraries(host_test PRIVATE TBB::tbb)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_FOUND)
    set_source_files_properties(regions.cpp PROPERTIES
      COMPILE_OPTIONS "${OpenMP_CXX_FLAGS}" SKIP_PRECOMPILE_HEADERS ON)
    target_link_libraries(host_test PRIVATE ${OpenMP_CXX_LIBRARIES})
  endif()
  set_property(SOURCE regions.cpp PROPERTY INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}")
  onepass_hands_over_work(regions.cpp)
endif()
