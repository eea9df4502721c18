// Calls from inside the application's own parallel code.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <future>
#include <thread>

#include "runtime/support/hand_over.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

constexpr int tasks = 24;

/// All tasks want one pending array, and each its own result, of a size that takes threads.
class Job {
 public:
  void run(int task) {
    const detail::HandOver::Share share(hand_over_);
    const auto part = delayed([&] { return sum(shared_ + task).item(); });
    const std::int64_t total = task % 3 == 0 ? part().compute() : sum(shared_ + task).item();
    right_ += total == size_ * (size_ - 1) + size_ * task ? 1 : 0;
    if (task % 2 == 0) eval(shared_);
  }
  [[nodiscard]] int right() const { return right_; }

 private:
  std::int64_t size_ = default_target() == Target::cpu ? 1'000'000 : 1000;
  Array<std::int64_t> shared_ = arange(size_) * 2;
  std::atomic<int> right_ = 0;
  detail::HandOver hand_over_;
};

TEST_CASE("the application's oneTBB tasks share pending arrays") {
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, 6);
  tbb::task_arena(6).execute([] {
    Job job;
    tbb::parallel_for(0, tasks, [&](int task) { job.run(task); });
    CHECK(job.right() == tasks);
  });
}

TEST_CASE("a task whose group is cancelled still gets whole results") {
  Job job;
  tbb::task_group_context context;
  const auto cancel_and_run = [&](int task) {
    context.cancel_group_execution();
    job.run(task);
  };
  tbb::parallel_for(0, 1, cancel_and_run, context);
  CHECK(job.right() == 1);
}

#ifdef _OPENMP
TEST_CASE("so do its OpenMP threads") {
  Job job;
#pragma omp parallel for num_threads(6) schedule(dynamic)
  for (int task = 0; task < tasks; ++task) job.run(task);
  CHECK(job.right() == tasks);
}
#endif

TEST_CASE("a cap on threads holds for nested work together") {
  const tbb::global_control control(tbb::global_control::max_allowed_parallelism, 8);
  std::atomic<int> running = 0;
  std::atomic<int> most = 0;
  const auto leaf = delayed([&] {
    const int now = ++running;
    for (int seen = most; seen < now && !most.compare_exchange_weak(seen, now);) continue;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    --running;
  });
  const auto branch = delayed([&] { compute(leaf(), leaf(), leaf(), leaf()); });
  set_max_threads(3);
  tbb::task_arena(8).execute([&] { compute(branch(), branch(), branch(), branch()); });
  set_max_threads(0);
  CHECK(most <= 3);
}

TEST_CASE("while one thread is in the middle of an evaluation, others run theirs") {
  if (!fuses()) return;
  const auto warm = [] { return sum(Array{1, 2} * 3).item(); };
  warm();
  // The log is the one place where the library waits for the application.
  std::promise<void> is_inside, may_go_on;
  set_log_callback([&](LogLevel /*level*/, std::string_view /*line*/) {
    is_inside.set_value();
    may_go_on.get_future().wait();
  });
  std::jthread stalled(
      [] { eval(vectorize<int(int)>([](auto x) { return x ^ 0xABC; })(Array{1})); });
  is_inside.get_future().wait();
  CHECK(warm() == 9);
  may_go_on.set_value();
  stalled.join();
  set_log_callback({});
}

}  // namespace
}  // namespace onepass::test
