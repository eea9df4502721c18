// The part of NVRTC that is used. A test compares it with nvrtc.h.
#pragma once

#include <cstddef>

#include "codegen/cuda/shared_library.hpp"

namespace onepass::detail::inline codegen {

using NvrtcProgram = void*;

#define ONEPASS_NVRTC_FUNCTIONS(X)                                                        \
  X(nvrtcVersion, int*, int*)                                                             \
  X(nvrtcGetNumSupportedArchs, int*)                                                      \
  X(nvrtcGetSupportedArchs, int*)                                                         \
  X(nvrtcCreateProgram, NvrtcProgram*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                                   \
  X(nvrtcDestroyProgram, NvrtcProgram*)                                                   \
  X(nvrtcCompileProgram, NvrtcProgram, int, const char* const*)                           \
  X(nvrtcGetProgramLogSize, NvrtcProgram, std::size_t*)                                   \
  X(nvrtcGetProgramLog, NvrtcProgram, char*)                                              \
  X(nvrtcGetPTXSize, NvrtcProgram, std::size_t*)                                          \
  X(nvrtcGetPTX, NvrtcProgram, char*)                                                     \
  X(nvrtcGetCUBINSize, NvrtcProgram, std::size_t*)                                        \
  X(nvrtcGetCUBIN, NvrtcProgram, char*)

struct NvrtcApi {
  static constexpr int out_of_memory = 1;
  static constexpr int builtins_missing = 7;

  SharedLibrary library;
  ONEPASS_NVRTC_FUNCTIONS(ONEPASS_SYMBOL_MEMBER)
};

}  // namespace onepass::detail::inline codegen
