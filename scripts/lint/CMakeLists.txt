# The headers must be those of the clang-tidy that loads this, whichever LLVM the library uses.
find_path(CLANG_19_INCLUDE_DIR clang/Frontend/FrontendPluginRegistry.h
  HINTS /usr/lib/llvm-19/include /usr/lib64/llvm19/include REQUIRED)

add_library(skip_system_headers MODULE skip_system_headers.cpp)
target_include_directories(skip_system_headers SYSTEM PRIVATE "${CLANG_19_INCLUDE_DIR}")
target_compile_options(skip_system_headers PRIVATE -O0 -fno-rtti)
set_target_properties(skip_system_headers PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
