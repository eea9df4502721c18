// The interpreter's shared and local arrays, which know who has touched each element and when.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline ir {

class WatchedMemory {
 public:
  enum class Access : std::uint8_t { read, write, atomic };

  struct Visitor {
    Triple thread;
    /// The barriers that its block has passed.
    std::int64_t epoch;
  };

  WatchedMemory() = default;
  WatchedMemory(std::string name, std::size_t length) : name_(std::move(name)), elements_(length) {}

  /// The element's address. Throws `LaunchError` if a real target could give any value here.
  void* touch(std::int64_t index, Access access, const Visitor& visitor);

 private:
  /// Two threads are enough to show that someone else was here.
  struct Visits {
    std::int64_t epoch = -1;
    Triple first{};
    Triple other{};
  };

  struct Element {
    std::array<std::uint64_t, 2> value{};
    bool is_written = false;
    std::array<Visits, 3> by_access{};
  };

  std::string name_;
  std::vector<Element> elements_;
};

}  // namespace onepass::detail::inline ir
