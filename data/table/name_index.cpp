#include "data/table/name_index.hpp"

#include <algorithm>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onepass::detail::inline data {

std::size_t NameIndex::find(Names names, std::string_view name) const {
  if (slots_.empty()) {
    // Names that are made in loops mostly differ at their ends.
    const auto found = std::ranges::find_if(names, [&](const std::string& other) {
      return other.size() == name.size() && (name.empty() || other.back() == name.back()) &&
             other == name;
    });
    return found != names.end() ? found - names.begin() : absent;
  }
  const std::uint32_t position = slots_[slot_of(names, name)];
  return position != empty ? position : absent;
}

void NameIndex::add_last(Names names) {
  constexpr std::size_t few = 16;
  if (names.size() <= few) return;
  std::size_t next = names.size() - 1;
  if (3 * names.size() > slots_.size()) {
    slots_ = std::vector(std::bit_ceil(6 * names.size()), empty);
    next = 0;
  }
  for (; next < names.size(); ++next)
    slots_[slot_of(names, names[next])] = static_cast<std::uint32_t>(next);
}

std::size_t NameIndex::slot_of(Names names, std::string_view name) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = XXH3_64bits(name.data(), name.size()) & mask;
  while (slots_[at] != empty && names[slots_[at]] != name) at = (at + 1) & mask;
  return at;
}

}  // namespace onepass::detail::inline data
