// Matrix products against NumPy on OpenBLAS, which writes into memory that it keeps.
#include <cmath>
#include <limits>
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

enum class Transposed { neither, left, right };

struct Product {
  std::string name;
  /// The shapes as they are stored.
  Shape left;
  Shape right;
  Transposed transposed = Transposed::neither;
  double goal = 1.15;
};

/// Around zero, so that sums have both signs.
template <class T>
Array<T> random_factor(std::uint64_t seed, const Shape& shape) {
  return (random_array<T>(seed, shape, 1) - T{0.5}).copy();
}

/// Checks a few thousand elements of `finish(a @ b, column)`, since all would take minutes.
template <class T>
Check check_samples(const Array<T>& a, const Array<T>& b,
                    const std::function<double(double, std::int64_t)>& finish) {
  const std::int64_t depth = a.shape()[a.shape().size() - 1];
  const std::int64_t width = b.shape().size() == 1 ? 1 : b.shape()[b.shape().size() - 1];
  const std::int64_t size = a.size() / depth * width;
  const std::int64_t per_batch = size / (b.size() / (depth * width));
  const std::vector<T> left = a.to_vector(), right = b.to_vector();

  std::vector<std::pair<std::int64_t, double>> samples;
  for (int sample = 0; sample < 4000; ++sample) {
    const auto i =
        sample == 0 ? size - 1 : static_cast<std::int64_t>(random_bits(0, sample) % size);
    const T* row = &left[i / width * depth];
    const T* column = &right[i / per_batch * depth * width + i % width];
    double total = 0;
    for (std::int64_t k = 0; k < depth; ++k) total += double{row[k]} * column[k * width];
    samples.emplace_back(i, finish(total, i % width));
  }
  const double tolerance = std::numeric_limits<T>::epsilon() * static_cast<double>(depth);
  return check_as<T>([=](std::span<const T> values) {
    return std::ssize(values) == size && std::ranges::all_of(samples, [&](const auto& sample) {
             return std::abs(values[sample.first] - sample.second) <= tolerance;
           });
  });
}

Standing race_product(benchmark::State& state, const std::string& name, const Task& task,
                      const auto& compute) {
  const auto values = compute().to_vector();
  require_correct(name + " by onepass", task.is_right(std::as_bytes(std::span(values))));
  return compete(state, {.task = task,
                         .kind = Kind::program,
                         .onepass = warm("onepass", [&] { eval(compute()); }),
                         .name = name});
}

template <class T>
void race_matmul(benchmark::State& state, const Product& product) {
  const auto left = random_factor<T>(1, product.left), right = random_factor<T>(2, product.right);
  const auto a = product.transposed == Transposed::left ? left.transpose() : left;
  const auto b = product.transposed == Transposed::right ? right.transpose() : right;
  constexpr std::array tasks{"matmul", "matmul_left_transposed", "matmul_right_transposed"};
  const Task task{tasks[static_cast<int>(product.transposed)],
                  {input_of(left), input_of(right)},
                  check_samples(a, b, [](double total, std::int64_t) { return total; })};
  const Standing standing = race_product(state, product.name, task, [&] { return matmul(a, b); });
  standing.report_time_over(standing.onepass, "NumPy", at_most(product.goal));
}

std::vector<Product> products() {
  std::vector<Product> all;
  for (const std::int64_t n : {256, 1024, 4096}) {
    all.push_back({fmt::format("square_{}", n), {n, n}, {n, n}});
  }
  all.insert(all.end(), {{"tall", {65536, 64}, {64, 64}},
                         {"flat", {64, 64}, {64, 65536}},
                         {"deep", {64, 65536}, {65536, 64}},
                         {"left_transposed", {1024, 1024}, {1024, 1024}, Transposed::left},
                         {"right_transposed", {1024, 1024}, {1024, 1024}, Transposed::right},
                         {"matrix_vector", {4096, 4096}, {4096}},
                         {"vector_matrix", {4096}, {4096, 4096}}});
  for (const std::int64_t n : {4, 8, 16, 32}) {
    const Shape shape{(1 << 20) / (n * n), n, n};
    all.push_back({fmt::format("batch_{}", n), shape, shape, Transposed::neither, 0.5});
  }
  return all;
}

template <class T>
void add_products(const std::string& type) {
  for (Product product : products()) {
    product.name = type + "/" + product.name;
    benchmark::RegisterBenchmark(("product/" + product.name).c_str(), race_matmul<T>, product)
        ->Apply(product.name.ends_with("square_4096") ? rounds<3> : rounds<9>);
  }
}

[[maybe_unused]] const bool are_added = [] {
  add_products<float>("f32");
  add_products<double>("f64");
  return true;
}();

/// A product with a bias and an activation.
void layer(benchmark::State& state) {
  const auto x = random_factor<float>(1, {1024, 1024});
  const auto weights = random_factor<float>(2, {1024, 1024});
  const auto bias = random_factor<float>(3, {1024});
  const Task task{"layer",
                  {input_of(x), input_of(weights), input_of(bias)},
                  check_samples(x, weights, [&](double total, std::int64_t column) {
                    return std::max(total + bias.item(column), 0.0);
                  })};
  const Standing standing =
      race_product(state, "f32/layer", task, [&] { return maximum(matmul(x, weights) + bias, 0); });
  for (const char* peer : {"NumPy", "JAX"}) {
    standing.report_time_over(standing.onepass, peer, at_most(1));
  }
}
BENCHMARK(layer)->Name("product/f32/layer")->Apply(rounds<9>);

template <class T>
double time_compilation() {
  const auto a = random_factor<T>(1, {1024, 1024}), b = random_factor<T>(2, {1024, 1024});
  return seconds_with_compilation([&] { warm_up(matmul(a, b)); });
}
const Probe compile_f32("compile_matmul_f32", time_compilation<float>);
const Probe compile_f64("compile_matmul_f64", time_compilation<double>);

void compile(benchmark::State& state, const char* name, const Probe* probe) {
  constexpr double budget = 0.06;
  const auto measure = [&] {
    return probe->in_new_process(Llvm::started, "ONEPASS_CACHE_LIMIT=0");
  };
  const Timings ours = race(state, {{"onepass", measure}}).front();
  report_times(name, ours, {"budget", std::vector(ours.seconds.size(), budget)}, at_most(1));
}
BENCHMARK_CAPTURE(compile, f32, "f32/compile", &compile_f32)
    ->Name("product/f32/compile")
    ->Apply(rounds<5>);
BENCHMARK_CAPTURE(compile, f64, "f64/compile", &compile_f64)
    ->Name("product/f64/compile")
    ->Apply(rounds<5>);

}  // namespace
}  // namespace onepass::bench
