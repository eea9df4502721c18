// What predicts the speed of the benchmarks on a card. Each prints its row of the manual's table.
#include <regex>

#include "bench/workloads/formulas.hpp"
#include "bench/workloads/mandelbrot.hpp"
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

using Arrays = std::vector<Array<>>;
using Compute = std::function<Arrays(const Arrays&)>;

struct Input {
  DType type;
  Shape small;
  Shape real;
};

/// Traffic is in whole sectors, over the size of all inputs or of all results.
struct Goal {
  double warp_loads = 1;
  double block_loads = 1;
  double stores = 1;
  int bytes_under_way = 32;
  /// With 64, half of a multiprocessor's threads are resident.
  std::uint32_t registers = 64;
};

std::int64_t bytes_of(const Array<>& array) {
  return array.size() * detail::size_of(array.dtype());
}

/// The most that a thread loads with no branch, barrier or store in between.
int bytes_under_way(const cuda_sim::LoadedModule& module, const char* load) {
  const std::regex access(fmt::format(R"({}(\.v(\d))?\.[a-z](\d+))", load));
  const std::regex obstacle(R"(\b(bra|bar|st)\b)");
  std::istringstream ptx(module.ptx);
  int most = 0;
  int run = 0;
  for (std::string line; std::getline(ptx, line);) {
    if (std::regex_search(line, obstacle)) run = 0;
    if (std::smatch parts; std::regex_search(line, parts, access))
      run += (parts[2].matched ? std::stoi(parts[2]) : 1) * std::stoi(parts[3]) / 8;
    most = std::max(most, run);
  }
  return most;
}

void check_work(const std::string& name, const std::function<void()>& work, std::int64_t read,
                std::int64_t written, Goal goal, const char* load = R"(ld\.global\.nc)") {
  CAPTURE(name);
  synchronize();
  stand_in().reset_counters();
  work();
  synchronize();
  const cuda_sim::Counters counted = stand_in().counters();
  const auto times = [](std::uint64_t sectors, std::int64_t bytes) {
    return 32.0 * static_cast<double>(sectors) / static_cast<double>(std::max(bytes, 32L));
  };
  const double warp_loads = times(counted.load_sectors, read);
  const double block_loads = times(counted.block_load_sectors, read);
  // The states of a reduction's pieces are few beside its input, though many beside its result.
  const double stores = times(counted.store_sectors, 16 * written < read ? read : written);
  CHECK(warp_loads <= goal.warp_loads);
  CHECK(block_loads <= goal.block_loads);
  CHECK(stores <= goal.stores);
  CHECK(counted.local_accesses == 0);
  // What is left of them is done once for each tile.
  CHECK(static_cast<std::int64_t>(counted.integer_divisions) <= (read + written) / 24);

  std::vector<std::uint32_t> registers;
  int under_way = 0;
  for (const cuda_sim::LoadedModule& module : stand_in().launched_modules()) {
    // Its parameters hold only 4 KiB, so larger tables cost registers and stack.
    const bool is_from_nvrtc_12_0 = module.ptx.find(".version 8.0") != std::string::npos;
    CHECK((is_from_nvrtc_12_0 || (module.registers <= goal.registers && module.stack_bytes == 0)));
    registers.push_back(module.registers);
    under_way = std::max(under_way, bytes_under_way(module, load));
  }
  CHECK(under_way >= goal.bytes_under_way);
  fmt::print("| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} |\n", name, fmt::join(registers, ", "),
             under_way, warp_loads, block_loads, stores);
}

std::vector<std::string> sources_of(const Arrays& results) {
  std::vector<std::string> sources;
  std::ranges::transform(explain(results).kernels(), std::back_inserter(sources),
                         [](const Plan::Kernel& kernel) { return kernel.source(Target::cuda); });
  return sources;
}

/// The counts come from the small inputs, whose first kernel must be that of the real ones.
void check_arrays(const std::string& name, const std::vector<Input>& inputs, const Compute& compute,
                  Goal goal = {}) {
  CAPTURE(name);
  Application application;
  Arrays owners;
  Arrays small;
  Arrays real;
  std::int64_t read = 0;
  for (const Input& input : inputs) {
    with_type(input.type, [&]<class T>(T) {
      const Array<T> values = (ones<int>(input.small) * 3).astype<T>().to(Target::cuda);
      small.emplace_back(borrow(values.span()));
      owners.emplace_back(values);
      read += bytes_of(values);
      // This memory is never touched.
      const auto* memory =
          static_cast<const T*>(application.allocate(bytes_of(zeros<T>(input.real))));
      real.emplace_back(borrow(Span(memory, input.real, Target::cuda)));
    });
  }
  const Arrays results = compute(small);
  const std::vector<std::string> sources = sources_of(results);
  const std::vector<std::string> real_sources = sources_of(compute(real));
  REQUIRE(sources.size() == real_sources.size());
  CHECK((sources[0] == real_sources[0]));
  std::int64_t written = 0;
  for (const Array<>& result : results) written += bytes_of(result);
  check_work(name, [&] { eval(results); }, read, written, goal);
}

