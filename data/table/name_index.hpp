#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::detail::inline data {

/// Finds a name in a list that its owner keeps. It is one flat table, so that a copy is cheap.
class NameIndex {
 public:
  using Names = std::span<const std::string>;
  static constexpr std::size_t absent = SIZE_MAX;

  [[nodiscard]] std::size_t find(Names names, std::string_view name) const;
  /// The last name is new. If this throws, nothing has changed.
  void add_last(Names names);

 private:
  static constexpr std::uint32_t empty = UINT32_MAX;

  /// The slot that holds the name's position, or the empty one where it would go.
  [[nodiscard]] std::size_t slot_of(Names names, std::string_view name) const;

  /// None while the names are so few that a search in order is cheaper.
  std::vector<std::uint32_t> slots_;
};

}  // namespace onepass::detail::inline data
