#pragma once

#include <atomic>
#include <mutex>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline runtime {

/// Keeps the fault of the lowest-numbered task. Earlier tasks go on running, so that which fault is
/// reported does not depend on timing.
class FirstFault {
 public:
  [[nodiscard]] bool precedes(std::int64_t task) const {
    return task_.load(std::memory_order_relaxed) < task;
  }

  void note(std::int64_t task, const Fault& fault) {
    if (fault.site == Fault::none) return;
    const std::lock_guard lock(mutex_);
    if (task >= task_) return;
    task_ = task;
    fault_ = fault;
  }

  /// Call only when all tasks have ended.
  [[nodiscard]] const Fault& fault() const { return fault_; }
  [[nodiscard]] std::int64_t task() const { return task_; }

 private:
  std::atomic<std::int64_t> task_ = INT64_MAX;
  std::mutex mutex_;
  Fault fault_;
};

}  // namespace onepass::detail::inline runtime
