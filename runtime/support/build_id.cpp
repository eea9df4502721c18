#include "runtime/support/build_id.hpp"

#include <link.h>

#include <algorithm>
#include <span>

#include "ir/core/types.hpp"

namespace onepass::detail::inline runtime {
namespace {

using Segment = ElfW(Phdr);
using Note = ElfW(Nhdr);

std::string_view find_in_notes(const char* notes, const Segment& segment) {
  constexpr std::string_view owner("GNU\0", 4);
  const std::size_t alignment = std::max<std::size_t>(segment.p_align, 4);
  for (std::size_t at = 0; at + sizeof(Note) <= segment.p_memsz;) {
    const auto& note = *reinterpret_cast<const Note*>(notes + at);
    const std::string_view name(notes + at + sizeof(Note), note.n_namesz);
    at = round_up(at + sizeof(Note) + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID && name == owner) return {notes + at, note.n_descsz};
    at = round_up(at + note.n_descsz, alignment);
  }
  return {};
}

int look_in(dl_phdr_info* library, std::size_t /*size*/, void* result) {
  const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  const auto holds_this_code = [&](const Segment& segment) {
    const std::uintptr_t here = reinterpret_cast<std::uintptr_t>(&look_in) - library->dlpi_addr;
    return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_this_code)) return 0;
  auto& id = *static_cast<std::string_view*>(result);
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    id =
        find_in_notes(reinterpret_cast<const char*>(library->dlpi_addr + segment.p_vaddr), segment);
  }
  return 1;
}

}  // namespace

std::string_view build_id() {
  static const std::string_view id = [] {
    std::string_view found;
    dl_iterate_phdr(look_in, &found);
    return found;
  }();
  return id;
}

}  // namespace onepass::detail::inline runtime
