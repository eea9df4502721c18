#include "ir/kernel/watched_memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace onepass::detail::inline ir {
namespace {

using AccessKind = AccessLog::Kind;

std::string action(const Triple& thread, AccessKind kind) {
  constexpr std::array<std::string_view, 4> verbs{"reads", "writes", "atomically updates",
                                                  "updates"};
  return fmt::format("thread ({}) {}", fmt::join(thread, ", "),
                     verbs[static_cast<std::size_t>(kind)]);
}

/// The kinds that never race with this one.
unsigned compatible_with(AccessKind kind) {
  if (kind == AccessKind::write) return 0;
  if (kind == AccessKind::read) return AccessLog::bit(kind);
  return AccessLog::bit(AccessKind::atomic) | AccessLog::bit(AccessKind::update);
}

std::int64_t thread_number(const Origin& origin) {
  const auto [x, y, z] = origin.thread;
  return (z * origin.grid.threads[1] + y) * origin.grid.threads[0] + x;
}

[[noreturn]] void raise_race(const Origin& origin, AccessKind kind, std::string_view element,
                             const AccessLog::Conflict& other, std::string_view remedy) {
  raise<LaunchError>("a race: {} {}, which {}; {}", action(origin.thread, kind), element,
                     action(unflatten(other.thread, origin.grid.threads), other.kind), remedy);
}

}  // namespace

std::optional<AccessLog::Conflict> RaceFinder::note(std::int64_t element, AccessKind kind,
                                                    const Origin& origin, unsigned harmless) {
  const std::int64_t thread = thread_number(origin);
  if (origin.order == nullptr)
    return by_barriers_.note(element, kind, thread, origin.time, harmless);
  return by_order_.note(element, kind, thread, *origin.order, harmless, origin.observes);
}

void* WatchedMemory::touch(std::int64_t index, AccessKind kind, const Origin& origin) {
  const auto element_name = [&] { return fmt::format("element {} of {}", index, name_); };
  if (index < 0 || index >= std::ssize(elements_)) {
    raise<LaunchError>("{} {}, which has {} elements", action(origin.thread, kind), element_name(),
                       elements_.size());
  }
  if (is_shared_) {
    if (const auto other = log_.note(index, kind, origin, compatible_with(kind)))
      raise_race(origin, kind, element_name(), *other, "put sync_threads() between them");
  }
  Element& element = elements_[index];
  if (kind != AccessKind::write && !element.is_written) {
    raise<LaunchError>("{} {} before anything is written there; write it first{}",
                       action(origin.thread, kind), element_name(),
                       is_shared_ ? ", then call sync_threads()" : "");
  }
  element.is_written = true;
  return element.value.data();
}

void WatchedArguments::touch(std::uint64_t slot, std::int64_t offset, AccessKind kind,
                             bool changes_nothing, const Origin& origin) {
  unsigned harmless = compatible_with(kind);
  if (changes_nothing) harmless |= AccessLog::bit(AccessKind::write);
  if (kind == AccessKind::read) harmless |= AccessLog::bit(AccessKind::atomic);
  if (kind == AccessKind::atomic) harmless |= AccessLog::bit(AccessKind::read);
  const auto other = logs_[slot].note(offset, kind, origin, harmless);
  if (!other) return;
  const bool one_reads = kind == AccessKind::read || other->kind == AccessKind::read;
  raise_race(origin, kind, name_element_(slot, offset), *other,
             one_reads
                 ? "read the old values through a View<const T>, and change an element that "
                   "threads share only by += or an atomic, such as atomic_max; to hand it "
                   "to another block, write it, call thread_fence(), and then count with an atomic"
                 : "let one thread write it, or set it before the launch and change it only "
                   "by += or an atomic");
}

}  // namespace onepass::detail::inline ir
