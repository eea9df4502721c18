// onepass_gpu_bench [elements [rows [runs]]]
//
// The workloads that memory bounds, on device 0, checked against plain loops and timed beside a
// device copy.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <onepass/onepass.hpp>

#include "bench/workloads/formulas.hpp"
#include "bench/gpu/card.hpp"
#include "bench/harness/inputs.hpp"
#include "bench/workloads/router.hpp"

namespace onepass::bench {
namespace {

struct Sizes {
  std::int64_t elements = 64'000'000;
  std::int64_t rows = 400'000;
  std::int64_t runs = 21;
};

struct Workload {
  const char* name;
  /// Inputs plus results.
  std::int64_t bytes;
  std::function<void()> run;
  bool is_right;
};

Sizes parse(std::span<char*> arguments) {
  Sizes sizes;
  const std::array fields{&sizes.elements, &sizes.rows, &sizes.runs};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const char* text = arguments[i];
    std::int64_t value = 0;
    const char* end = text + std::strlen(text);
    if (i >= fields.size() || std::from_chars(text, end, value).ptr != end || value <= 0)
      throw std::invalid_argument("usage: onepass_gpu_bench [elements [rows [runs]]]");
    *fields[i] = value;
  }
  return sizes;
}

Workload multiply(std::int64_t elements) {
  const Array<float> a = random_array<float>(1, elements, 1).to(Target::cuda);
  const Array<float> b = random_array<float>(2, elements, 1).to(Target::cuda);
  std::vector<float> expected = a.to_vector();
  std::ranges::transform(expected, b.to_vector(), expected.begin(), std::multiplies{});
  return {"multiply", 3 * elements * std::int64_t{sizeof(float)}, [=] { eval(a * b); },
          (a * b).to_vector() == expected};
}

Table moved(Table table, Target target) {
  for (const std::string& name : table.names()) table.set(name, table[name].to(target));
  return table;
}

Workload counters(std::int64_t rows, const char* name, router::Job job) {
  const Table table = moved(router::random_counters(rows), Target::cuda);
  const Target host = available(Target::cpu) ? Target::cpu : Target::interpreter;
  const Table result = moved(router::aggregate(table, job), host);
  // Only the totals read the column `slot`.
  const std::int64_t columns = std::ssize(result.names()) - (job == router::Job::sums ? 1 : 0);
  return {
      name, columns * rows * std::int64_t{sizeof(std::int64_t)},
      [=] { router::aggregate(table, job); },
      router::match_plain_loop(router::columns_in(result), router::results_in(result, job), job)};
}

Workload workload_of(const Formula& formula) {
  std::int64_t elements = 0;
  for (const Array<float>& input : formula.inputs) elements += input.size();
  for (const auto& result : formula.expected) elements += std::ssize(result);
  return {formula.name, elements * std::int64_t{sizeof(float)},
          [&formula] { eval(formula.compute(formula.inputs)); }, formula.onepass_is_right()};
}

int run(const Sizes& sizes) {
  synchronize(Target::cuda);  // If there is no card, this says why.
  const std::int64_t copy_bytes = sizes.elements * std::int64_t{sizeof(float)};
  const Card card(copy_bytes);
  const int runs = static_cast<int>(sizes.runs);
  const bool is_real = !card.name().starts_with("onepass stand-in");
  fmt::print("{}: {} elements, {} rows, median of {} runs\n", card.name(), sizes.elements,
             sizes.rows, runs);

  const double copy_time = card.time([&] { card.copy(); }, runs, 1);
  const auto rate = [](std::int64_t bytes, double time) {
    return static_cast<double>(bytes) / time / 1e6;
  };
  const double copy_rate = rate(2 * copy_bytes, copy_time);
  if (is_real) {
    fmt::print("{:<16} {:>9} {:>9} {:>8} {:>8}\n", "", "call ms", "kernel ms", "GB/s", "of copy");
    fmt::print("{:<16} {:>9} {:>9.3f} {:>8.0f}\n", "device copy", "", copy_time, copy_rate);
  }

  bool all_are_right = true;
  const auto report = [&](const Workload& workload) {
    constexpr double most_copies = 200;
    const double call = card.time(workload.run, runs);
    const int copies = static_cast<int>(std::min(std::ceil(2 * call / copy_time), most_copies));
    const double kernel = card.time(workload.run, runs, copies);
    const double speed = rate(workload.bytes, kernel);
    const std::string figures = fmt::format("{:>9.3f} {:>9.3f} {:>8.0f} {:>7.0f}%", call, kernel,
                                            speed, 100 * speed / copy_rate);
    fmt::print("{:<16} {}  {}\n", workload.name, is_real ? figures : "no times without a GPU;",
               workload.is_right ? "results are right" : "RESULTS ARE WRONG");
    all_are_right &= workload.is_right;
  };
  report(multiply(sizes.elements));
  report(counters(sizes.rows, "counters", router::Job::sums));
  report(counters(sizes.rows, "counters_totals", router::Job::sums_and_totals));
  const std::int64_t side = std::max(3L, std::lround(std::sqrt(sizes.elements)));
  report(workload_of(formulas::distance(sizes.elements, Target::cuda)));
  report(workload_of(formulas::softmax(side, Target::cuda)));
  report(workload_of(formulas::stencil(side, Target::cuda)));
  report(workload_of(formulas::black_scholes(sizes.elements, Target::cuda)));
  return all_are_right ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace onepass::bench

int main(int argc, char** argv) {
  try {
    return onepass::bench::run(onepass::bench::parse(std::span(argv, argc).subspan(1)));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
