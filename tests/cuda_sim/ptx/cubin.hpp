// What the stand-in can use of a cubin: not its machine code, but the PTX kept for debuggers,
// and what ptxas noted about the code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace onepass::cuda_sim::ptx {

struct Cubin {
  int architecture = 0;  // sm_90 is 90.
  std::string text;      // Empty unless it was built with -lineinfo.
  // The most that any of its functions needs. Spills and local arrays both go on the stack.
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
};

// Nothing if the image is not an ELF file.
std::optional<Cubin> read_cubin(const char* image);

}  // namespace onepass::cuda_sim::ptx