/// Only the formula's code is used.
Compute code_of(bench::Formula (*formula)(std::int64_t, Target)) {
  return [compute = formula(3, default_target()).compute](const Arrays& inputs) {
    bench::Formula::Arrays floats;
    for (const Array<>& input : inputs) floats.push_back(input.as<float>());
    const bench::Formula::Arrays results = compute(floats);
    return Arrays(results.begin(), results.end());
  };
}

Input floats(const Shape& small, const Shape& real) { return {DType::float32, small, real}; }
Input doubles(std::int64_t small, std::int64_t real) { return {DType::float64, {small}, {real}}; }

Arrays add_channels(const Arrays& columns) {
  Arrays sums;
  for (auto vc = columns.begin(); vc != columns.end(); vc += 8) {
    const Array<> requests = vc[0] + vc[1] + vc[2] + vc[3];
    const Array<> responses = vc[4] + vc[5] + vc[6] + vc[7];
    sums.insert(sums.end(), {requests, responses, requests + responses});
  }
  return sums;
}

/// From the sums of the prices, each window's extremes, and the bounds.
Arrays count_in_band(const Arrays& in) {
  const Array<> hi = in[1](slice(), newaxis);
  const Array<> lo = in[2](slice(), newaxis);
  const Array<> v = (sliding_window(in[0], in[3].size()) - 4 * lo) * (0.25 / (hi - lo));
  return {count_nonzero(in[3] <= v && v <= in[4], 1)};
}

