// The application captures onepass's work into a graph of its own.
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

constexpr std::size_t span_length = 5000;

class CapturedGraph {
 public:
  CapturedGraph(Target target, const std::function<void()>& work) : stream_(target.stream()) {
    Handle graph = nullptr;
    REQUIRE(driver().cuStreamBeginCapture_v2(stream_, 0) == 0);
    CHECK_NOTHROW(work());
    REQUIRE(driver().cuStreamEndCapture(stream_, &graph) == 0);
    REQUIRE(driver().cuGraphInstantiateWithFlags(&executable_, graph, 0) == 0);
    REQUIRE(driver().cuGraphDestroy(graph) == 0);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() { driver().cuGraphExecDestroy(executable_); }

  void launch() const { launch_on(stream_); }
  void launch_on(Handle stream) const { REQUIRE(driver().cuGraphLaunch(executable_, stream) == 0); }

 private:
  Handle stream_;
  Handle executable_ = nullptr;
};

/// Checks that three runs of the graph do to a span what three calls do. The work and all that it
/// holds are gone by then, and other arrays have taken what memory they could.
void check_captured(const std::function<std::function<void(Span<int>)>(Target)>& make_work) {
  Application application;
  const Target target = application.new_stream(0);
  const Span<int> direct = application.upload(counting(span_length), target);
  const Span<int> replayed = application.upload(counting(span_length), target);
  std::function<void(Span<int>)> work = make_work(target);
  for (int run = 0; run < 3; ++run) work(direct);
  const CapturedGraph graph(target, [&] { work(replayed); });
  work = nullptr;
  std::vector<Array<int>> others;
  for (int run = 0; run < 3; ++run) {
    eval(others.emplace_back(borrow(direct) * 0 + run));
    graph.launch();
  }
  CHECK((Application::download(replayed) == Application::download(direct)));
  for (int run = 0; run < 3; ++run)
    CHECK((others[run].to_vector() == std::vector(span_length, run)));
  synchronize(target);
}

TEST_CASE("a graph repeats expressions, scans, sorts and kernels") {
  check_captured([](Target target) {
    const auto twice =
        jit([](View<const int> in, View<int> out) { out[grid<1>()] = 2 * in[grid<1>()]; });
    return [twice, weights = Array(counting(span_length, 7, -3)).to(target)](const Span<int>& own) {
      const Array<int> sums = (cumsum(borrow(own) * weights) % 1009).astype<int>();
      twice.over(span_length)(take(sort(sums - max(sums)), borrow(own) % 100) + sums, own);
    };
  });
}

TEST_CASE("a graph repeats compiled functions and loops") {
  check_captured([](Target /*target*/) {
    const auto turn = [](const Array<int>& x) { return (roll(x, 1) + 1) % 10'000; };
    const auto step = compile([turn](Array<int> x) {
      x = iterate(3, turn, x);
      return iterate_while([](const Array<int>& y) { return y(0) % 4 != 0; },
                           [](const Array<int>& y) { return y + 1; }, x);
    });
    return [step, turn](Span<int> own) {
      const Span<int> few(own.data(), {10}, own.target());
      step(borrow(own)).copy_to(own);
      iterate(300, turn, borrow(few)).copy_to(few);
    };
  });
}

TEST_CASE("an error in a run of the graph comes from the next wait, each time") {
  Application application;
  const Target target = application.new_stream();
  const Span<int> at = application.upload({0}, target);
  const Array<int> table = Array<int>{1, 2, 3}.to(target);
  const auto follow = [&] { take(table, borrow(at)).copy_to(at); };
  follow();
  follow();
  const CapturedGraph graph(target, follow);
  for (int round = 0; round < 2; ++round) {
    (borrow(at) * 0 + 2).copy_to(at);
    graph.launch();
    CHECK_NOTHROW(synchronize(target));
    graph.launch();
    CHECK_RAISES(IndexError, "index 3 is outside the extent 3", synchronize(target));
  }
}

TEST_CASE("what a graph cannot repeat is refused by name, and the capture goes on") {
  Application application;
  const Target target = application.new_stream();
  const Span<int> own = application.upload({1, 2, 3}, target);
  const Array<int> elsewhere = (Array<int>{0, 1, 2}.to(Target::cuda) + 1).copy();
  const Array<int> near = Array<int>{1, 2, 3}.to(target);
  const std::vector<int> on_host{1, 2, 3};
  const auto add = [&](const Array<int>& other) { (borrow(own) + other.to(target)).copy_to(own); };
  add(near);
  eval(near * 2);
  eval(flatnonzero(near));
  Array<int> inside;
  const CapturedGraph graph(target, [&] {
    CHECK_RAISES(DeviceError, "planning and compiling new work", eval(near ^ (near << near)));
    CHECK_RAISES(DeviceError, "using memory of another stream", add(elsewhere));
    CHECK_RAISES(DeviceError, "copying from the host", Array(on_host).to(target));
    CHECK_RAISES(DeviceError, "synchronize", synchronize(target));
    CHECK_RAISES(DeviceError, "flatnonzero", flatnonzero(near));
    eval(inside = near * 2);
    CHECK_RAISES(DeviceError, "has values only inside that graph", inside.item(0));
    CHECK(near.item(2) == 3);
    add(inside);
  });
  graph.launch();
  CHECK(Application::download(own) == std::vector{4, 8, 12});
  CHECK_RAISES(DeviceError, "has values only inside that graph", add(inside));
}

TEST_CASE("work beside a capture neither joins nor ends it") {
  Application application;
  const Target target = application.new_stream(0);
  const Target other = application.new_stream();
  const Span<int> own = application.upload({1, 2, 3}, target);
  const Array<int> on_default = (Array<int>{0, 1, 2}.to(Target::cuda) + 1).copy();
  const auto step = [&] { (borrow(own) + 1).copy_to(own); };
  const auto twice = vectorize<int(int)>([](auto x) { return 2 * x; }, other);
  step();
  const CapturedGraph graph(target, [&] {
    CHECK_RAISES(DeviceError, "is being captured", on_default.item(0));
    CHECK_RAISES(DeviceError, "is being captured", eval(twice(borrow(own))));
    CHECK((twice(Array(counting(100'000))).to_vector() == counting(100'000, 0, 2)));
    synchronize(other);
    step();
  });
  graph.launch();
  CHECK(Application::download(own) == std::vector{3, 4, 5});
}

TEST_CASE("a graph may run on another stream than its inputs were computed on") {
  Application application;
  const Target target = application.new_stream();
  const Target other = application.new_stream();
  const Span<int> own = application.upload({0, 0, 0}, target);
  Array<int> input = Array<int>{1, 2, 3}.to(target);
  const auto step = [&] { (input + 1).copy_to(own); };
  step();
  synchronize(target);
  eval(input = input * 10);
  const CapturedGraph graph(target, step);
  graph.launch_on(other.stream());
  CHECK(Application::download(Span<int>(own.data(), {3}, other)) == std::vector{11, 21, 31});
}

TEST_CASE("a graph reuses its temporaries, and its memory is freed with it") {
  on_stand_in([] {
    Application application;
    const Target target = application.new_stream();
    const Span<int> own = application.upload(counting(span_length), target);
    const auto steps = [&] {
      for (int step = 0; step < 10; ++step) roll(borrow(own), 1).copy().copy_to(own);
    };
    steps();
    release_pool();
    const std::uint64_t before = stand_in().counters().live_bytes;
    {
      const CapturedGraph graph(target, steps);
      graph.launch();
      release_pool();
      CHECK(stand_in().counters().live_bytes > before);
      CHECK(stand_in().counters().live_bytes <= before + 3 * span_length * sizeof(int));
    }
    release_pool();
    CHECK(stand_in().counters().live_bytes == before);
    CHECK(Application::download(own)[20] == 0);
  });
}

}  // namespace
}  // namespace onepass::test
