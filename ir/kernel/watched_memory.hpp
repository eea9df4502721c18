// The interpreter's shared and local arrays. They record which threads accessed each element and
// when, to detect races and reads before any write.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline ir {

class WatchedMemory {
 public:
  enum class Access : std::uint8_t { read, write, atomic };

  struct Origin {
    Triple thread;
    /// How many barriers the thread's block has passed.
    std::int64_t epoch;
  };

  WatchedMemory() = default;
  WatchedMemory(std::string name, std::size_t length) : name_(std::move(name)), elements_(length) {}

  /// Records an access, and returns the element's address. Throws `LaunchError` for an index out of
  /// range, a race or a read before any write, where a real target could give any value.
  void* touch(std::int64_t index, Access access, const Origin& origin);

 private:
  /// The threads that accessed an element in one epoch. Keeping two is enough, since at least one
  /// of them differs from any thread that comes later.
  struct History {
    std::int64_t epoch = -1;
    Triple first{};
    Triple other{};
  };

  struct Element {
    std::array<std::uint64_t, 2> value{};
    bool is_written = false;
    std::array<History, 3> by_access{};
  };

  std::string name_;
  std::vector<Element> elements_;
};

}  // namespace onepass::detail::inline ir
