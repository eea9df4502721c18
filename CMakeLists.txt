cmake_minimum_required(VERSION 3.25)
project(onepass VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "A JIT array-expression compiler for C++20")

option(ONEPASS_LLVM "Build the CPU target, which needs LLVM" ON)
option(ONEPASS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ONEPASS_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(ONEPASS_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ONEPASS_REQUIRE_ALL "Fail when tests, examples or benchmarks lack a package" OFF)
option(ONEPASS_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Folding, the interpreter and the tests' plain loops must round as kernels do.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${ONEPASS_WERROR}>:-Werror>)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Dependencies)
include(Layers)
include(OptionalParts)

add_library(onepass SHARED)
add_library(onepass::onepass ALIAS onepass)
set_target_properties(onepass PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(onepass PUBLIC cxx_std_20)
target_link_libraries(onepass PUBLIC fmt::fmt)
# Threads, loaded kernels and handlers outlive any dlclose.
target_link_options(onepass PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

add_subdirectory(ir)
add_subdirectory(codegen)
add_subdirectory(runtime)
add_subdirectory(frontend)

if(ONEPASS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(ONEPASS_BENCHMARKS)
  add_subdirectory(bench)
endif()
