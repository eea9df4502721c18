#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "support/test.hpp"

namespace onepass::test {
namespace {

constexpr int thread_count = 8;

/// Starts the threads together, and gives how many of them succeeded.
int count_successes(const std::function<bool(int)>& task) {
  std::atomic<int> successes = 0;
  std::latch start(thread_count);
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int number = 0; number < thread_count; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      successes += task(number);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return successes;
}

TEST_CASE("threads that make the same first call compile it once") {
  const auto f =
      vectorize<std::int64_t(std::int64_t, int)>([](auto x, auto t) { return x + t + 41; });
  const Array x(arange(100'000).to_vector());
  const Work work;
  CHECK(count_successes([&](int t) { return f(x, t).item(-1) == 100'040 + t; }) == thread_count);
  CHECK(work.compilations() == 1);
}

TEST_CASE("threads that read one pending array evaluate it once") {
  const Array pending = Array(std::vector(large_length, 2)) * 3;
  const Work work;
  CHECK(count_successes([&](int t) { return pending.item(t) == 6; }) == thread_count);
  CHECK(work.launches() == 1);
}

TEST_CASE("threads extend and evaluate one pending graph in any order") {
  for (int round = 0; round < 100; ++round) {
    const Array base = Array(std::vector(999, round)) + 1;
    const Array left = base * 2;
    const Array right = base * 3;
    CHECK(count_successes([&](int t) {
            if (t % 4 == 0) eval(left, right);
            if (t % 4 == 1) eval(right, base, left);
            return (left + right + t).to_vector() == std::vector(999, 5 * (round + 1) + t);
          }) == thread_count);
  }
}

/// Only the owners' counts order the two, which is for the thread sanitizer to check.
template <class T>
void write_once_dropped(T shared, const std::function<void(const T&)>& read,
                        const std::function<void()>& write) {
  std::atomic<bool> is_dropped = false;
  const std::jthread reader([&] {
    read(T(std::move(shared)));
    is_dropped.store(true, std::memory_order_relaxed);
  });
  while (!is_dropped.load(std::memory_order_relaxed)) std::this_thread::yield();
  write();
}

TEST_CASE("what another thread has read and dropped may be changed in place") {
  Array<int> x(std::vector(100, 1));
  const auto stored_view = [&] {
    Array<int> view = x(slice(0, 50));
    eval(view);
    return view;
  };
  int seen = 0;
  const auto read = [&](const Array<int>& array) { seen = array.item(0); };
  SUBCASE("by assign") {
    write_once_dropped<Array<int>>(stored_view(), read, [&] { x.assign({0}, 2); });
  }
  SUBCASE("by an update") {
    write_once_dropped<Array<int>>(stored_view(), read, [&] { eval(x += 1); });
  }
  SUBCASE("in a table") {
    Table table;
    table.set("x", x);
    x = x + 1;
    write_once_dropped<Table>(
        table, [&](const Table& copy) { read(copy["x"].as<int>()); }, [&] { table.set("x", x); });
    x = table["x"].as<int>();
  }
  CHECK(seen == 1);
  CHECK(x.item(0) == 2);
}

TEST_CASE("each thread traces its own function") {
  const int successes = count_successes([](int t) {
    const auto f = vectorize<int(int)>([&](auto x) {
      for (int step = 0; step < 50; ++step) {
        x += t;
        std::this_thread::yield();
      }
      return x;
    });
    return f(1).item() == 1 + 50 * t;
  });
  CHECK(successes == thread_count);
}

TEST_CASE("a forked child computes and compiles after its parent has used threads" *
          doctest::skip(default_target().device(0) == Target::cuda)) {
  const Array x(std::vector(large_length, 4.0));
  REQUIRE(sqrt(x).item(-1) == 2);
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // A hang becomes a failure.
      _exit(sqrt(x).item(-1) == 2 && (x / sqrt(x) - 7).item(-1) == -5 ? 0 : 1);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
  }
}

}  // namespace
}  // namespace onepass::test
