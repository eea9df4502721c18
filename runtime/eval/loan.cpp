#include "runtime/eval/loan.hpp"

#include <bit>

#include "runtime/device/host_memory.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/node.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t shard_count = 16;
constexpr auto relaxed = std::memory_order_relaxed;

/// How many threads have borrowed.
constinit std::atomic<std::size_t> borrowers = 0;

/// Threads take the shards in turn, so that they seldom wait for each other.
std::size_t own_shard() {
  static thread_local const std::size_t number = borrowers++ % shard_count;
  return number;
}

}  // namespace

/// A loan in one of these begins and ends without a lock.
struct Loan::Place {
  std::atomic<Loan*> loan = nullptr;
  /// A copy of the footprint, which a search may read even while the loan ends.
  std::atomic<std::uintptr_t> start = 0;
  std::atomic<std::uintptr_t> end = 0;
};

struct alignas(cache_line) Loan::Shard {
  /// Whether the range may reach a loan of the shard.
  [[nodiscard]] bool may_hold(std::uintptr_t start, std::uintptr_t end) const {
    return has_entries.load(relaxed) || std::ranges::any_of(places, [&](const Place& place) {
             return start < place.end.load(relaxed) && place.start.load(relaxed) < end;
           });
  }

  std::array<Place, 16> places;
  /// Set, under the mutex, while a search looks at the loans in the places.
  std::atomic<bool> is_searched = false;
  std::atomic<bool> has_entries = false;
  Mutex mutex;
  /// The loans that found no place.
  Entries entries;
};

std::span<Loan::Shard> Loan::shards() {
  static std::array<Shard, shard_count> all;
  return all;
}

Loan::Loan(Node& reader, const RawSpan& span)
    : reader_(reader), span_(span), shard_(shards()[own_shard()]) {}

void Loan::publish() {
  const Footprint footprint(span_);
  const auto start = reinterpret_cast<std::uintptr_t>(footprint.start);
  for (Place& place : shard_.places) {
    Loan* none = nullptr;
    if (place.loan.load(relaxed) != nullptr || !place.loan.compare_exchange_strong(none, this))
      continue;
    place.start.store(start, relaxed);
    place.end.store(start + footprint.bytes, relaxed);
    place_ = &place;
    return;
  }
  const std::lock_guard lock(shard_.mutex);
  entry_ = shard_.entries.emplace(Key(std::bit_width(footprint.bytes), start), this);
  shard_.has_entries.store(true, relaxed);
}

Loan::~Loan() {
  if (place_ != nullptr) {
    place_->end.store(0, relaxed);
    place_->loan = nullptr;
    // A search that began earlier may still hold this loan, so the lock waits for it.
    if (!shard_.is_searched) return;
  }
  const std::lock_guard lock(shard_.mutex);
  if (entry_) shard_.entries.erase(*entry_);
  shard_.has_entries.store(!shard_.entries.empty(), relaxed);
}

std::vector<Loan::Found> Loan::overlapping(const RawSpan& span) {
  // Declared before any lock, since releasing a node may end its loan.
  std::vector<Found> found;
  const auto consider = [&](const Loan& loan) {
    if (!may_overlap(loan.span_, span)) return;
    found.push_back({{}, loan.span_});
    if (loan.reader_.try_retain()) {
      found.back().reader = NodePtr::adopt(&loan.reader_);
    } else {
      found.pop_back();
    }
  };
  const std::span<Shard> used = shards().first(std::min(borrowers.load(), shard_count));
  if (used.empty()) return found;
  const Footprint footprint(span);
  const auto start = reinterpret_cast<std::uintptr_t>(footprint.start);
  const std::uintptr_t end = start + footprint.bytes;
  for (Shard& shard : used) {
    if (!shard.may_hold(start, end)) continue;
    const std::lock_guard lock(shard.mutex);
    shard.is_searched = true;
    for (const Place& place : shard.places) {
      if (const Loan* loan = place.loan) consider(*loan);
    }
    shard.is_searched = false;

    const Entries& entries = shard.entries;
    for (auto entry = entries.begin(); entry != entries.end();) {
      // A loan of this width cannot reach the span from further below.
      const int width = entry->first.first;
      entry = entries.lower_bound(Key(width, start - std::min(start, std::uintptr_t{1} << width)));
      for (; entry != entries.end() && entry->first < Key(width, end); ++entry)
        consider(*entry->second);
      entry = entries.lower_bound(Key(width + 1, 0));
    }
  }
  return found;
}

}  // namespace onepass::detail::inline runtime
