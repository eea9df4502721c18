// The interpreter's memory. It throws `LaunchError` wherever a real target could give any value.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/kernel/access_log.hpp"
#include "ir/kernel/grid.hpp"
#include "ir/kernel/ordered_log.hpp"

namespace onepass::detail::inline ir {

/// Describes an element of the buffer in an argument slot, as in "element 3 of argument 1".
using ElementNamer = std::function<std::string(std::uint64_t slot, std::int64_t offset)>;

/// Who makes an access, and when.
struct Origin {
  const Triple& thread;
  const Grid& grid;
  AccessLog::Time time;
  /// Null unless the kernel has fences or warp barriers. The thread is then its current one.
  const HappensBefore* order;
  /// Whether the access is an atomic whose old value is used.
  bool observes;
};

/// The accesses to one memory, in the log that suits the kernel.
class RaceFinder {
 public:
  /// Notes an access, unless it races with an earlier one.
  std::optional<AccessLog::Conflict> note(std::int64_t element, AccessLog::Kind kind,
                                          const Origin& origin, unsigned harmless);

 private:
  AccessLog by_barriers_;
  OrderedLog by_order_;
};

/// A shared or local array.
class WatchedMemory {
 public:
  WatchedMemory() = default;
  WatchedMemory(std::string name, std::size_t length, bool is_shared)
      : name_(std::move(name)), is_shared_(is_shared), elements_(length) {}

  /// Notes an access, and returns the element's address. Throws for an index out of range, a race
  /// or a read before any write.
  void* touch(std::int64_t index, AccessLog::Kind kind, const Origin& origin);

 private:
  struct Element {
    std::array<std::uint64_t, 2> value{};
    bool is_written = false;
  };

  std::string name_;
  bool is_shared_ = false;
  std::vector<Element> elements_;
  RaceFinder log_;
};

/// The writable arguments of one launch.
class WatchedArguments {
 public:
  explicit WatchedArguments(const ElementNamer& name_element) : name_element_(name_element) {}

  /// Notes an access, and throws for a race. Threads may write what an element holds already, and
  /// may look at one that others change with `atomic_max` or the like.
  void touch(std::uint64_t slot, std::int64_t offset, AccessLog::Kind kind, bool changes_nothing,
             const Origin& origin);

 private:
  const ElementNamer& name_element_;
  std::map<std::uint64_t, RaceFinder> logs_;
};

}  // namespace onepass::detail::inline ir
