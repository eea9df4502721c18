// When tasks run, and how many results exist at once.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

#include "runtime/tasks/census.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Token = Census::Token;

void on_threads(int threads, const std::function<void()>& body) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(body);
}

/// Gives up in the end, so that a hang becomes a failure.
bool reaches(const std::atomic<int>& count, int goal) {
  for (int turn = 0; turn < 60'000 && count < goal; ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return count >= goal;
}

TEST_CASE("independent tasks run at the same time, also after a shared one") {
  std::atomic<int> arrived = 0;
  const Delayed<int> count = delayed([] { return 4; })();
  const auto meet = delayed([&](int goal) { return ++arrived, reaches(arrived, goal); });
  const std::vector all{meet(count), meet(count), meet(count), meet(count)};
  on_threads(4, [&] { CHECK(compute(all) == std::vector(4, true)); });
}

TEST_CASE("few results are alive at once") {
  Census census;
  const auto load = delayed([&] { return census.token(); });
  const auto merge = delayed([&](const Token&, const Token&) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));  // Lets the loads run ahead.
    return census.token();
  });
  std::vector<Delayed<Token>> wanted;
  int peak = 3;

  SUBCASE("in a fold from the left") {
    wanted = {load()};
    for (int i = 0; i < 200; ++i) wanted[0] = merge(wanted[0], load());
  }
  SUBCASE("in a fold from the right") {
    wanted = {load()};
    for (int i = 0; i < 200; ++i) wanted[0] = merge(load(), wanted[0]);
  }
  SUBCASE("in three folds of the same loads") {
    wanted = {load(), load(), load()};
    for (int i = 0; i < 100; ++i) {
      const Delayed<Token> table = load();
      for (Delayed<Token>& fold : wanted) fold = merge(fold, merge(table, table));
    }
    peak = 6;
  }
  SUBCASE("in a fold of neighbours' differences") {
    wanted = {load()};
    Delayed<Token> previous = load();
    for (int i = 0; i < 100; ++i) {
      const Delayed<Token> next = load();
      wanted[0] = merge(wanted[0], merge(std::exchange(previous, next), next));
    }
    peak = 5;
  }
  SUBCASE("in a tree") {
    for (int i = 0; i < 256; ++i) wanted.push_back(load());
    for (std::size_t i = 0; i + 1 < wanted.size(); i += 2) {
      wanted.push_back(merge(wanted[i], wanted[i + 1]));
    }
    wanted = {wanted.back()};
    peak = 10;
  }

  on_threads(1, [&] { static_cast<void>(compute(wanted)); });
  CHECK(census.peak <= peak);
  on_threads(4, [&] { static_cast<void>(compute(wanted)); });
  CHECK(census.peak <= peak + 16);
  CHECK(census.alive == 0);
}

TEST_CASE("after a failure nothing more starts, and all results are freed") {
  Census census;
  int calls = 0;
  const auto step = delayed([&](int i) { return ++calls, i == 2 ? throw i : census.token(); });
  const std::vector all{step(0), step(1), step(2), step(3)};
  on_threads(1, [&] { CHECK_THROWS_AS(static_cast<void>(compute(all)), int); });
  CHECK(calls == 3);
  CHECK(census.alive == 0);
}

TEST_CASE("compute waits for the tasks that are running, and throws the earliest failure") {
  std::atomic<int> thrown = 0;
  const auto fail = delayed([&](int after) {
    reaches(thrown, after);
    ++thrown;
    throw ValueError("no");
  });
  on_threads(2, [&] { CHECK_RAISES(ValueError, "(1): no", compute(fail(1), fail(0))); });
  CHECK(thrown == 2);
}

TEST_CASE("random graphs give what plain calls give, from several threads at once") {
  std::minstd_rand random(1);
  const auto mix = [](const std::vector<unsigned>& inputs, unsigned own) {
    for (const unsigned input : inputs) own = own * 31 + input;
    return own;
  };
  for (int round = 0; round < 20; ++round) {
    std::vector<Delayed<unsigned>> tasks, wanted;
    std::vector<unsigned> values, expected;
    for (unsigned i = 0; i < 200; ++i) {
      std::vector<Delayed<unsigned>> inputs;
      std::vector<unsigned> plain;
      for (auto count = i == 0 ? 0 : random() % 4; count > 0; --count) {
        const auto input = random() % i;
        inputs.push_back(tasks[input]);
        plain.push_back(values[input]);
      }
      tasks.push_back(delayed(mix)(inputs, i));
      values.push_back(mix(plain, i));
      if (random() % 5 != 0) continue;
      wanted.push_back(tasks.back());
      expected.push_back(values.back());
    }
    const auto agrees = delayed([&] { return compute(wanted) == expected; });
    const std::vector nested{agrees(), agrees(), agrees()};
    on_threads(4, [&] { CHECK(compute(nested) == std::vector(3, true)); });
  }
}

TEST_CASE("a forked child runs its tasks on its one thread") {
  const auto thread = delayed([] { return std::this_thread::get_id(); });
  const std::vector all{thread(), thread(), thread()};
  static_cast<void>(compute(all));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A hang becomes a failure.
    _exit(compute(all) == std::vector(3, std::this_thread::get_id()) ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

}  // namespace
}  // namespace onepass::test
