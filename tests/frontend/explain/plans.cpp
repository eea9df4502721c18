// A plan is what `eval` then does, and making it changes nothing.
#include <random>

#include "graphs.hpp"

namespace onepass::test {
namespace {

/// Gives the number of kernels.
template <class... X>
std::int64_t check_against_eval(const X&... work) {
  const Stats before = stats();
  const Plan plan = explain(work...);
  CHECK(to_dot(work...).starts_with("digraph"));
  CHECK(explain(work...).to_string() == plan.to_string());
  CHECK(stats().launches == before.launches);
  CHECK(stats().compilations == before.compilations);
  CHECK(stats().bytes_to_device == before.bytes_to_device);

  const Work done;
  eval(work...);
  INFO(plan);
  CHECK(done.launches() == std::ssize(plan.kernels()));
  CHECK(explain(work...).kernels().empty());
  return done.launches();
}

TEST_CASE("the kernels of a plan are the launches of eval") {
  const auto x = stored({40, 50});
  const auto line = stored({100'000});
  const Array<int> positions{3, -1, 7};
  check_against_eval(x * x + 1);
  check_against_eval(x + 1, line + 1, sum(x, 0));
  check_against_eval(softmax(x, 1));
  CHECK(check_against_eval(sum(line * line)) == 2);
  check_against_eval(cumsum(line) + 1);
  check_against_eval(rolling_max(x, 20) * 2);
  check_against_eval(take(line * 2, positions) + 1);
  check_against_eval(where(positions > 0, take(cumsum(x(0)), positions), 0.0F));
  check_against_eval(std::vector{x + 2, x + 3}, std::tuple{counters(2), x});
  check_against_eval(Options{.fast_math = true}, x * x + 1);
}

TEST_CASE("what is in memory, empty or only a view needs no kernel") {
  const auto x = stored({4, 6});
  CHECK(check_against_eval() == 0);
  CHECK(check_against_eval(x, x.transpose(), x(slice(0, 0)) + 1, Table()) == 0);
  CHECK(mentions(explain(x).to_string(), "no kernels"));
  const auto y = x + 1;
  CHECK(check_against_eval(y, y, y.transpose(), y(1)) == 1);
  CHECK(check_against_eval((x + 2).transpose()) == 1);
}

TEST_CASE("a plan includes the state that eval would store unasked") {
  const auto x = stored({40, 50});
  for (const bool fast_math : {false, true}) {
    const auto held = sum(x, 0);
    const auto y = max(held * 2);
    CHECK(mentions(explain(Options{.fast_math = fast_math}, y).kernels()[0].reason(),
                   "The result of sum is not asked for"));
    check_against_eval(Options{.fast_math = fast_math}, y);
    CHECK(explain(held).kernels().empty());
  }
}

TEST_CASE("explaining the steps of a loop does not change what they launch") {
  const auto launches = [](bool explains) {
    std::vector<std::int64_t> counts;
    auto state = stored({64});
    for (int step = 0; step < 6; ++step) {
      state = state * 0.5F + 1;
      const auto total = sum(state(slice(1, {})));
      const Work work;
      if (explains) check_against_eval(Options{.fast_math = step == 4}, total);
      eval(Options{.fast_math = step == 4}, total);
      counts.push_back(work.launches());
    }
    return counts;
  };
  CHECK(launches(true) == launches(false));
}

TEST_CASE("each target has kernels of its own") {
  const auto here = stored({10}) + 1;
  const auto there = stored({10}).to(Target::interpreter) * 2;
  const Plan plan = explain(here, there);
  CHECK(plan.kernels().front().target() == default_target());
  CHECK(plan.kernels().back().target() == Target::interpreter);
  CHECK(mentions(plan.kernels()[0].reason(), "another target") == fuses());
  CHECK(check_against_eval(here, there) == 2);
}

TEST_CASE("random graphs are explained as they run") {
  std::minstd_rand random(7);
  const Array<int> order{5, 0, 3, 3, 1, 2};
  for (int round = 0; round < 12; ++round) {
    std::vector<Array<float>> held{stored({6, 6}), stored({6, 6})};
    const auto any = [&] { return held[random() % held.size()]; };
    for (int step = 0; step < 8; ++step) {
      const auto a = any();
      const auto b = any();
      const std::array<Array<float>, 6> choices{a + b.transpose(), a - max(b, 1, keepdims),
                                                a * sum(b, 0),     cumsum(a, 1),
                                                take(a, order, 0), a.transpose()};
      held.push_back(choices.at(random() % choices.size()));
      if (random() % 3 == 0) held.erase(held.begin());
    }
    const auto other = any();
    check_against_eval(Options{.fast_math = round % 3 == 0}, held.back(), other);
  }
}

TEST_CASE("a plan holds no array, and outlives its functions") {
  auto x = stored({1000});
  const auto address = [](const Array<float>& array) { return array.span().data(); };
  const float* memory = address(x);
  const auto y =
      vectorize<float(float)>([](auto v) { return v + 1; }, {.name = "next"})(std::move(x));
  const Plan::Kernel kernel = explain(y).kernels()[0];
  eval(y);
  // Only memory that nothing else holds is taken over.
  CHECK(address(y) == memory);
  CHECK(kernel.label() == "next");
  CHECK(mentions(kernel.source(Target::cuda), "__global__"));
}

TEST_CASE("an array that was moved from is refused") {
  auto x = stored({3}) + 1;
  const auto taken = std::move(x);
  CHECK_RAISES(ValueError, "moved from", explain(taken, x));  // NOLINT(bugprone-use-after-move)
  CHECK(taken.item(0) == 2);
}

}  // namespace
}  // namespace onepass::test
