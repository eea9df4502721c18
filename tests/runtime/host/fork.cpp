#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// A child cannot use its parent's GPU.
Target host_target() {
  return available(Target::cpu) && fuses() ? Target::cpu : Target::interpreter;
}

bool holds_in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A hang becomes a failure.
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("a child that is forked while other threads compile and run does both itself") {
  if (is_sanitized()) return;  // The sanitizer's own allocator would be left locked.
  const Target target = host_target();
  const Array<int> x = Array(std::vector(100'000, 1)).to(target)(slice(0, 100));
  eval(x);
  const auto increment = jit([](View<int> a) { a[grid<1>()] += 1; }, target);
  const auto compiles = [&](int constant) {
    return vectorize<int(int)>([=](auto a) { return a + constant; })(x).item(0) == 1 + constant;
  };
  const auto runs = [&] {
    Array<int> y = x * 2;
    increment.over(100)(y);
    std::vector<int> pooled(70'000);
    return y.item(-1) == 3 && Array(pooled).size() == 70'000;
  };
  const Profile profile;
  std::atomic<int> being_compiled = 1000;
  std::atomic<int> failures = 0;
  {
    const std::jthread compiler([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) failures += compiles(++being_compiled) ? 0 : 1;
    });
    const std::jthread runner([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) failures += runs() ? 0 : 1;
    });
    for (int round = 0; round < 40; ++round)
      REQUIRE(holds_in_child([&] { return compiles(being_compiled) && runs(); }));
  }
  CHECK(failures == 0);
}

TEST_CASE("a child is told of an array that another thread was computing, and does not wait") {
  if (host_target() != Target::cpu) return;
  const auto shifted = vectorize<int(int)>([](auto a) { return a << 11 ^ 0x777; });
  Array<int> pending = shifted(Array{0}.to(Target::cpu));
  std::promise<void> is_computing, has_forked;
  bool is_first = true;
  set_log_callback([&](LogLevel /*level*/, std::string_view /*line*/) {
    if (!std::exchange(is_first, false)) return;
    is_computing.set_value();
    has_forked.get_future().wait();
  });
  std::jthread other([&] { eval(pending); });
  is_computing.get_future().wait();
  std::array<int, 1> memory{};
  const std::array<std::function<void()>, 3> uses{[&] { eval(pending); },
                                                  [&] { eval(std::move(pending) * 10); },
                                                  [&] { std::move(pending).copy_to(memory); }};
  for (const auto& use : uses) {
    CHECK(holds_in_child([&] {
      try {
        use();
        return false;
      } catch (const ValueError&) {
        return shifted(Array{0}.to(Target::cpu)).item() == 0x777;
      }
    }));
  }
  has_forked.set_value();
  other.join();
  set_log_callback({});
  CHECK(pending.item() == 0x777);
}

}  // namespace
}  // namespace onepass::test
