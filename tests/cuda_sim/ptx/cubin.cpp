#include "ptx/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace onepass::cuda_sim::ptx {

std::optional<Cubin> read_cubin(const char* image) {
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) return std::nullopt;
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  const auto section = [&](std::size_t index) {
    Elf64_Shdr result;
    std::memcpy(&result, image + header.e_shoff + index * sizeof result, sizeof result);
    return result;
  };

  Cubin cubin;
  // Version 8 of the format moved the architecture to the second byte of the flags.
  const int shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  cubin.architecture = static_cast<int>(header.e_flags >> shift & 0xFF);
  const char* names = image + section(header.e_shstrndx).sh_offset;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    if (std::strcmp(names + section(i).sh_name, ".nv_debug_ptx_txt") != 0) continue;
    cubin.text.assign(image + section(i).sh_offset, section(i).sh_size);
    std::ranges::replace(cubin.text, '\0', '\n');
  }
  return cubin;
}

}  // namespace onepass::cuda_sim::ptx
