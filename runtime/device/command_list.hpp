// Work for a GPU that is gathered first, and then goes to it at once: as a graph, where that pays.
#pragma once

#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

/// It does not own the memories that it is given, which must stay alive until `run`.
class CommandList {
 public:
  /// What a loop tests before each trip: a bool, or else whether a counter is below a limit.
  struct Test {
    /// Addresses on the device.
    std::uint64_t flag = 0;
    std::uint64_t counter = 0;
    /// If it is 0, `limit` is the limit.
    std::uint64_t limit_address = 0;
    std::int64_t limit = 0;
  };

  virtual ~CommandList() = default;

  /// The outcome of `run` has the `tag` of the first launch that fails.
  virtual void launch(const StagesProgram& kernel, const Launch& launch, const Call& call,
                      bool in_place, std::int64_t tag) = 0;
  /// As in `DeviceMemorySpace`.
  virtual void copy(Memory& to, Memory& from, std::size_t offset) = 0;
  virtual void clear(Memory& memory) = 0;
  /// Fills a few `int64`s with `first`, `first + 1`, ...
  virtual void set_counters(Memory& counters, std::int64_t first) = 0;
  /// Adds their number to each.
  virtual void advance_counters(Memory& counters) = 0;

  /// Whether the device can run loops by itself.
  [[nodiscard]] virtual bool has_loops() = 0;
  /// What comes between the two is repeated while the test holds and no launch has failed.
  /// `limit` is the memory that the test's `limit_address` points into, or null.
  virtual void begin_loop(Memory& tested, Memory* limit, const Test& test) = 0;
  virtual void end_loop() = 0;

  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Queues all of it so many times, and leaves the list empty. Null means that nothing can fail.
  virtual std::unique_ptr<Outcome> run(std::int64_t times) = 0;
};

}  // namespace onepass::detail::inline runtime
