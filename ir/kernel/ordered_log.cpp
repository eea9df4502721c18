#include "ir/kernel/ordered_log.hpp"

#include <algorithm>

#include "ir/kernel/grid.hpp"
#include "ir/kernel/happens_before.hpp"

namespace onepass::detail::inline ir {

std::optional<AccessLog::Conflict> OrderedLog::note(std::int64_t element, AccessLog::Kind kind,
                                                    std::int64_t thread, const HappensBefore& order,
                                                    unsigned harmless, bool observes) {
  using enum AccessLog::Kind;
  for (const AccessLog::Kind theirs : {write, update, atomic, read}) {
    auto& of_kind = entries_[static_cast<std::size_t>(theirs)];
    if ((harmless & AccessLog::bit(theirs)) != 0) continue;
    const auto found = of_kind.find(element);
    if (found == of_kind.end()) continue;
    for (const Entry& entry : found->second) {
      if (!order.follows(entry.moment)) return AccessLog::Conflict{entry.thread, theirs};
    }
    // What races with those accesses also races with a write that comes after them.
    if (kind == write && harmless == 0) of_kind.erase(found);
  }

  // Likewise for an access of the same kind. Lanes take turns, so a thread's last is a recent one.
  std::vector<Entry>& entries = entries_[static_cast<std::size_t>(kind)][element];
  const auto is_covered = [&](const Entry& entry) {
    return observes || order.follows_in_block(entry.moment);
  };
  while (!entries.empty() && is_covered(entries.back())) entries.pop_back();
  const auto recent = entries.end() - std::min<std::ptrdiff_t>(std::ssize(entries), warp_size);
  entries.erase(std::remove_if(recent, entries.end(), is_covered), entries.end());
  entries.push_back({order.now(), thread});
  return std::nullopt;
}

}  // namespace onepass::detail::inline ir