TEST_CASE("registers and traffic of the workloads") {
  on_stand_in({as_h100}, [] {
    namespace formulas = bench::formulas;
    const Input line = floats({65'536}, {64'000'000});
    check_arrays("multiply", {line, line}, [](const Arrays& in) { return Arrays{in[0] * in[1]}; },
                 {.bytes_under_way = 64});
    check_arrays("counters", std::vector(640, Input{DType::int64, {256}, {400'000}}), add_channels,
                 {.bytes_under_way = 128});
    check_arrays("tracks_max", {{DType::int64, {65'536}, {250'000}}},
                 [](const Arrays& in) { return Arrays{max(in[0])}; }, {1.01, 1.01, 0.01});
    check_arrays("black_scholes", std::vector(3, floats({4096}, {10'000'000})),
                 code_of(formulas::black_scholes));
    check_arrays("distance", {line, line}, code_of(formulas::distance), {1.01, 1.01, 0.01, 64});
    check_arrays("softmax", {floats({8, 4096}, {4096, 4096})}, code_of(formulas::softmax),
                 {3, 1, 1, 16});
    check_arrays("stencil", {floats({258, 4098}, {4098, 4098})}, code_of(formulas::stencil),
                 {5, 1.25, 1.01, 64});

    check_arrays("window_match, rolling_max", {doubles(41'999, 1'000'000)},
                 [](const Arrays& in) { return Arrays{rolling_max(in[0], 2000)}; },
                 {2.2, 2.1, 1.1, 64, 80});
    const Input extremes = doubles(2048, 998'001);
    const Input bounds = doubles(128, 2000);
    check_arrays("window_match, count",
                 {doubles(2175, 1'000'000), extremes, extremes, bounds, bounds}, count_in_band,
                 {55, 2, 1, 64});

    constexpr std::int64_t size = 16'384;
    Array<double> values = ones<double>({size}).to(Target::cuda);
    Array<std::uint8_t> image = Array(std::vector<std::uint8_t>(size), {64, 256}).to(Target::cuda);
    eval(values);
    const auto fill = jit([](View<double> a) { a[grid<1>()] += 1; });
    check_work(
        "fill", [&] { fill.over(size)(values); }, 8 * size, 8 * size, {.bytes_under_way = 8},
        R"(ld\.global)");
    const auto render = jit(bench::render_kernel);
    check_work("mandelbrot", [&] { render.over(256, 64)(image, 20); }, 0, size, {0, 0, 1, 0});
  });
}

TEST_CASE("registers and traffic of nests") {
  on_stand_in({as_h100}, [] {
    const auto product = [](const Arrays& in) { return Arrays{matmul(in[0], in[1])}; };
    const Input matrix = floats({128, 128}, {512, 512});
    check_arrays("matmul", {matrix, matrix}, product, {2, 2, 1, 4, 128});
    const Input points = floats({128, 64}, {4000, 64});
    check_arrays("nearest", {points, points},
                 [](const Arrays& in) {
                   const Array<> d = in[0](slice(), newaxis) - in[1];
                   return Arrays{min(sum(d * d, 2), 1)};
                 },
                 {4, 2, 1, 4, 128});
    check_arrays("gravity", {{DType::float64, {1024, 3}, {4096, 3}}},
                 [](const Arrays& in) {
                   const Array<> d = in[0](newaxis) - in[0](slice(), newaxis);
                   const Array<> r2 = sum(d * d, 2) + 0.01;
                   return Arrays{sum(d / (r2 * sqrt(r2))(ellipsis, newaxis), 1)};
                 },
                 {4000, 1100, 4, 24, 128});
  });
}

TEST_CASE("registers and traffic of scans, sorts and selection") {
  on_stand_in({as_h100}, [] {
    constexpr std::int64_t size = 1 << 17;
    const Input line = floats({size}, {64'000'000});
    check_arrays("cumsum", {line}, [](const Arrays& in) { return Arrays{cumsum(in[0])}; },
                 {1.05, 1.03, 1.02, 60});
    check_arrays("rolling_mean", {line},
                 [](const Arrays& in) { return Arrays{rolling_mean(in[0], 128)}; },
                 {1.35, 1.1, 1.25, 28});

    const Array<float> x = uniform<float>({size}, 1).to(Target::cuda).copy();
    const Array<bool> mask = (x < 0.5F).copy();
    const Array<int> bins = (x * 256).astype<int>().copy();
    check_work("sort", [&] { eval(sort(x)); }, 4 * size, 4 * size, {7, 6, 7.5, 64, 80});
    check_work("argsort", [&] { eval(argsort(x)); }, 4 * size, 8 * size, {10, 9.5, 7, 64, 128});
    check_work("flatnonzero", [&] { eval(flatnonzero(mask)); }, size, 4 * size, {1.2, 1.2, 1.25});
    check_work("bincount", [&] { eval(bincount(bins)); }, 4 * size, 0, {2.1, 2.1, 0.1, 16});
    CHECK(stand_in().counters().global_atomics <= size / 16);
    check_work("bincount with weights", [&] { eval(bincount(bins, x)); }, 8 * size, 0,
               {5.5, 2.6, 0.1, 32});
    CHECK(stand_in().counters().global_atomics <= size / 8);
  });
}

TEST_CASE("registers and traffic of scans along short rows and down columns") {
  on_stand_in({as_h100}, [] {
    // A window of 0 stands for a scan.
    const auto check = [](const char* name, const Input& input, int axis, int window, Goal goal) {
      const auto compute = [&](const Arrays& in) {
        return Arrays{window > 0 ? rolling_mean(in[0], window, axis) : cumsum(in[0], axis)};
      };
      check_arrays(name, {input}, compute, goal);
      CHECK(stand_in().counters().launches == 1);
    };
    const Input narrow = floats({32'768, 3}, {10'000'000, 3});
    const Input short_rows = floats({1024, 100}, {1'000'000, 100});
    const Input wide = floats({480, 512}, {4096, 4096});
    check("cumsum(a, 1), 3 columns", narrow, 1, 0, {1, 1, 1, 12});
    check("cumsum(a, 1), 100 columns", short_rows, 1, 0, {1.2, 1, 1.2, 60, 80});
    check("cumsum(a, 0)", wide, 0, 0, {1.05, 1.05, 1.05, 60});
    check("cumsum(a, 0), 3 columns", narrow, 0, 0, {1.05, 1.05, 1.05, 60});
    check("rolling_mean(a, 20, 1), 100 columns", short_rows, 1, 20, {1.2, 1, 1.35, 60, 80});
    check("rolling_mean(a, 20, 0)", wide, 0, 20, {1.25, 1.2, 1, 60});
    check("rolling_mean(a, 20, 0), 3 columns", narrow, 0, 20, {1.4, 1.1, 1.3, 28});
    check_arrays("cumsum(a.transpose(), 1)", {wide},
                 [](const Arrays& in) { return Arrays{cumsum(in[0].transpose(), 1)}; },
                 {1.05, 1.05, 1.1, 60});
  });
}

TEST_CASE("sums and spreads of floats do little in double, and views need no division") {
  on_stand_in([] {
    constexpr std::int64_t size = 1 << 20;
    const Array<float> x = ones<float>({64, 64, size / 4096}).to(Target::cuda).copy();
    const auto counted = [](const Array<float>& result) {
      synchronize();
      stand_in().reset_counters();
      eval(result);
      synchronize();
      return stand_in().counters();
    };
    CHECK(counted(sum(x)).double_instructions <= size / 2);
    CHECK(counted(mean(x.reshape({-1, 256}), 0)).double_instructions <= size / 2);
    // Without pairs, a spread takes 7 for each element, and a running sum 6.
    const Array<float> some = x(slice(0, 16)).flatten();
    const Array<float> matrix = some.reshape({-1, 512});
    const auto for_each_element = [&](const Array<float>& result) {
      return static_cast<double>(counted(result).double_instructions) / (size / 4.0);
    };
    // Merging the threads' spreads takes more, so here each thread has a whole column.
    CHECK(for_each_element(var(some.reshape({256, -1}), 0)) <= 1.25);
    CHECK(for_each_element(stddev(some.reshape({256, -1}), 0)) <= 1.25);
    CHECK(for_each_element(cumsum(some)) <= 1.25);
    CHECK(for_each_element(cumsum(matrix, 0)) <= 1.25);
    CHECK(for_each_element(cumsum(some.reshape({-1, 8}), 1)) == 0);
    CHECK(for_each_element(rolling_sum(some, 100)) == 0);
    CHECK(for_each_element(rolling_mean(matrix, 20, 0)) <= 0.1);
    const Array<float> part = x(slice(1, {}), slice(1, {}), slice(1, {}));
    CHECK(counted(part + 1).integer_divisions == 0);
    CHECK(counted(sum(part, 1)).integer_divisions == 0);
  });
}

TEST_CASE("a few long rows are spread over the card") {
  on_stand_in({as_h100}, [] {
    const Array<float> x = uniform<float>({32, 2'000'000}, 1).to(Target::cuda);
    const Array<float> e = exp(x - max(x, 1, keepdims));
    const Plan plan = explain(e / sum(e, 1, keepdims));
    const auto is_in_pieces = [](const Plan::Kernel& kernel) {
      return kernel.label().ends_with("(pieces)");
    };
    CHECK(std::ranges::count_if(plan.kernels(), is_in_pieces) == 2);
  });
}

TEST_CASE("registers and traffic of other layouts") {
  on_stand_in({as_h100}, [] {
    const auto sum_over = [](int axis) {
      return [axis](const Arrays& in) { return Arrays{sum(in[0], axis)}; };
    };
    const Input square = floats({256, 256}, {4096, 4096});
    const Input narrow = floats({32'768, 3}, {10'000'000, 3});
    check_arrays("a.transpose() + b", {square, square},
                 [](const Arrays& in) { return Arrays{in[0].transpose() + in[1]}; });
    check_arrays("a + row", {square, floats({256}, {4096})},
                 [](const Arrays& in) { return Arrays{in[0] + in[1]}; }, {2, 1.25, 1, 64});
    check_arrays("sum(a, 0)", {floats({2048, 64}, {4096, 4096})}, sum_over(0),
                 {1.01, 1.01, 0.01, 16});
    check_arrays("sum(a, 0), 3 columns", {narrow}, sum_over(0), {1.01, 1.01, 0.01, 16});
    check_arrays("sum(a, 0), 20 columns", {floats({4096, 20}, {1'000'000, 20})}, sum_over(0),
                 {1.02, 1.02, 0.02, 16});
    check_arrays("sum(a, 1), 3 columns", {narrow}, sum_over(1), {3, 1, 1, 4});
    check_arrays("sum(a, 1)", {floats({16, 4096}, {4096, 4096})}, sum_over(1), {1, 1, 0.01, 16});
    const std::string ptx = stand_in().last_module().ptx;
    CHECK((ptx.find("shfl.sync") != std::string::npos && ptx.find("atom.") == std::string::npos));
    check_arrays("a - mean(a, 0)", {floats({1024, 64}, {4096, 4096})},
                 [](const Arrays& in) { return Arrays{in[0] - mean(in[0], 0)}; },
                 {3.1, 2.2, 1.1, 16});
    check_arrays("sum(a), bytes", {{DType::uint8, {65'536}, {64'000'000}}},
                 [](const Arrays& in) { return Arrays{sum(in[0])}; }, {1.01, 1.01, 0.01, 16});
  });
}

}  // namespace
}  // namespace onepass::test
