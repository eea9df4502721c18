// Runs a graph of tasks. No thread ever blocks here: one that finds nothing to start goes back to
// the pool, where it can help with the kernels of the tasks that are running.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <mutex>
#include <onepass/error.hpp>
#include <queue>
#include <utility>

#include "runtime/device/late_errors.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/threads.hpp"
#include "runtime/tasks/failure.hpp"
#include "runtime/tasks/graph.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Runs the task and waits for its kernels. A GPU reports a fault to the thread that launched,
/// which might otherwise be running another task by then.
std::shared_ptr<void> run_and_await_faults(const Task& task, const TaskResult* inputs) {
  struct OwnErrors {
    LateErrors earlier = std::exchange(LateErrors::of_this_thread(), {});
    ~OwnErrors() { LateErrors::of_this_thread() = std::move(earlier); }
  } const own_errors;
  const Timed timed(Activity::user, "task", task.name());
  std::shared_ptr<void> result = task.run(inputs);
  LateErrors::of_this_thread().wait_and_throw();
  return result;
}

class TaskScheduler {
 public:
  explicit TaskScheduler(std::span<const TaskUse> wanted)
      : graph_(in_low_memory_order(list_tasks(wanted, "compute"))), states_(graph_.steps.size()) {
    // The caller takes its results when all tasks are done, so it competes only with itself.
    for (const std::size_t step : graph_.wanted) ++states_[step].uses_left;
    refuse_shared_moves(wanted, graph_.wanted);

    for (std::size_t step = 0; step < states_.size(); ++step) {
      states_[step].missing_inputs = graph_.steps[step].inputs.size();
      states_[step].uses_left += graph_.steps[step].users.size();
      if (graph_.steps[step].inputs.empty()) ready_.push(step);
    }
    for (const auto& step : graph_.steps) refuse_shared_moves(step.task->inputs(), step.inputs);
    most_results_ = peak_on_one_thread() + 2 * (threads_ - 1);
  }

  std::vector<TaskResult> results() {
    if (threads_ == 1) {
      work([] { return false; });
    } else {
      work_with_helpers([this](const CallHelper& call_helper) { work(call_helper); });
    }
    if (error_) rethrow_from(*graph_.steps[failed_step_].task, error_);

    std::vector<TaskResult> results;
    results.reserve(graph_.wanted.size());
    for (const std::size_t step : graph_.wanted) {
      results.push_back({states_[step].result, --states_[step].uses_left == 0});
    }
    return results;
  }

 private:
  struct State {
    std::shared_ptr<void> result;
    std::size_t missing_inputs = 0;
    /// The uses by tasks that have not finished, and by the caller.
    std::size_t uses_left = 0;
    bool is_finished = false;
  };

  void refuse_shared_moves(std::span<const TaskUse> uses,
                           std::span<const std::size_t> steps) const {
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (!uses[i].consumes || states_[steps[i]].uses_left == 1) continue;
      throw ValueError(fmt::format(
          "compute: the result of {} cannot be copied, but it has {} uses and one takes it away; "
          "take it by const reference, or return a std::shared_ptr",
          describe(*uses[i].task), states_[steps[i]].uses_left));
    }
  }

  [[nodiscard]] std::size_t peak_on_one_thread() const {
    std::vector<std::size_t> uses(states_.size());
    std::size_t alive = 0, peak = 0;
    for (const auto& step : graph_.steps) {
      peak = std::max(peak, ++alive);
      for (const std::size_t input : step.inputs) {
        if (++uses[input] == states_[input].uses_left) --alive;
      }
    }
    return peak;
  }

  /// Threads may run only so far ahead, or quick readers would fill the memory while a slow user
  /// of their results is at work. The earliest task can always start, so this never stalls.
  [[nodiscard]] bool can_start() const {
    return !error_ && !ready_.empty() &&
           (results_alive_ < most_results_ || ready_.top() == first_unfinished_);
  }

  void work(const CallHelper& call_helper) {
    std::vector<TaskResult> inputs;
    std::unique_lock lock(mutex_);
    while (can_start()) {
      const std::size_t step = ready_.top();
      ready_.pop();
      ++results_alive_;
      for (const std::size_t input : graph_.steps[step].inputs) {
        inputs.push_back({states_[input].result, states_[input].uses_left == 1});
      }
      const bool wants_helper = workers_ < threads_ && can_start();
      workers_ += wants_helper;
      lock.unlock();

      if (wants_helper && !call_helper()) {
        const std::lock_guard again(mutex_);
        --workers_;
      }
      std::shared_ptr<void> result;
      std::exception_ptr error;
      try {
        const Timed within(frame_);
        result = run_and_await_faults(*graph_.steps[step].task, inputs.data());
      } catch (...) {
        error = std::current_exception();
      }

      lock.lock();
      if (!error) {
        finish(step, std::move(result));
      } else if (step < failed_step_) {
        failed_step_ = step;
        error_ = error;
      }
      // `inputs` may hold the last references to some results. Their destructors are the user's
      // code, so they run without the lock.
      lock.unlock();
      inputs.clear();
      lock.lock();
    }
    --workers_;
  }

  void finish(std::size_t step, std::shared_ptr<void> result) {
    if (!result) --results_alive_;
    states_[step].result = std::move(result);
    states_[step].is_finished = true;
    while (first_unfinished_ < states_.size() && states_[first_unfinished_].is_finished) {
      ++first_unfinished_;
    }
    for (const std::size_t input : graph_.steps[step].inputs) {
      if (--states_[input].uses_left > 0 || !states_[input].result) continue;
      states_[input].result.reset();
      --results_alive_;
    }
    for (const std::size_t user : graph_.steps[step].users) {
      if (--states_[user].missing_inputs == 0) ready_.push(user);
    }
  }

  const Timed timed_{Activity::other, "compute"};
  const std::shared_ptr<Frame> frame_ = current_frame();
  const TaskGraph graph_;
  const std::size_t threads_ = threads_for(std::numeric_limits<double>::infinity());
  std::size_t most_results_ = 0;

  std::mutex mutex_;
  std::vector<State> states_;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready_;
  std::size_t first_unfinished_ = 0;
  /// Includes the results that are being computed.
  std::size_t results_alive_ = 0;
  std::size_t workers_ = 1;
  /// Of the tasks that have failed, the earliest.
  std::size_t failed_step_ = std::numeric_limits<std::size_t>::max();
  std::exception_ptr error_;
};

}  // namespace

std::vector<TaskResult> run_tasks(std::span<const TaskUse> wanted) {
  return TaskScheduler(wanted).results();
}

}  // namespace onepass::detail::inline runtime
