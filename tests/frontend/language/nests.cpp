// Reductions inside reductions, and the reuse that tiles find: what is launched, stored and
// compiled.
#include <cmath>

#include "support/test.hpp"

namespace onepass::test {
namespace {

const auto all_of_it = slice();

template <class T = double>
Array<T> small_integers(const Shape& shape, std::uint64_t seed) {
  return floor(uniform<double>(shape, seed) * 9).template astype<T>().copy();
}

/// The bytes that evaluating it would write, results included.
std::int64_t bytes_written(const Array<>& result) {
  std::int64_t bytes = 0;
  for (const Plan::Kernel& kernel : explain(result).kernels()) bytes += kernel.bytes_written();
  return bytes;
}

TEST_CASE("the nearest of many points is found without their distances in memory") {
  for (const std::int64_t coordinates : {3, 20}) {
    CAPTURE(coordinates);
    const auto points = small_integers<float>({70, coordinates}, 1);
    const auto centres = small_integers<float>({90, coordinates}, 2);
    const std::vector<float> p = points.to_vector();
    const std::vector<float> c = centres.to_vector();
    std::vector<std::int64_t> expected;
    for (std::int64_t i = 0; i < 70; ++i) {
      std::vector<double> distances(90);
      for (std::int64_t j = 0; j < 90 * coordinates; ++j)
        distances[j / coordinates] += std::pow(p[i * coordinates + j % coordinates] - c[j], 2);
      expected.push_back(std::ranges::min_element(distances) - distances.begin());
    }
    const auto d = points(all_of_it, newaxis) - centres;
    const Work work;
    CHECK(argmin(sum(d * d, 2), 1).to_vector() == expected);
    CHECK(work.is_one_launch());
  }
}

TEST_CASE("forces between bodies are one launch, though their distances have a name") {
  constexpr int bodies = 101;
  const auto positions = small_integers({bodies, 3}, 1);
  const std::vector<double> p = positions.to_vector();
  const auto d = positions(newaxis) - positions(all_of_it, newaxis);
  const auto r2 = sum(d * d, 2) + 0.01;
  const Work work;
  const std::vector<double> forces = sum(d / (r2 * sqrt(r2))(ellipsis, newaxis), 1).to_vector();
  CHECK(work.is_one_launch());
  for (int i = 0; i < 3 * bodies; ++i) {
    double force = 0;
    for (int j = 0; j < bodies; ++j) {
      double square = 0.01;
      for (int k = 0; k < 3; ++k) square += std::pow(p[3 * j + k] - p[i / 3 * 3 + k], 2);
      force += (p[3 * j + i % 3] - p[i]) / std::pow(square, 1.5);
    }
    REQUIRE(forces[i] == doctest::Approx(force).epsilon(1e-12));
  }
}

TEST_CASE("sums over all pairs of 10,000 points need under a megabyte") {
  const auto p = small_integers({10'000, 3}, 1);
  const auto d = p(all_of_it, newaxis) - p;
  const auto r2 = sum(d * d, 2) + 0.01;
  CHECK(bytes_written(argmin(sum(d * d, 2), 1)) < 1'000'000);
  if (!fuses()) return;
  CHECK(bytes_written(sum(d / (r2 * sqrt(r2))(ellipsis, newaxis), 1)) < 1'000'000);
  CHECK(bytes_written(mean(exp(-r2), 1)) < 1'000'000);
  CHECK(bytes_written(sum(1 / sqrt(r2))) < 1'000'000);
}

TEST_CASE("what several reductions share of all pairs is computed for each" *
          doctest::skip(!fuses())) {
  const auto x = small_integers({20'000, 3}, 1);
  const auto d = x(all_of_it, newaxis) - x;
  const auto squares = sum(d * d, 2);
  const auto k = exp(-squares);
  CHECK(bytes_written(matmul(k, x) / sum(k, 1, keepdims)) < 4'000'000);
  CHECK(bytes_written(matmul(1 / sum(k, 1), k)) < 4'000'000);
  CHECK(bytes_written(sum(d * k(ellipsis, newaxis), 1) + sum(k * squares)) < 4'000'000);
  CHECK(bytes_written(squares(slice(0, 10))) < 4'000'000);

  const auto y = small_integers<float>({20'000, 16}, 2);
  const auto e = y(all_of_it, newaxis) - y;
  const auto far = sum(e * e, 2);
  CHECK(bytes_written(min(far, 0) + min(far, 1)) < 4'000'000);
}

TEST_CASE("a few elements of a vast product are computed alone" * doctest::skip(!fuses())) {
  CHECK(holds(matmul(ones<float>({300'000, 2}), ones<float>({2, 300'000}))(5, slice(0, 3)),
              {2, 2, 2}));
}

TEST_CASE("sums of bytes over pairs do not overflow in their runs" * sweep) {
  const auto a = full({4, 40'000}, std::uint8_t{255}).copy();
  const auto b = zeros<std::uint8_t>({8, 40'000}).copy();
  const auto d = b - a(all_of_it, newaxis);
  CHECK(min(sum(d * d, 2)).item() == std::int64_t{40'000} * 255 * 255);
  CHECK(max(sum(d, 2)).item() == std::int64_t{-40'000} * 255);
  CHECK(min(sum(d.astype<std::uint32_t>(), 2)).item() == 40'000 * (0x1p32 - 255));
}

TEST_CASE("a total over all pairs is right") {
  const auto x = small_integers({150, 2}, 1);
  const auto y = small_integers({130, 2}, 2);
  const auto d = x(all_of_it, newaxis) - y;
  const double crossed = sum(sum(x, 0) * sum(y, 0)).item();
  CHECK(sum(sum(d * d, 2) + 1).item() ==
        130 * sum(x * x).item() + 150 * sum(y * y).item() - 2 * crossed + 150 * 130);
}

TEST_CASE("a gradient reads its matrix once") {
  for (const std::int64_t width : {5, 50, 300}) {
    CAPTURE(width);
    const auto x = small_integers({700, width}, 1);
    const auto w = small_integers({width}, 2);
    const auto f = [](const Array<double>& z) { return floor(sqrt(z)); };
    const std::vector<double> expected = matmul(f(matmul(x, w).copy()).copy(), x).to_vector();
    const auto check = [&](const Array<double>& gradient) {
      const auto reads_matrix = [&](const Plan::Kernel& kernel) {
        return kernel.bytes_read() >= x.size() * 8;
      };
      const Plan plan = explain(gradient);
      if (fuses() && width > 8) CHECK(std::ranges::count_if(plan.kernels(), reads_matrix) == 1);
      CHECK(gradient.to_vector() == expected);
    };
    check(sum(x * f(sum(x * w, 1))(all_of_it, newaxis), 0));
    const auto scores = matmul(x, w);
    check(matmul(x.transpose(), f(scores)));
    CHECK(scores.to_vector() == sum(x * w, 1).to_vector());
  }
}

TEST_CASE("the states of a gradient's reductions need not all fit in scratch memory" * sweep) {
  const auto x = small_integers({70, 1400}, 1);
  const auto p = floor(sqrt(matmul(x, x(0))))(all_of_it, newaxis);
  const auto terms = x * p;
  const Array<double> means = mean(terms, 0);
  const Array<double> spreads = var(terms, 0);
  eval(means, spreads);
  const Array<double> stored = terms.copy();
  CHECK(max(abs(means - mean(stored, 0))).item() < 1e-9);
  CHECK(max(abs(spreads / var(stored, 0) - 1)).item() < 1e-9);
}

TEST_CASE("a group may hold dozens of short nested reductions" * sweep) {
  std::vector<Array<double>> together;
  std::vector<std::vector<double>> alone;
  for (int i = 0; i < 24; ++i) {
    const auto d = small_integers({60, 1, 8 - i % 2}, i) - small_integers({50, 8 - i % 2}, 99 + i);
    alone.push_back(min(sum(d * d, 2), 1).to_vector());
    together.push_back(min(sum(d * d, 2), 1));
  }
  eval(together);
  for (int i = 0; i < 24; ++i) CHECK(together[i].to_vector() == alone[i]);
}

TEST_CASE("the work before and after a product is fused into it") {
  const auto x = small_integers<float>({48, 270}, 1);
  const auto w = small_integers<float>({270, 40}, 2);
  const auto bias = small_integers<float>({40}, 3);
  const auto stepwise =
      maximum(matmul((x - 4).copy(), (w * 2).copy()).copy() + bias, 0).to_vector();
  const Work work;
  CHECK(maximum(matmul(x - 4, w * 2) + bias, 0).to_vector() == stepwise);
  CHECK(work.is_one_launch());
}

TEST_CASE("a product that is flattened keeps its tiles") {
  const auto x = small_integers<float>({64, 64}, 1);
  const Plan plan = explain(matmul(x, x).flatten() + 1);
  CHECK(plan.kernels()[0].loops().starts_with("i < 64, j < 64, k < 64"));
}

TEST_CASE("any reducer is tiled") {
  const auto a = small_integers<int>({40, 50}, 1);
  const auto b = small_integers<int>({50, 60}, 2);
  const auto shortest = min(a(ellipsis, newaxis) + b, 1);
  if (fuses())
    CHECK(explain(shortest).kernels()[0].loops().find("unrolled by") != std::string::npos);
  const std::vector<int> x = a.to_vector();
  const std::vector<int> y = b.to_vector();
  std::vector<int> expected(std::size_t{40} * 60, INT32_MAX);
  for (int i = 0; i < 40 * 60; ++i) {
    for (int k = 0; k < 50; ++k)
      expected[i] = std::min(expected[i], x[i / 60 * 50 + k] + y[k * 60 + i % 60]);
  }
  CHECK(shortest.to_vector() == expected);
}

TEST_CASE("a convolution through windows is one launch") {
  const auto image = small_integers<float>({2, 12, 20, 4}, 1);
  const auto filters = small_integers<float>({16, 4, 3, 3}, 2);
  Array<float> expected = zeros<float>({2, 10, 18, 16});
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 3; ++x) {
      expected += matmul(image(all_of_it, slice(y, y + 10), slice(x, x + 18)),
                         filters(ellipsis, y, x).transpose());
    }
  }
  const auto windows = sliding_window(sliding_window(image, 3, 1), 3, 2);
  const std::vector<float> plain = expected.to_vector();
  const Work work;
  CHECK(sum(windows(all_of_it, all_of_it, all_of_it, newaxis) * filters, {4, 5, 6}).to_vector() ==
        plain);
  CHECK(work.is_one_launch());
  CHECK(einsum("nyxcij,ocij->nyxo", windows, filters).to_vector() == plain);
}

TEST_CASE("the error of a tiled float sum does not grow with its length" * sweep) {
  constexpr std::int64_t length = 40'000;
  const Array<float> tenths = full({4, length}, 0.1F).copy();
  const Array<float> factors = ones<float>({length, 4}).copy();
  for (const float total : sum(tenths(ellipsis, newaxis) * factors, 1).to_vector())
    CHECK(total == doctest::Approx(length * double{0.1F}).epsilon(1e-6));
}

TEST_CASE("a filter in two directions keeps only a strip between them" * sweep) {
  const bool has_strips = default_target() == Target::cpu;
  const std::int64_t height = has_strips ? 2003 : 20;
  const auto image = small_integers<std::uint8_t>({height, has_strips ? 1500 : 30, 3}, 1);
  const Array<float> weights{1, 2, 3, 4, 5};
  const auto by_slices = [](const Array<int>& x, int axis) {
    const std::int64_t length = x.shape()[axis] - 4;
    Array<int> total = zeros<int>({});
    for (int i = 0; i < 5; ++i)
      total = total +
              (i + 1) * (axis == 0 ? x(slice(i, i + length)) : x(all_of_it, slice(i, i + length)));
    return total;
  };
  const Array<int> expected = by_slices(by_slices(image, 1).copy(), 0).copy();
  const auto across = sum(sliding_window(image, 5, 1) * weights, -1);
  for (const Array<int>& filtered :
       {by_slices(by_slices(image, 1), 0),
        sum(sliding_window(across, 5, 0) * weights, -1).astype<int>()}) {
    if (has_strips) CHECK(bytes_written(filtered) < 5 * filtered.size());
    CHECK(count_nonzero(Array<int>(filtered).copy() != expected).item() == 0);
  }
}

TEST_CASE("strips pass through several steps, forwards and backwards") {
  const std::int64_t length = default_target() == Target::cpu ? 3'000'001 : 101;
  const auto step = [](const Array<double>& x, std::int64_t direction) {
    const std::int64_t count = x.size() - 6;
    Array<double> total = zeros<double>({});
    for (int i = 0; i <= 6; ++i) total = total + x(slice(i, i + count)) * (i + 1);
    return total(slice({}, {}, direction));
  };
  for (const std::int64_t direction : {1, -1}) {
    const auto x = small_integers({length}, 1);
    const auto expected = step(step(step(x, direction).copy(), 1).copy(), 1).copy();
    CHECK(count_nonzero(step(step(step(x, direction), 1), 1).copy() != expected).item() == 0);
  }
}

TEST_CASE("large products of any size share their code") {
  const auto source = [](std::int64_t size) {
    const Array<float> a = zeros<float>({size, size}).copy();
    return explain(matmul(a, a)).kernels()[0].ir();
  };
  if (default_target() != Target::cuda) CHECK(source(600) == source(1100));
  CHECK(source(1500) == source(2051));
}

TEST_CASE("explain shows the loops") {
  const auto x = small_integers<float>({300, 300}, 1);
  const std::string loops = explain(matmul(x + 1, x)).kernels().back().loops();
  CHECK(loops.starts_with("i < 300, j < 300, k < 300\n"));
  CHECK(loops.find("dot over k") != std::string::npos);
  CHECK((loops.find("pack add along") != std::string::npos) == fuses());
  CHECK(explain(x + 1).kernels()[0].loops().empty());
}

}  // namespace
}  // namespace onepass::test
