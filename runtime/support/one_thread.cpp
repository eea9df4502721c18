// Without oneTBB, the host's own loops run on the calling thread.
#include "ir/core/strict_floats.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

int threads_for(double /*work*/) { return 1; }

void assuming_threads(int /*threads*/, const std::function<void()>& work) { work(); }

void parallel_for(std::int64_t count, int /*threads*/,
                  const std::function<void(std::int64_t, std::int64_t, int)>& task) {
  const StrictFloats strict;
  task(0, count, 0);
}

void work_with_helpers(const std::function<void(const CallHelper&)>& work) {
  work([] { return false; });
}

}  // namespace onepass::detail::inline runtime
