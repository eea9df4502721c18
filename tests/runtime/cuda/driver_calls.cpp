// What warm work costs the host: calls to the driver, and waits.
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

/// What the last of a few runs does, up to its return.
cuda_sim::Counters when_warm(const std::function<void()>& work) {
  for (int run = 0; run < 6; ++run) work();
  stand_in().reset_counters();
  work();
  return stand_in().counters();
}

TEST_CASE("a warm elementwise call takes four calls to the driver") {
  on_stand_in([] {
    const auto check = [](Target target) {
      const Array<int> x = Array(counting(1000)).to(target);
      Array<int> y;
      CHECK(when_warm([&] { eval(y = x * x + 1); }).driver_calls <= 4);
      CHECK(y.item(3) == 10);
    };
    // Here the context is not current.
    check(Target::cuda);
    Application application;
    check(Target::cuda);
    const Target stream = application.new_stream();
    check(stream);
    const Span<int> own = application.upload(counting(1000), stream);
    CHECK(when_warm([&] { (borrow(own) + 1).copy_to(own); }).driver_calls <= 4);
  });
}

TEST_CASE("so do the 240 sums, and keeping one of them keeps no other") {
  on_stand_in([] {
    Application application;
    for (const Target target : {Target::cuda, application.new_stream()}) {
      std::vector<Array<int>> columns;
      columns.reserve(640);
      for (int column = 0; column < 640; ++column)
        columns.push_back(Array(counting(100, column)).to(target));
      std::vector<Array<int>> sums;
      const cuda_sim::Counters counted = when_warm([&] {
        sums.clear();
        for (auto v = columns.begin(); v != columns.end(); v += 8) {
          const Array<int> requests = v[0] + v[1] + v[2] + v[3];
          const Array<int> responses = v[4] + v[5] + v[6] + v[7];
          sums.insert(sums.end(), {requests, responses, requests + responses});
        }
        eval(sums);
      });
      CHECK(counted.driver_calls <= 4);
      columns.clear();
      sums.resize(1);
      release_pool();
      CHECK(stand_in().counters().live_bytes == 100 * sizeof(int));
      CHECK(sums[0].item(1) == 10);
    }
  });
}

Array<double> relaxed(Array<double> u) {
  u.assign({slice(1, -1)}, 0.5 * (u(slice(0, -2)) + u(slice(2, {}))));
  return u / max(u);
}

TEST_CASE("a compiled function is one graph, in which only the launches with new numbers change") {
  on_stand_in([] {
    const auto steps = compile([](Array<double> u, const Array<double>& source) {
      for (int step = 0; step < 10; ++step) u = relaxed(u);
      return u + source;
    });
    Array<double> u = linspace(0, 1, 100).to(Target::cuda);
    double source = 0;
    const cuda_sim::Counters counted = when_warm([&] { eval(u = steps(u, source += 1)); });
    CHECK(counted.launches == 0);
    CHECK(stand_in().calls("cuGraphLaunch") == 1);
    CHECK(stand_in().calls("cuGraphExecKernelNodeSetParams_v2") >= 1);
    CHECK(counted.driver_calls <= 8);
    CHECK(u.item(-1) == 8);
  });
}

TEST_CASE(
    "iterate launches one graph for many trips, and waits once or twice for all their indices") {
  on_stand_in([] {
    constexpr std::int64_t trips = 1000;
    const Array<double> rows = ones({trips + 1, 3}).to(Target::cuda).copy();
    Array<double> sums;
    const cuda_sim::Counters counted = when_warm([&] {
      const auto add_previous = [](const Array<std::int64_t>& i, Array<double> a) {
        a.assign({i + 1}, a(i + 1) + a(i));
        return a;
      };
      eval(sums = iterate(trips, add_previous, rows));
    });
    CHECK(stand_in().calls("cuGraphLaunch") <= trips / 16);
    CHECK(counted.driver_calls <= trips / 10);
    CHECK(counted.host_waits <= 2);
    CHECK(sums.item(-1, 0) == trips + 1);
  });
}

std::uint64_t waits_to_converge() {
  Array<double> u;
  Array<int> trips;
  const Array<double> start = (arange(20) % 19 == 0).astype<double>().to(Target::cuda).copy();
  const cuda_sim::Counters counted = when_warm([&] {
    std::tie(u, trips) = iterate_while(
        [](const Array<double>& v, const Array<int>& /*n*/) { return min(v) < 0.5; },
        [](const Array<double>& v, const Array<int>& n) { return std::tuple{relaxed(v), n + 1}; },
        start, 0);
    eval(u, trips);
  });
  CHECK(trips.item() == 68);
  return counted.host_waits;
}

TEST_CASE("iterate_while runs without the host") {
  on_stand_in([] { CHECK(waits_to_converge() == 0); });
}

TEST_CASE("without conditional nodes, the host reads the condition") {
  on_stand_in({"ONEPASS_SIM_FAIL=cuGraphConditionalHandleCreate:801"},
              [] { CHECK(waits_to_converge() == 69); });
}

TEST_CASE("sorting and selection stay on the card, and selection waits once") {
  on_stand_in([] {
    const Array<float> x = uniform<float>({3, 5000}, 1).to(Target::cuda).copy();
    const Array<float> flat = x.flatten();
    const Array<int> bins = (flat * 100).astype<int>().copy();
    Table table;
    table.set("x", flat);
    table.set("bin", bins);
    const auto check = [](const std::string& name, std::uint64_t waits,
                          const std::function<void()>& work) {
      CAPTURE(name);
      const cuda_sim::Counters counted = when_warm(work);
      CHECK(counted.host_waits == waits);
      CHECK(counted.bytes_host_to_device == 0);
      CHECK(counted.bytes_device_to_host <= 16);
    };
    check("sort", 0, [&] { eval(sort(x), sort(x, 0)); });
    check("argsort", 0, [&] { eval(argsort(x), argsort(x, 0)); });
    check("sort_by", 0, [&] { eval(table.sort_by({"bin", "x"})); });
    check("flatnonzero", 1, [&] { eval(flatnonzero(x < 0.5F)); });
    check("compress", 1, [&] { eval(compress(flat < 0.5F, flat)); });
    check("bincount", 1, [&] { eval(bincount(bins)); });
    check("with weights", 1, [&] { eval(bincount(bins, flat)); });
  });
}

TEST_CASE("a loop on the application's stream needs no more memory however far ahead it is") {
  on_stand_in([] {
    Application application;
    const auto taken = [] {
      std::size_t free = 0, total = 0;
      CHECK(driver().cuMemGetInfo_v2(&free, &total) == 0);
      return total - free;
    };
    constexpr std::size_t count = 100'000;
    const Array<int> x = Array(counting(count)).to(application.new_stream());
    for (std::int64_t step = 0; step < 16; ++step) eval(x + 1, x(slice(step, {})) + 2);
    CHECK(taken() <= 8 * count * sizeof(int));
  });
}

}  // namespace
}  // namespace onepass::test
