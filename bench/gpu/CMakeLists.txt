find_package(Threads REQUIRED)
set(CMAKE_UNITY_BUILD ${ONEPASS_UNITY})

add_library(onepass_gpu_card STATIC card.cpp "${PROJECT_SOURCE_DIR}/codegen/cuda/shared_library.cpp")
target_include_directories(onepass_gpu_card PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(onepass_gpu_card PUBLIC onepass::onepass ${CMAKE_DL_LIBS})

add_executable(onepass_gpu_bench bench.cpp cases.cpp ../programs/simulations.cpp ../workloads/formulas.cpp)
# Its short names would clash with those of the other sources.
set_property(SOURCE ../programs/simulations.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(onepass_gpu_bench PRIVATE onepass_gpu_card)

add_executable(onepass_gpu_check check.cpp features.cpp)
target_link_libraries(onepass_gpu_check PRIVATE onepass_gpu_card Threads::Threads)

# Beside the library and the stand-in driver, as they are in a bundle.
set_target_properties(onepass_gpu_bench onepass_gpu_check PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" BUILD_RPATH_USE_ORIGIN ON)
