// Kernels share the host application's oneTBB pool.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <onepass/error.hpp>

namespace onepass::detail::inline runtime {

/// How many threads should share work of this many cycles, counted as by `Function::cost`.
int threads_for(double work);

/// Calls `work` with `threads_for` answering as if there were this many, so that what it works out
/// is the same on every machine. With 0, it answers as usual.
void assuming_threads(int threads, const std::function<void()>& work);

/// Calls `task(begin, end, worker)` on ranges that cover [0, count). `worker` is below `threads`,
/// and no two tasks that run at once have the same.
void parallel_for(std::int64_t count, int threads,
                  const std::function<void(std::int64_t, std::int64_t, int)>& task);

/// Calls `task(number)` for each number below `count`. Each is worth a thread. If there is too
/// little memory for several at once, all are called again, one by one.
inline void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  const auto some = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    for (std::int64_t number = begin; number < end; ++number) task(number);
  };
  const int threads = count > 1 ? threads_for(std::numeric_limits<double>::infinity()) : 1;
  try {
    parallel_for(static_cast<std::int64_t>(count), threads, some);
  } catch (const MemoryError&) {
    if (threads == 1) throw;
    some(0, static_cast<std::int64_t>(count), 0);
  }
}

using CallHelper = std::function<bool()>;

/// Calls `work(call_helper)`. Each `call_helper()` that gives true starts the same `work` on a
/// thread of the pool, and this returns when all are done. Use it only if `threads_for` gives more
/// than one.
void work_with_helpers(const std::function<void(const CallHelper&)>& work);

}  // namespace onepass::detail::inline runtime
