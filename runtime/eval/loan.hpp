// The register of borrowed memory that pending arrays have yet to read.
#pragma once

#include <map>
#include <onepass/detail/handles.hpp>
#include <optional>
#include <span>
#include <vector>

#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {

/// The entry of one `borrow`, which lasts until its node is materialised or freed.
class Loan {
 public:
  Loan(Node& reader, const RawSpan& span);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  /// Enters it in the register, from where other threads may end it. Call once `reader` owns it.
  void publish();

  static void* operator new(std::size_t bytes) { return take_block(bytes); }
  static void operator delete(void* loan) noexcept { give_back_block(loan, sizeof(Loan)); }

  struct Found {
    NodePtr reader;
    RawSpan span;
  };

  /// The loans that may share an element with the span.
  static std::vector<Found> overlapping(const RawSpan& span);

 private:
  struct Place;
  struct Shard;
  /// The bit width of the length in bytes, and the first address.
  using Key = std::pair<int, std::uintptr_t>;
  using Entries = std::multimap<Key, Loan*, std::less<>, Recycler<std::pair<const Key, Loan*>>>;

  static std::span<Shard> shards();

  Node& reader_;
  const RawSpan span_;
  Shard& shard_;
  Place* place_ = nullptr;
  std::optional<Entries::iterator> entry_;
};

}  // namespace onepass::detail::inline runtime
