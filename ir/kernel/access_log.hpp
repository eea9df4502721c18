// How the interpreter finds races: it notes which threads have accessed each element, and when.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace onepass::detail::inline ir {

/// Blocks run one after another, and only a barrier orders two threads, within their block.
class AccessLog {
 public:
  /// An `update` is an atomic that was written as `+=` or the like.
  enum class Kind : std::uint8_t { read, write, atomic, update };

  struct Time {
    /// Goes up with each barrier, and with each block.
    std::int64_t epoch;
    /// The epoch in which the current block began.
    std::int64_t block_start;
  };

  struct Conflict {
    std::int64_t thread;
    Kind kind;
  };

  static constexpr unsigned bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

  /// Notes an access, unless it races with an earlier one. `harmless` has a bit for each kind that
  /// does not count.
  std::optional<Conflict> note(std::int64_t element, Kind kind, std::int64_t thread, Time now,
                               unsigned harmless);

 private:
  static constexpr std::int64_t nobody = -1;
  static constexpr std::int64_t page_length = 64;

  /// The accesses of one kind to one element. Two threads of the latest epoch are enough, since at
  /// least one of them differs from any thread that comes later.
  struct History {
    std::int64_t epoch = -1;
    std::int64_t first = nobody;
    std::int64_t other = nobody;
    std::int64_t in_earlier_block = nobody;

    void advance(Time now);
  };

  /// By kind, and then by page.
  std::array<std::unordered_map<std::uint64_t, std::array<History, page_length>>, 4> pages_;
};

}  // namespace onepass::detail::inline ir
