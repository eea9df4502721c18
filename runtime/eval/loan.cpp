#include "runtime/eval/loan.hpp"

#include <bit>

#include "runtime/device/host_memory.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/node.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t shard_count = 16;

/// How many threads have borrowed.
constinit std::atomic<std::size_t> borrowers = 0;

/// Threads take the shards in turn, so that they seldom wait for each other.
std::size_t own_shard() {
  static thread_local const std::size_t number = borrowers++ % shard_count;
  return number;
}

}  // namespace

struct alignas(cache_line) Loan::Shard {
  std::atomic<bool> is_used = false;
  Mutex mutex;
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
  const Key key(std::bit_width(footprint.bytes), reinterpret_cast<std::uintptr_t>(footprint.start));
  const std::lock_guard lock(shard_.mutex);
  entry_ = shard_.entries.emplace(key, this);
  shard_.is_used.store(true, std::memory_order_relaxed);
}

Loan::~Loan() {
  const std::lock_guard lock(shard_.mutex);
  if (entry_) shard_.entries.erase(*entry_);
  shard_.is_used.store(!shard_.entries.empty(), std::memory_order_relaxed);
}

std::vector<Loan::Found> Loan::overlapping(const RawSpan& span) {
  // Declared before any lock, since releasing a node may end its loan.
  std::vector<Found> found;
  for (Shard& shard : shards().first(std::min(borrowers.load(), shard_count))) {
    if (!shard.is_used.load(std::memory_order_relaxed)) continue;
    const Footprint footprint(span);
    const auto start = reinterpret_cast<std::uintptr_t>(footprint.start);
    const std::lock_guard lock(shard.mutex);
    const Entries& entries = shard.entries;
    for (auto entry = entries.begin(); entry != entries.end();) {
      // A loan of this width cannot reach the span from further below.
      const int width = entry->first.first;
      entry = entries.lower_bound(Key(width, start - std::min(start, std::uintptr_t{1} << width)));
      for (; entry != entries.end() && entry->first < Key(width, start + footprint.bytes);
           ++entry) {
        const Loan& loan = *entry->second;
        if (!may_overlap(loan.span_, span)) continue;
        found.push_back({{}, loan.span_});
        if (loan.reader_.try_retain()) {
          found.back().reader = NodePtr::adopt(&loan.reader_);
        } else {
          found.pop_back();
        }
      }
      entry = entries.lower_bound(Key(width + 1, 0));
    }
  }
  return found;
}

}  // namespace onepass::detail::inline runtime
