// Shared memory and barriers. Each block computes a square tile of the product, and its threads
// share the work of fetching the tiles of the factors that it needs.
#include <cstdint>
#include <onepass/onepass.hpp>
#include <random>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

constexpr int tile = 16;

/// 0 outside the matrix. A read that `where` discards is never out of bounds.
Expr<float> padded(View<const float, 2> matrix, Expr<std::int64_t> row, Expr<std::int64_t> column) {
  return where(row < matrix.shape(0) && column < matrix.shape(1), matrix(row, column), 0);
}

void multiply(View<const float, 2> a, View<const float, 2> b, View<float, 2> product) {
  auto a_tile = shared<float>(tile, tile);
  auto b_tile = shared<float>(tile, tile);
  auto x = thread_idx().x;
  auto y = thread_idx().y;
  auto row = grid<2>().y;
  auto column = grid<2>().x;

  Expr<float> sum = 0;
  for_(0, a.shape(1), tile, [&](auto start) {
    a_tile(y, x) = padded(a, row, start + x);
    b_tile(y, x) = padded(b, start + y, column);
    sync_threads();                                                     // The tiles are complete.
    for (int k = 0; k < tile; ++k) sum += a_tile(y, k) * b_tile(k, x);  // A C++ loop unrolls.
    sync_threads();  // All have read them, so they may be overwritten.
  });
  if_(row < product.shape(0) && column < product.shape(1), [&] { product(row, column) = sum; });
}

std::vector<float> random_matrix(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(size * size);
  for (float& value : values) value = uniform(random);
  return values;
}

bool multiply_matrices(std::size_t size, Target target) {
  const std::vector<float> a = random_matrix(size, 1);
  const std::vector<float> b = random_matrix(size, 2);

  auto product = zeros<float>({size, size});
  const std::size_t blocks = (size + tile - 1) / tile;
  const auto kernel = jit(multiply, target);
  kernel[{{blocks, blocks}, {tile, tile}}](Array(a, {size, size}), Array(b, {size, size}), product);
  fmt::print("{:.2f}\n", product);

  // Arithmetic is strict, so the same order of additions gives the same bits on every target.
  std::vector<float> expected(size * size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t column = 0; column < size; ++column) {
        expected[row * size + column] += a[row * size + k] * b[k * size + column];
      }
    }
  }
  return product.to_vector() == expected;
}

}  // namespace

int main(int argc, char** argv) {
  int size = 500;
  return run_example(argc, argv,
                     {"Multiplies two square matrices, tile by tile through shared memory.",
                      {{"--size", &size, "rows and columns of each matrix"}},
                      [&](Target target) { return multiply_matrices(size, target); }});
}
