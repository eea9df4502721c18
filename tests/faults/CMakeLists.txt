onepass_add_suite(faults SOURCES allocations.cpp files.cpp scenario.cpp warm.cpp)
target_compile_definitions(faults_test PRIVATE HAS_HDF5=$<BOOL:${ONEPASS_HDF5}>
  HAS_NPZ=$<BOOL:${ONEPASS_NPZ}>)
