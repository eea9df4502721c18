#include "runtime/support/fork.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace onepass::detail::inline runtime {

constinit std::uint32_t fork_generation = 0;

namespace {

/// The threads that have a `NoFork`, plus `closed` during a fork.
constinit std::atomic<int> inside = 0;
constexpr int closed = -(1 << 30);
constinit std::atomic<int> forks_waiting = 0;
constinit thread_local int depth = 0;

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

/// Lets a waiting fork go first, or busy threads would never all be outside a `NoFork` at once. The
/// wait is bounded, since a thread that is inside may need this one to go on.
[[gnu::cold]] void give_way() {
  constexpr int most_naps = 500;
  for (int naps = 0; naps < most_naps && forks_waiting > 0; ++naps) nap();
}

// A signal handler may fork on a thread that is inside. Other libraries' handlers may call ours.
void before_fork() {
  const int own = depth++ > 0 ? 1 : 0;
  ++forks_waiting;
  for (int seen = own; !inside.compare_exchange_strong(seen, own + closed); seen = own) nap();
}

void in_parent() {
  inside -= closed;
  --forks_waiting;
  --depth;
}

void in_child() {
  inside = --depth > 0 ? 1 : 0;
  forks_waiting = 0;
  ++fork_generation;
}

[[maybe_unused]] const int handlers = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

void NoFork::enter() noexcept {
  if (depth++ > 0) return;
  if (forks_waiting.load(std::memory_order_relaxed) > 0) give_way();
  while (inside++ < 0) {
    --inside;
    nap();
  }
}

void NoFork::leave() noexcept {
  if (--depth == 0) --inside;
}

}  // namespace onepass::detail::inline runtime
