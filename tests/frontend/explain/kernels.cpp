// What a plan says about each kernel.
#include <ranges>
#include <set>

#include "graphs.hpp"

namespace onepass::test {
namespace {

using Operations = std::vector<Plan::Kernel::Operation>;
using Texts = std::vector<std::string>;

Plan::Kernel last_kernel(const Array<>& array) { return explain(array).kernels().back(); }

Texts hints_for(const Array<>& array) {
  Texts all;
  for (const Plan::Kernel& kernel : explain(array).kernels()) {
    for (const std::string& hint : kernel.hints()) all.push_back(hint);
  }
  return all;
}

template <class... X>
std::string reasons_for(const X&... work) {
  std::string all;
  for (const Plan::Kernel& kernel : explain(work...).kernels()) all += kernel.reason() + '\n';
  return all;
}

TEST_CASE("a kernel names what it fuses") {
  const auto x = stored({100});
  const auto d = x - 1;
  if (fuses()) {
    CHECK(last_kernel(x * x + x * 2).operations() == Operations{{"mul", 2}, {"add", 1}});
    CHECK(last_kernel(x * x + 1).label() == "mul, add");
    CHECK(last_kernel(sum(d * d)).label() == "sum of sub, mul");
    CHECK(last_kernel(softmax(stored({40, 50}), 1)).label() == "max, sub, exp, sum, div");
    CHECK(last_kernel(take(x, Array<int>{1, 2})).label().ends_with("take"));
  }
  CHECK(last_kernel(cumsum(x)).label() == "cumsum");
  CHECK(last_kernel(sum(stored({100'000}))).label() == (fuses() ? "sum (merge)" : "sum"));
  CHECK(last_kernel(uniform<float>({5}, 1)).label() == "uniform");

  const auto both = vectorize<std::tuple<float, float>(float)>(
      [](auto v) { return std::tuple{v + 1, v - 1}; }, {.name = "both"});
  CHECK(explain(both(x)).kernels()[0].operations() == Operations{{"both", 1}});
}

TEST_CASE("functions that differ only in name share their code, but not their label") {
  const auto x = stored({100});
  const auto named = [&](const std::string& name) {
    return vectorize<float(float)>([](auto v) { return v * v - 3; }, {.name = name})(x);
  };
  eval(named("first"));
  const Work work;
  eval(named("second"));
  CHECK(work.compilations() == 0);
  CHECK(mentions(explain(named("first") + named("second")).to_string(), "second"));

  std::string long_name;
  for (int i = 0; i < 40; ++i) long_name += "é";
  CHECK(last_kernel(named(long_name)).label() == long_name.substr(0, 46) + "...");
}

TEST_CASE("the sums of a table are stages of one body") {
  if (!fuses()) return;
  const Plan plan = explain(counters(80));
  REQUIRE(plan.kernels().size() == 1);
  const Plan::Kernel& kernel = plan.kernels()[0];
  CHECK(kernel.operations() == Operations{{"add", 80L * 13}});
  CHECK(kernel.stages() == 80);
  CHECK(kernel.bodies() == 1);
  CHECK(kernel.bytes_read() == 640 * 800);
  CHECK(kernel.bytes_written() == 240 * 800);
  CHECK(mentions(plan.to_string(), R"(512 kB from 640 arrays: "g)"));
  CHECK((std::ostringstream() << plan).str() == plan.to_string());
}

TEST_CASE("each element that is read counts once") {
  const auto x = stored({30, 40});
  const auto line = x.flatten();
  const auto elements = [](const Array<>& array) { return last_kernel(array).bytes_read() / 4; };
  CHECK(elements(x * x) == 1200);
  CHECK(elements(-x(slice(2, 5), slice({}, {}, -2))) == 3 * 20);
  CHECK(elements(-broadcast_to(x(0), {1000, 40})) == 40);
  CHECK(elements(x + x(3)) == 1200);
  CHECK(elements(line(slice(1, {})) - line(slice(0, -1))) == 1200);
  CHECK(elements(x(slice(), 0) + x(slice(), 7)) == 60);
  CHECK(elements(sum(sliding_window(line, 10), 1)) == 1200);
  CHECK(elements(sum(sliding_window(x(slice(), slice(0, 20, 2)), 4), -1)) == 300);
  CHECK(elements(-x.transpose().flatten()) == 1200);
  CHECK(elements(-x.transpose().flatten()(slice(5, 50))) == 45);
  CHECK(last_kernel(sum(x, 0)).bytes_written() == 160);
  if (!fuses()) return;

  CHECK(elements(stencil(x)) == 1200 - 4);
  CHECK(elements(stencil(x * 2)) == 1200 - 4);
  const auto few = take(line, Array<int>{1, 2, 3});
  CHECK(elements(few) == 3 + 3);
  CHECK(mentions(explain(few).to_string(), "at most 24 B"));
  const std::vector<Plan::Kernel> halves = explain(sum(stored({100'000}))).kernels();
  CHECK(halves[0].bytes_read() == 400'000);
  CHECK(halves[1].bytes_read() == halves[0].bytes_written());
  CHECK(halves[1].bytes_written() == 4);
}

TEST_CASE("two slices of one array read the elements that they name") {
  const auto numbers = arange<int>(120).reshape({10, 12}).copy();
  for (int i = 0; i < 54; ++i) {
    const int step = 1 + i % 3;
    const auto a = numbers(slice(i % 2, 6 + i % 2, 2), slice(0, 4 * step, step));
    const auto b =
        numbers(slice(i / 9, i / 9 + 4), slice(11, 11 - 3 * (1 + i / 3 % 3), -1 - i / 3 % 3))
            .transpose();
    std::set<int> named;
    for (const int number : a.to_vector()) named.insert(number);
    for (const int number : b.to_vector()) named.insert(number);
    CHECK(last_kernel(a + b).bytes_read() == 4 * std::ssize(named));
  }
}

TEST_CASE("a kernel says why fusion stopped") {
  const auto x = stored({40, 50});
  CHECK(reasons_for(x + 1) == "It gives what was asked for.\n");
  CHECK(mentions(reasons_for(cumsum(x, 1) + 1),
                 "The result of cumsum goes through memory to kernel 1. A scan"));
  if (!fuses()) {
    CHECK(mentions(reasons_for(x * x + 1), "The interpreter does not fuse"));
    return;
  }
  const auto line = stored({200'000});
  CHECK(mentions(reasons_for(sum(line)), "Kernel 1 merges"));
  CHECK(mentions(reasons_for(line - max(line)), "whole row or array"));
  CHECK(mentions(reasons_for(softmax(line.reshape({400, 500}), 0)), "columns are too long"));
  CHECK(mentions(reasons_for(x + 1, line + 1), "one shape"));
  CHECK(mentions(reasons_for(x(0) + 1, sum(x, 0)), "Elementwise results share"));
  CHECK(mentions(reasons_for(x - max(x, 1, keepdims) - max(x, 0)), "same rows"));
  CHECK(mentions(reasons_for(take(exp(x(0)), arange<int>(50))), "take may pick"));
  CHECK(mentions(reasons_for(exp(sin(line(slice(0, 1000)))) + line.reshape({200, 1000})),
                 "computing them again"));
  auto long_sum = x;
  for (int i = 0; i < 20; ++i) long_sum = long_sum + i;
  CHECK(mentions(reasons_for(stencil(long_sum)), "too much code"));
  CHECK(mentions(reasons_for(softmax(softmax(x, 1), 1)), "at most three reductions"));

  Table table;
  table.set("price", line + 1);
  CHECK(mentions(reasons_for(table, table["price"](slice(1, {})) * 2),
                 R"(Column "price" goes through memory to kernel 1. It is stored anyway)"));
}

TEST_CASE("explain and eval take a range that makes its items as it goes") {
  const auto x = stored({100});
  Table table;
  table.set("sum", x + 1.0F);
  table.set("product", x * 2.0F);
  const Texts names = table.names();
  const auto columns = std::views::transform(names, [&](const auto& name) { return table[name]; });
  const auto tables =
      std::views::transform(names, [&](const auto& name) { return table.select({name}); });
  CHECK(explain(columns).kernels().size() == explain(table).kernels().size());
  CHECK(explain(tables).to_string() == explain(table).to_string());
  eval(columns);
  CHECK(explain(table).kernels().empty());
}

TEST_CASE("a literal that makes float arithmetic double is pointed out") {
  const auto x = stored({100});
  CHECK(hints_for(x * 0.5) ==
        Texts{"The double 0.5 in mul turns float32 arithmetic into float64; write 0.5f."});
  CHECK(hints_for(pow(x, 2)) ==
        Texts{"The integer 2 in pow turns float32 arithmetic into float64; write 2.0f."});
  CHECK(hints_for(Array<>(x) * 2).size() == 1);
  CHECK(hints_for(where(x > 0, 1.0, -1.0) * x).size() == 2);
  CHECK(hints_for(x < 0.1).size() == 1);
  CHECK(hints_for(sum((x * 0.5 + 3.0) * 2)).size() == 2);

  const auto curve =
      vectorize<float(float)>([](auto v) { return 0.5 * v + 1.0 + 2; }, {.name = "curve"});
  const Texts inside = hints_for(curve(x));
  REQUIRE(!inside.empty());
  CHECK(inside[0] == "The double 0.5 in curve turns float32 arithmetic into float64; write 0.5f.");
  CHECK(inside.size() == 2);
  CHECK(mentions(explain(curve(x)).to_string(), "hint    The double 0.5"));

  const auto step = vectorize<float(float)>(
      [](auto v) { return v * where(v > 0, 1.0, where(v < 0, -1.0, 0)); }, {.name = "step"});
  const Texts chosen = hints_for(step(x));
  REQUIRE(chosen.size() == 2);
  CHECK(chosen[0] == "The double 1.0 in step turns float32 arithmetic into float64; write 1.0f.");
}

TEST_CASE("double arithmetic that is meant gets no hint") {
  const auto x = stored({100});
  const auto doubles = stored<double>({100});
  CHECK(hints_for(x * 0.5F + 2).empty());
  CHECK(hints_for(doubles * 0.5).empty());
  CHECK(hints_for(x * 0.5 + doubles).empty());
  CHECK(hints_for(cast<double>(x) * 0.5).empty());
  CHECK(hints_for(stored<int>({100}) * 0.5).empty());
  CHECK(hints_for(where(x > 0, 1.0, -1.0) * 0.5).empty());
  CHECK(hints_for(vectorize<float(float)>([](auto v) { return where(v > 0, 1.0, 0.0) * 0.5; })(x))
            .empty());
  CHECK(hints_for(x * 1e300).empty());
  CHECK(hints_for(sum(x) + mean(x) + var(x) + tgamma(x) + normal<float>({100}, 1)).empty());
  CHECK(hints_for(vectorize<double(double)>([](auto v) { return 0.5 * v; })(x)).empty());
  CHECK(
      hints_for(vectorize<float(float)>([](auto v) { return cast<double>(v) * 0.5; })(x)).empty());
  CHECK(hints_for(vectorize<float(float)>([](auto v) { return mod(v, 2) * 0.5F; })(x)).empty());
}

TEST_CASE("a kernel gives its code, also for a target that it is not on") {
  const Work work;
  const Plan::Kernel kernel = last_kernel(Array(std::vector<float>(100, 1)) * 2);
  CHECK(mentions(kernel.ir(), "float32 = multiply"));
  CHECK(mentions(kernel.source(Target::interpreter), "multiply"));
  CHECK(mentions(kernel.source(Target::cuda), "__global__"));
  if (available(Target::cpu)) {
    CHECK(mentions(kernel.source(Target::cpu), "fmul"));
    CHECK(mentions(kernel.assembly(Target::cpu), "body_0:"));
  }
  if (default_target() == Target::cuda) CHECK(mentions(kernel.assembly(Target::cuda), ".entry"));
  CHECK(work.compilations() == 0);
}

TEST_CASE("the source for another target is what that target would run") {
  const auto work = [](Target target) {
    const auto x = Array(std::vector<float>(40'000, 1)).to(target);
    return std::vector<Array<>>{sum(x), sum(x.reshape({100, 400}), 1), cumsum(x), x + 1};
  };
  const std::vector<Array<>> own = work(default_target());
  const std::vector<Array<>> plain = work(Target::interpreter);
  for (std::size_t i = 0; i < own.size(); ++i) {
    Texts sources;
    for (const Plan::Kernel& kernel : explain(own[i]).kernels()) {
      sources.push_back(kernel.source(default_target()));
      CHECK(kernel.source(Target::interpreter) == last_kernel(plain[i]).ir());
    }
    CHECK(last_kernel(plain[i]).source(default_target()) ==
          fmt::format("{}", fmt::join(sources, "\f\n")));
  }
}

TEST_CASE("the steps of a loop are printed once") {
  auto x = stored({100});
  for (int step = 0; step < 50; ++step) x = cumsum(x);
  const std::string text = explain(x).to_string();
  CHECK(text.starts_with("50 kernels, reading 20 kB and writing 20 kB\n"));
  CHECK(mentions(text, "kernels 1 to 48 do the same as kernel 0, 48 more times"));
}

}  // namespace
}  // namespace onepass::test
