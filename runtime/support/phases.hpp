// Many short parallel loops, one after another, for the price of starting one.
#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

inline constexpr std::int64_t most_phase_tasks = 1024;

/// Calls `task(phase, number, worker)` for each phase and each number below `count`. A phase begins
/// when the one before has ended. Each worker keeps to its own numbers unless another falls behind,
/// so this ends even if the threads never come, or cannot be had for want of memory.
template <class Task>
void run_phases(std::int64_t phases, std::int64_t count, int threads, const Task& task) noexcept {
  // By number: the first phase that no worker has claimed.
  std::array<std::atomic<std::int32_t>, most_phase_tasks> unclaimed{};
  alignas(64) std::atomic<std::int64_t> ended = 0;
  const auto wait_for = [&](std::int64_t tasks) {
    constexpr int patience = 1 << 12;
    for (int tries = 0; ended.load(std::memory_order_acquire) < tasks; ++tries) {
      if (tries >= patience) std::this_thread::yield();
    }
  };
  const auto work = [&](std::int64_t /*begin*/, std::int64_t /*end*/, int worker) {
    for (std::int64_t phase = ended.load(std::memory_order_acquire) / count; phase < phases;
         ++phase) {
      for (std::int64_t turn = 0; turn < count; ++turn) {
        const std::int64_t number = (count * worker / threads + turn) % count;
        auto expected = static_cast<std::int32_t>(phase);
        if (!unclaimed[number].compare_exchange_strong(expected, expected + 1,
                                                       std::memory_order_relaxed))
          continue;
        task(phase, number, worker);
        ended.fetch_add(1, std::memory_order_release);
      }
      wait_for((phase + 1) * count);
    }
  };
  try {
    parallel_for(threads, threads, std::cref(work));
  } catch (const std::exception&) {
    work(0, 0, 0);
  }
}

}  // namespace onepass::detail::inline runtime
