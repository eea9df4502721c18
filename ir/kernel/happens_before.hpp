// Which earlier accesses a thread is sure to see. Barriers order the threads of a block or a warp.
// A fence and then an atomic *release* what came before the fence, and an atomic on the same
// element whose old value is used *acquires* it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/kernel/ordered_log.hpp"

namespace onepass::detail::inline ir {

/// Blocks run one after another, and one of their threads is the current one.
class HappensBefore {
 public:
  void begin_block(std::int64_t threads);
  void switch_to(std::int64_t thread) { current_ = thread; }

  void pass_barrier();
  /// Of the current thread's warp.
  void pass_warp_barrier();
  void pass_fence(std::uint64_t scope);
  /// `is_shared` says that the element lies in the block's own memory.
  void pass_atomic(const void* element, bool is_shared, bool observes);

  [[nodiscard]] Moment now() const { return {block_, current_, time_}; }
  /// Whether the current thread comes after the moment by barriers alone, or in any way.
  [[nodiscard]] bool follows_in_block(const Moment& earlier) const;
  [[nodiscard]] bool follows(const Moment& earlier) const;

 private:
  /// What of its own block comes before a thread: all that is earlier than these times in the
  /// thread itself, in its warp and in the block.
  struct Horizon {
    std::int64_t thread = 0;
    std::int64_t own = 0;
    std::int64_t warp = 0;
    std::int64_t block = 0;

    [[nodiscard]] std::int64_t of(std::int64_t other) const;
  };

  /// What of its block a thread would release, within one scope.
  struct Fenced {
    /// At its own last fence.
    Horizon own;
    /// By thread: how far the fences reach that others passed before a barrier. May be null.
    std::shared_ptr<const std::vector<std::int64_t>> others;
    bool is_new = false;

    [[nodiscard]] bool is_empty() const { return own.own == 0 && others == nullptr; }
    [[nodiscard]] bool covers(const Moment& moment) const;
  };

  struct Releases;

  /// How many of an element's releases a thread has acquired.
  struct Acquired {
    std::int64_t count = 0;
    /// Those that came by way of a grid's fence, so that a block's fence was enough for them.
    std::int64_t relayed = 0;
  };
  using Knowledge = std::map<const Releases*, Acquired>;

  struct Release {
    std::int64_t number;
    /// By scope.
    std::array<Fenced, 2> fenced;
  };

  /// Those on one element.
  struct Releases {
    std::int64_t count = 0;
    std::unordered_map<std::int64_t, std::vector<Release>> by_block;
    /// What the releasing threads had acquired.
    Knowledge passed_on;
  };

  struct ThreadState {
    std::int64_t warp_barrier = 0;
    std::array<Fenced, 2> fenced;
    /// May be null.
    std::shared_ptr<const Knowledge> knowledge;
  };

  static void learn(Knowledge& into, const Knowledge& from, bool relays = false);
  static void share_knowledge(std::span<ThreadState> group);
  void share_fences(std::span<ThreadState> group, std::size_t scope) const;
  void meet(std::span<ThreadState> group);
  [[nodiscard]] Horizon horizon() const;

  std::int64_t time_ = 0;
  std::int64_t block_ = -1;
  std::int64_t barrier_ = 0;
  std::int64_t current_ = 0;
  std::vector<ThreadState> threads_;
  /// By address, and for shared memory by block.
  std::map<std::pair<const void*, std::int64_t>, Releases> releases_;
};

}  // namespace onepass::detail::inline ir
