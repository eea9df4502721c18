// The library is a guest in its process.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

/// Each step is a kernel of its own.
Array<int> add_constant(const Array<int>& values, int step) {
  return vectorize<int(int)>([&](auto x) { return x + step; })(values);
}

void in_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

TEST_CASE("compiling leaves signal handlers and the stack limit as they were") {
  struct sigaction ours{};
  ours.sa_sigaction = [](int, siginfo_t*, void*) {};
  ours.sa_flags = SA_SIGINFO;
  std::map<int, struct sigaction> earlier{{SIGINT, {}}, {SIGTERM, {}}, {SIGXFSZ, {}}};
  for (auto& [number, action] : earlier) sigaction(number, &ours, &action);
  rlimit before{};
  getrlimit(RLIMIT_STACK, &before);

  const Work work;
  in_threads(3, [](int i) { eval(add_constant({1}, 7000 + i)); });
  CHECK(work.compilations() == 3);

  for (auto& [number, action] : earlier) {
    struct sigaction found{};
    sigaction(number, &action, &found);
    CHECK((found.sa_sigaction == ours.sa_sigaction));
    CHECK((found.sa_flags & SA_SIGINFO) != 0);
  }
  rlimit after{};
  getrlimit(RLIMIT_STACK, &after);
  CHECK(after.rlim_cur == before.rlim_cur);
}

TEST_CASE("a thread without a context has none afterwards") {
  in_threads(1, [](int) {
    CHECK((Array<int>{1} + 1).item() == 2);
    CHECK(current_context() == nullptr);
  });
}

TEST_CASE("the context of another device stays current, after errors too") {
  on_stand_in([] {
    const Application application(1);
    Handle context = current_context();
    CHECK((Array<int>{1}.to(Target::cuda) + 1).item() == 2);
    CHECK(current_context() == context);
    stand_in().fail_call("cuLaunchKernel", 1);
    CHECK_THROWS_AS(eval(Array<int>{1}.to(Target::cuda) + 1), DeviceError);
    CHECK(current_context() == context);
  });
}

TEST_CASE("warm work on a stream runs once, whichever context has become current") {
  on_stand_in([] {
    stand_in().set_quiet(true);
    Application application;
    const Span<int> own = application.upload({0}, application.new_stream());
    const auto step = [&] { (borrow(own) + 1).copy_to(own); };
    for (int round = 0; round < 2; ++round) {
      for (int run = 0; run < 2; ++run) step();
      const Application other(1);
      Handle context = current_context();
      stand_in().reset_counters();
      step();
      CHECK(current_context() == context);
      step();
      CHECK(stand_in().counters().launches == 2);
      // Only the first step is refused a call.
      CHECK(stand_in().calls("cuStreamGetCaptureInfo_v2") == 3);
    }
    CHECK(Application::download(own) == std::vector{8});
  });
}

TEST_CASE("threads share arrays and kernels, each on its own stream") {
  constexpr int threads = 8;
  Application application;
  std::vector<Target> targets{Target::cuda, Target::cuda};
  while (targets.size() < threads) targets.push_back(application.new_stream());
  const Array<int> shared = Array(counting(100'000)) * 2;
  eval(shared);
  const Work work;
  in_threads(threads, [&](int i) {
    Array<int> own = shared.to(targets[i]);
    for (int step = 0; step < 3; ++step) {
      own = add_constant(shared.to(targets[i]), 7100) - shared.to(targets[i]) + own;
      eval(own);
    }
    CHECK(own.to_vector() == counting(100'000, 3 * 7100, 2));
  });
  CHECK(work.compilations() < threads);
}

TEST_CASE("threads that free and reuse memory at once lose no block, and share none") {
  on_stand_in([] {
    Application application;
    const std::array targets{Target::cuda, application.new_stream()};
    in_threads(6, [&](int i) {
      std::vector<Array<int>> kept(20, Array<int>{i}.to(targets[i % 2]));
      for (int step = 0; step < 100; ++step) {
        std::vector<Array<int>> next;
        next.reserve(kept.size());
        for (const Array<int>& each : kept) eval(next.emplace_back(each + 1));
        kept = next;
        if (step % 40 == i) release_pool();
      }
      for (const Array<int>& each : kept) CHECK(each.item() == i + 100);
    });
    release_pool();
    CHECK(stand_in().counters().live_allocations == 0);
  });
}

TEST_CASE("a forked child is refused the GPU, and can drop its arrays") {
  on_stand_in([] {
    Array<int> inherited = Array<int>{1, 2}.to(Target::cuda) + 1;
    eval(inherited);
    stand_in().reset_counters();
    const pid_t child = fork();
    if (child == 0) {
      bool is_refused = false;
      try {
        static_cast<void>(inherited.item(0));
      } catch (const DeviceError& error) {
        is_refused = std::string_view(error.what()).find("forked child") != std::string_view::npos;
      }
      inherited = Array<int>{4} + 1;
      synchronize();
      const bool called_driver = stand_in().calls("cuCtxPushCurrent_v2") > 0;
      _exit(is_refused && inherited.item() == 5 && !called_driver ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(holds(inherited, {2, 3}));
  });
}

TEST_CASE("an array that outlives main does not call the driver") {
  on_stand_in([] {
    // Exit handlers and static destructors run in reverse order.
    static cuda_sim::Control& control = stand_in();
    std::atexit([] {
      if (control.calls("cuMemFreeAsync") > 0) _exit(1);
    });
    static Array<int> lasting;
    lasting = Array<int>{1}.to(Target::cuda);
    CHECK(control.counters().live_allocations == 1);
  });
}

}  // namespace
}  // namespace onepass::test
