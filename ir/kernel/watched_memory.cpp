#include "ir/kernel/watched_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace onepass::detail::inline ir {

void* WatchedMemory::touch(std::int64_t index, Access access, const Origin& origin) {
  constexpr std::array<std::string_view, 3> verbs{"reads", "writes", "atomically updates"};
  const auto mine = static_cast<std::size_t>(access);
  const auto action = [&] {
    return fmt::format("thread ({}) {} element {} of {}", fmt::join(origin.thread, ", "),
                       verbs[mine], index, name_);
  };
  if (index < 0 || index >= std::ssize(elements_)) {
    raise<LaunchError>("{}, which has {} elements", action(), elements_.size());
  }
  Element& element = elements_[index];

  for (std::size_t theirs = 0; theirs < verbs.size(); ++theirs) {
    const History& history = element.by_access[theirs];
    if (history.epoch != origin.epoch || (theirs == mine && access != Access::write)) continue;
    const Triple& other_thread = history.first == origin.thread ? history.other : history.first;
    if (other_thread == origin.thread) continue;
    raise<LaunchError>("a race: {}, which thread ({}) {}; put sync_threads() between them",
                       action(), fmt::join(other_thread, ", "), verbs[theirs]);
  }
  if (access != Access::write && !element.is_written) {
    raise<LaunchError>("{} before anything is written there; write it first{}", action(),
                       name_.starts_with("shared") ? ", then call sync_threads()" : "");
  }

  element.is_written = true;
  History& history = element.by_access[mine];
  if (history.epoch != origin.epoch) history = {origin.epoch, origin.thread, origin.thread};
  if (history.first != origin.thread) history.other = origin.thread;
  return element.value.data();
}

}  // namespace onepass::detail::inline ir
