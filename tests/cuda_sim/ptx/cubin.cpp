#include "ptx/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace onepass::cuda_sim::ptx {
namespace {

void read_notes(std::string_view notes, Cubin& cubin) {
  struct Note {
    std::uint8_t format;
    std::uint8_t kind;
    std::uint16_t size;  // Of what follows, in the sized format.
    std::uint32_t function;
    std::uint32_t value;
  };
  constexpr int sized_format = 4;
  constexpr int frame_size = 0x11;
  constexpr int register_count = 0x2F;
  for (std::size_t at = 0; at + sizeof(Note) <= notes.size();) {
    Note note{};
    std::memcpy(&note, &notes[at], sizeof note);
    if (note.kind == frame_size) cubin.stack_bytes = std::max(cubin.stack_bytes, note.value);
    if (note.kind == register_count) cubin.registers = std::max(cubin.registers, note.value);
    at += offsetof(Note, function) + (note.format == sized_format ? note.size : 0);
  }
}

}  // namespace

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
    const std::string_view name = names + section(i).sh_name;
    const std::string_view bytes(image + section(i).sh_offset, section(i).sh_size);
    if (name == ".nv_debug_ptx_txt") cubin.text = bytes;
    if (name == ".nv.info") read_notes(bytes, cubin);
  }
  std::ranges::replace(cubin.text, '\0', '\n');
  return cubin;
}

}  // namespace onepass::cuda_sim::ptx
