// What the stand-in can use of a cubin: not its machine code, but the PTX kept for debuggers.
#pragma once

#include <optional>
#include <string>

namespace onepass::cuda_sim::ptx {

struct Cubin {
  int architecture = 0;  // sm_90 is 90.
  std::string text;      // Empty unless it was built with -lineinfo.
};

// Nothing if the image is not an ELF file.
std::optional<Cubin> read_cubin(const char* image);

}  // namespace onepass::cuda_sim::ptx
