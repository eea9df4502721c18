#include "ir/kernel/watched_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace onepass::detail::inline ir {

void* WatchedMemory::touch(std::int64_t index, Access access, const Visitor& visitor) {
  constexpr std::array<std::string_view, 3> verbs{"reads", "writes", "atomically updates"};
  const auto mine = static_cast<std::size_t>(access);
  const auto deed = [&] {
    return fmt::format("thread ({}) {} element {} of {}", fmt::join(visitor.thread, ", "),
                       verbs[mine], index, name_);
  };
  if (index < 0 || index >= std::ssize(elements_)) {
    raise<LaunchError>("{}, which has {} elements", deed(), elements_.size());
  }
  Element& element = elements_[index];

  for (std::size_t theirs = 0; theirs < verbs.size(); ++theirs) {
    const Visits& visits = element.by_access[theirs];
    if (visits.epoch != visitor.epoch || (theirs == mine && access != Access::write)) continue;
    const Triple& rival = visits.first == visitor.thread ? visits.other : visits.first;
    if (rival == visitor.thread) continue;
    raise<LaunchError>("a race: {}, which thread ({}) {}; put sync_threads() between them", deed(),
                       fmt::join(rival, ", "), verbs[theirs]);
  }
  if (access != Access::write && !element.is_written) {
    raise<LaunchError>("{} before anything is written there; write it first{}", deed(),
                       name_.starts_with("shared") ? ", then call sync_threads()" : "");
  }

  element.is_written = true;
  Visits& visits = element.by_access[mine];
  if (visits.epoch != visitor.epoch) visits = {visitor.epoch, visitor.thread, visitor.thread};
  if (visits.first != visitor.thread) visits.other = visitor.thread;
  return element.value.data();
}

}  // namespace onepass::detail::inline ir
