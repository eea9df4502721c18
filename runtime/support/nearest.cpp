#include "runtime/support/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline runtime {
namespace {

char folded(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// One number for each UTF-8 character, so that a wrong accent is one mistake. ASCII case is
/// folded. The distance takes quadratic time and names come from data, so only their starts count.
std::u32string characters_of(std::string_view name) {
  constexpr std::size_t compared = 256;
  std::u32string characters;
  for (const char c : name.substr(0, compared)) {
    const auto byte = static_cast<unsigned char>(folded(c));
    if (!continues_character(c) || characters.empty()) characters += U'\0';
    characters.back() = characters.back() << 8 | byte;
  }
  return characters;
}

/// The fewest insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::u32string_view a, std::u32string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) { return a[i - 1] == b[j - 1]; };
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view name, std::span<const std::string> candidates) {
  const std::u32string wanted = characters_of(name);
  std::vector<std::size_t> distances;
  for (const std::string_view candidate : candidates) {
    distances.push_back(edit_distance(wanted, characters_of(candidate)));
  }
  return candidates[std::ranges::min_element(distances) - distances.begin()];
}

}  // namespace onepass::detail::inline runtime
