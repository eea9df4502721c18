#include "ir/kernel/access_log.hpp"

namespace onepass::detail::inline ir {

void AccessLog::History::advance(Time now) {
  if (first != nobody && epoch < now.block_start) in_earlier_block = first;
}

std::optional<AccessLog::Conflict> AccessLog::note(std::int64_t element, Kind kind,
                                                   std::int64_t thread, Time now,
                                                   unsigned harmless) {
  const std::uint64_t page = static_cast<std::uint64_t>(element) / page_length;
  const std::uint64_t place = static_cast<std::uint64_t>(element) % page_length;
  for (const Kind theirs : {Kind::write, Kind::update, Kind::atomic, Kind::read}) {
    auto& pages = pages_[static_cast<std::size_t>(theirs)];
    if ((harmless & bit(theirs)) != 0 || pages.empty()) continue;
    const auto found = pages.find(page);
    if (found == pages.end()) continue;
    History& history = found->second[place];
    history.advance(now);
    if (history.in_earlier_block != nobody) return Conflict{history.in_earlier_block, theirs};
    const std::int64_t other = history.first == thread ? history.other : history.first;
    if (history.epoch == now.epoch && other != nobody) return Conflict{other, theirs};
  }

  History& history = pages_[static_cast<std::size_t>(kind)][page][place];
  history.advance(now);
  if (history.epoch != now.epoch) history = {now.epoch, thread, nobody, history.in_earlier_block};
  if (history.first != thread) history.other = thread;
  return std::nullopt;
}

}  // namespace onepass::detail::inline ir
