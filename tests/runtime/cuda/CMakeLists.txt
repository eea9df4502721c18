onepass_add_suite(gpu TARGETS cuda SOURCES
  application.cpp
  capture.cpp
  driver_calls.cpp
  each_call.cpp
  failures.cpp
  fresh_process.cpp
  grids.cpp
  host_process.cpp
  kernel_code.cpp
  layouts.cpp
  memory.cpp
  streams.cpp
  workloads.cpp
  ../../faults/scenario.cpp
  "${PROJECT_SOURCE_DIR}/bench/workloads/formulas.cpp"
  "${PROJECT_SOURCE_DIR}/codegen/cuda/shared_library.cpp"
)
target_include_directories(gpu_test PRIVATE "${PROJECT_SOURCE_DIR}")

find_path(CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS AND EXISTS "${CUDA_HEADERS}/cuda.h")
  target_sources(gpu_test PRIVATE declarations.cpp)
  target_include_directories(gpu_test SYSTEM PRIVATE "${CUDA_HEADERS}")
else()
  message(STATUS "Not comparing the CUDA declarations with cuda.h and nvrtc.h, for want of those")
endif()
