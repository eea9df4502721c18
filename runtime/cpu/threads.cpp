#include "runtime/cpu/threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <utility>

#include "ir/strict_floats.hpp"
#include "runtime/fork.hpp"
#include "runtime/helpers.hpp"

namespace onepass::detail {
namespace {

/// A forked child has the pool's state but not its threads, and could hang there.
bool is_forked_child() { return fork_generation > 0; }

thread_local int assumed_threads = 0;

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

  // Each worker takes a shrinking share of what is left, so the first ranges are long streams and
  // the last are short enough to even out uneven work.
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](int worker) {
    const StrictFloats strict;
    for (std::int64_t begin = next.load(); begin < count;) {
      const std::int64_t end =
          begin + std::max<std::int64_t>(1, (count - begin) / (8 * std::int64_t{threads}));
      if (!next.compare_exchange_weak(begin, end)) continue;
      task(begin, end, worker);
      begin = next.load();
    }
  };
  // While it waits, this thread must not pick up one of the host's tasks: that could wait in turn
  // for the array that is being computed here. Nor may the host's cancellation cut the work short.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(0, helpers.count() + 1, work, tbb::simple_partitioner(), context);
  });
}

void work_with_helpers(const std::function<void(const CallHelper&)>& work) {
  // Isolated for the same reasons. The work is the application's, so it keeps its floating-point
  // mode.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated,
                                    tbb::task_group_context::fp_settings);
    tbb::task_group group(context);
    CallHelper call_helper;
    const auto work_once = [&] { work(call_helper); };
    call_helper = [&] {
      Helpers helper(1);
      if (helper.count() == 0) return false;
      group.run([&, helper = std::move(helper)] { work_once(); });
      return true;
    };
    group.run_and_wait(work_once);
  });
}

}  // namespace onepass::detail
