# Each peer is a program of its own, and is built only on request.
add_library(serve_peer OBJECT EXCLUDE_FROM_ALL serve.cpp)

function(add_peer name)
  add_executable(with_${name} EXCLUDE_FROM_ALL with_${name}.cpp)
  target_link_libraries(with_${name} PRIVATE serve_peer ${ARGN})
endfunction()

set(fastest_code -O3 -march=native -falign-loops=64 -ffp-contract=fast -Wno-psabi)

function(add_openmp_peer name)
  add_executable(${name} EXCLUDE_FROM_ALL with_openmp.cpp ../programs/loops.cpp)
  target_link_libraries(${name} PRIVATE serve_peer OpenMP::OpenMP_CXX)
  target_compile_options(${name} PRIVATE ${fastest_code} -ffast-math -funroll-loops ${ARGN})
  target_compile_definitions(${name} PRIVATE
    "COMPILER=\"${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}\"")
endfunction()

add_openmp_peer(with_openmp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_openmp_peer(with_openmp_avx2 -mno-avx512f)
endif()

add_peer(eigen OpenMP::OpenMP_CXX Eigen3::Eigen)
# g++ 12 warns about its own AVX-512 header.
target_compile_options(with_eigen PRIVATE ${fastest_code}
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
target_compile_definitions(with_eigen PRIVATE "EIGEN_RELEASE=\"${Eigen3_VERSION}\"")

# Halide's own CMake package would look for its LLVM, which is not ours. Debian puts the major
# version into the names.
file(GLOB halide_folders /usr/include/halide*)
find_path(HALIDE_INCLUDE_DIR Halide.h PATHS ${halide_folders})
string(REGEX MATCH "[0-9]+$" halide_major "${HALIDE_INCLUDE_DIR}")
find_library(HALIDE_LIBRARY NAMES Halide${halide_major} libHalide${halide_major}.so.0
  libHalide${halide_major}.so.${halide_major})
if(HALIDE_INCLUDE_DIR AND HALIDE_LIBRARY)
  add_peer(halide "${HALIDE_LIBRARY}")
  target_include_directories(with_halide SYSTEM PRIVATE "${HALIDE_INCLUDE_DIR}")
  target_compile_options(with_halide PRIVATE -O2 -Wno-psabi)
  if(halide_major STREQUAL "")
    set(halide_major unknown)
  endif()
  target_compile_definitions(with_halide PRIVATE "HALIDE_RELEASE=\"${halide_major}\"")
else()
  message(STATUS "Leaving out the peer Halide, which is not installed")
endif()
