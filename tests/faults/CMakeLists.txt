onepass_add_suite(faults SOURCES allocations.cpp files.cpp scenario.cpp warm.cpp
  ../runtime/cuda/application.cpp "${PROJECT_SOURCE_DIR}/codegen/cuda/shared_library.cpp")
target_include_directories(faults_test PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(faults_test PRIVATE HAS_HDF5=$<BOOL:${ONEPASS_HDF5}>
  HAS_NPZ=$<BOOL:${ONEPASS_NPZ}>)
