add_executable(onepass_gpu_bench
  card.cpp
  main.cpp
  ../formulas.cpp
  ../router.cpp
  "${PROJECT_SOURCE_DIR}/codegen/cuda/shared_library.cpp"
)
target_include_directories(onepass_gpu_bench PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(onepass_gpu_bench PRIVATE onepass::onepass ${CMAKE_DL_LIBS})
