// Workloads that are a few lines of NumPy: their inputs, onepass's side and a scalar reference.
#pragma once

#include <cstdint>
#include <onepass/array.hpp>
#include <vector>

namespace onepass::bench {

struct Formula {
  using Arrays = std::vector<Array<float>>;

  const char* name;
  /// The number of elements, or the side of a square.
  std::int64_t size;
  Arrays inputs;
  /// Gives pending results.
  Arrays (*compute)(const Arrays& inputs);
  std::vector<std::vector<float>> expected;
  double relative_error;
  double absolute_error;

  [[nodiscard]] bool is_right(std::size_t result, const float* values) const;
  [[nodiscard]] bool onepass_is_right() const;
};

namespace formulas {

/// The sum of the squared differences of two arrays.
Formula distance(std::int64_t size, Target target);
/// Along the rows of a square.
Formula softmax(std::int64_t side, Target target);
/// The mean of the four neighbours of each interior cell.
Formula stencil(std::int64_t side, Target target);
/// The prices of calls and puts, from spot, strike and years.
Formula black_scholes(std::int64_t size, Target target);

}  // namespace formulas
}  // namespace onepass::bench
