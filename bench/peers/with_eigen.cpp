// Eigen's array expressions run on one thread, so these split the work into blocks for OpenMP.
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Core>
#include <algorithm>
#include <unsupported/Eigen/SpecialFunctions>

#include "bench/peers/terms.hpp"

namespace onepass::bench::peer {
namespace {

using Eigen::ArrayXf;
using Column = Eigen::ArrayX<std::int64_t>;

/// Hands `work` a function that gives the block of any array.
template <std::int64_t block = 16384>
void in_blocks(std::int64_t size, auto work) {
#pragma omp parallel for
  for (std::int64_t first = 0; first < size; first += block) {
    work([first, count = std::min(block, size - first)]<class T>(T* values) {
      return Eigen::ArrayX<T>::Map(values + first, count);
    });
  }
}

Work multiply(const Operands& in) {
  return [a = in[0].as<float>(), b = in[1].as<float>(), size = in[0].size](const Deliver& deliver) {
    const auto c = fresh<float>(size);
    in_blocks(size, [&](auto part) { part(c.get()) = part(a) * part(b); });
    deliver({bytes(c.get(), size)});
  };
}

Work fill(const Operands& in) {
  return [a = in[0].as<double>(), size = in[0].size](const Deliver& deliver) {
    in_blocks(size, [&](auto part) { part(a) += 1; });
    deliver({bytes(a, size)});
  };
}

Work counters(const Operands& in) {
  const std::int64_t tiles = in[0].shape[0] / channels;
  const std::int64_t rows = in[0].shape[1];
  return [=, columns = in[0].as<std::int64_t>()](const Deliver& deliver) {
    const auto sums = fresh<std::int64_t>(tiles * sums_per_tile * rows);
#pragma omp parallel for
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      const auto v = [&](int i) {
        return Column::Map(columns + (tile * channels + i) * rows, rows);
      };
      const auto sum = [&](int i) {
        return Column::Map(&sums[(tile * sums_per_tile + i) * rows], rows);
      };
      sum(0) = v(0) + v(1) + v(2) + v(3);
      sum(1) = v(4) + v(5) + v(6) + v(7);
      sum(2) = sum(0) + sum(1);
    }
    deliver({bytes(sums.get(), tiles * sums_per_tile * rows)});
  };
}

Work black_scholes(const Operands& in) {
  return [&in, size = in[0].size](const Deliver& deliver) {
    // What is used twice is stored, on the stack and within the first cache.
    constexpr int block = 512;
    using Stored = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, block>;
    const auto prices = fresh<float>(2 * size);
    in_blocks<block>(size, [&](auto part) {
      const auto spot = part(in[0].as<float>());
      const auto strike = part(in[1].as<float>());
      const auto years = part(in[2].as<float>());
      const Stored spread = volatility * years.sqrt();
      const Stored d1 =
          ((spot / strike).log() + (rate + volatility * volatility / 2) * years) / spread;
      const Stored discounted = strike * (-rate * years).exp();
      auto calls = part(prices.get());
      calls = spot * (0.5F + 0.5F * (d1 * root_of_half).erf()) -
              discounted * (0.5F + 0.5F * ((d1 - spread) * root_of_half).erf());
      part(prices.get() + size) = calls - spot + discounted;
    });
    deliver({bytes(prices.get(), 2 * size)});
  };
}

Work distance(const Operands& in) {
  return [a = in[0].as<float>(), b = in[1].as<float>(), size = in[0].size](const Deliver& deliver) {
    double total = 0;
    in_blocks<65536>(size, [&](auto part) {
      const float sum = (part(a) - part(b)).square().sum();
#pragma omp atomic
      total += sum;
    });
    const auto result = static_cast<float>(total);
    deliver({bytes(&result, 1)});
  };
}

Work softmax(const Operands& in) {
  return [scores = in[0].as<float>(), side = in[0].shape[0]](const Deliver& deliver) {
    const auto shares = fresh<float>(side * side);
#pragma omp parallel for
    for (std::int64_t y = 0; y < side; ++y) {
      const auto row = ArrayXf::Map(scores + y * side, side);
      auto out = ArrayXf::Map(shares.get() + y * side, side);
      out = (row - row.maxCoeff()).exp();
      out *= 1 / out.sum();
    }
    deliver({bytes(shares.get(), side * side)});
  };
}

Work stencil(const Operands& in) {
  return [cells = in[0].as<float>(), side = in[0].shape[0]](const Deliver& deliver) {
    const std::int64_t inner = side - 2;
    const auto means = fresh<float>(inner * inner);
#pragma omp parallel for
    for (std::int64_t y = 0; y < inner; ++y) {
      const auto from = [&](int down, int right) {
        return ArrayXf::Map(cells + (y + down) * side + right, inner);
      };
      ArrayXf::Map(means.get() + y * inner, inner) =
          (from(0, 1) + from(2, 1) + from(1, 0) + from(1, 2)) * 0.25F;
    }
    deliver({bytes(means.get(), inner * inner)});
  };
}

auto multiply_add(const Operands& in) {
  const auto all = [&](int i) { return ArrayXf::Map(in[i].as<float>(), in[i].size); };
  return all(0) * all(1) + all(2);
}

Work warm_call(const Operands& in) {
  return [&in](const Deliver& deliver) {
    const ArrayXf result = multiply_add(in);
    deliver({bytes(result.data(), result.size())});
  };
}

Work warm_call_into(const Operands& in) {
  return [&in, result = ArrayXf(in[0].size)](const Deliver& deliver) mutable {
    result = multiply_add(in);
    deliver({bytes(result.data(), result.size())});
  };
}

}  // namespace
}  // namespace onepass::bench::peer

int main() {
  using namespace onepass::bench::peer;
  return serve(EIGEN_RELEASE, {{"multiply", multiply},
                               {"fill", fill},
                               {"counters_small", counters},
                               {"black_scholes", black_scholes},
                               {"distance", distance},
                               {"softmax", softmax},
                               {"stencil", stencil},
                               {"warm_call", warm_call},
                               {"warm_call_into", warm_call_into}});
}
