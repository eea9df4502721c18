find_package(doctest REQUIRED)

add_subdirectory(cuda_sim)
