#include "runtime/support/threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <array>
#include <atomic>
#include <onepass/detail/recycler.hpp>
#include <utility>
#include <vector>

#include "ir/core/strict_floats.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/hand_over.hpp"
#include "runtime/support/helpers.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// A forked child has the pool's state but not its threads, and could hang there.
bool is_forked_child() { return fork_generation > 0; }

thread_local int assumed_threads = 0;

/// One worker's part of a `parallel_for`. Other workers steal from it once they have finished their
/// own.
struct WorkerChunk {
  /// Takes a shrinking share of what is left, so the first ranges are long streams and the last are
  /// short enough to even out uneven work.
  void drain(const std::function<void(std::int64_t, std::int64_t, int)>& task, int worker) {
    for (std::int64_t begin = next.load(); begin < end;) {
      const std::int64_t stop = begin + std::max<std::int64_t>(1, (end - begin) / 8);
      if (!next.compare_exchange_weak(begin, stop)) continue;
      task(begin, stop, worker);
      begin = next.load();
    }
  }

  std::atomic<std::int64_t> next;
  std::int64_t end = 0;
  /// Keeps the next worker's counter out of this cache line.
  std::array<std::byte, cache_line> padding;
};

}  // namespace

int threads_for(double work) {
  // About 20 µs of vector code, which is what waking a thread may cost.
  constexpr double least_shared_work = 400'000;
  if (work < least_shared_work) return 1;
  if (assumed_threads > 0) return assumed_threads;
  return is_forked_child() ? 1 : std::min(max_threads(), tbb::this_task_arena::max_concurrency());
}

void assuming_threads(int threads, const std::function<void()>& work) {
  struct Restore {
    int before;
    ~Restore() { assumed_threads = before; }
  };
  const Restore restore{std::exchange(assumed_threads, threads)};
  work();
}

void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t, std::int64_t, int)>& task) {
  const StrictFloats strict;
  if (threads == 1 || count <= 1 || is_forked_child()) return task(0, count, 0);
  const Helpers helpers(static_cast<int>(std::min<std::int64_t>(threads, count)) - 1);
  if (helpers.count() == 0) return task(0, count, 0);

  // Each worker starts on a chunk of its own, which its cache may still hold from the last launch,
  // and then helps with the others.
  const int workers = helpers.count() + 1;
  std::vector<WorkerChunk, Recycler<WorkerChunk>> chunks(workers);
  for (int worker = 0; worker < workers; ++worker) {
    const auto start = [&](int of) {
      return count / workers * of + std::min<std::int64_t>(of, count % workers);
    };
    chunks[worker].next.store(start(worker), std::memory_order_relaxed);
    chunks[worker].end = start(worker + 1);
  }
  HandOver hand_over;
  std::atomic<bool> has_task_failed = false;
  const auto work = [&](int worker) {
    const HandOver::Share share(hand_over);
    const StrictFloats strict;
    try {
      for (int offset = 0; offset < workers; ++offset)
        chunks[(worker + offset) % workers].drain(task, worker);
    } catch (...) {
      has_task_failed = true;
      throw;
    }
  };
  // While it waits, this thread must not pick up one of the host's tasks: that could wait in turn
  // for the array that is being computed here. Nor may the host's cancellation cut the work short.
  try {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, workers, work, tbb::simple_partitioner(), context);
    });
  } catch (const std::exception&) {
    // Some tasks may have run, and in place, so a pool that cannot get memory or a thread must not
    // end the loop.
    if (has_task_failed) throw;
    work(0);
  }
}

void work_with_helpers(const std::function<void(const CallHelper&)>& work) {
  HandOver hand_over;
  // Isolated as in `parallel_for`. The work is the application's, so it keeps its floating-point
  // mode.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated,
                                    tbb::task_group_context::fp_settings);
    tbb::task_group group(context);
    CallHelper call_helper;
    const auto work_once = [&] {
      const HandOver::Share share(hand_over);
      work(call_helper);
    };
    call_helper = [&] {
      Helpers helper(1);
      if (helper.count() == 0) return false;
      hand_over.offer();
      group.run([&, helper = std::move(helper)] { work_once(); });
      return true;
    };
    group.run_and_wait(work_once);
  });
}

}  // namespace onepass::detail::inline runtime
