#include "bench/gpu/cases.hpp"

#include <map>
#include <onepass/onepass.hpp>
#include <stdexcept>

#include "bench/programs/simulations.hpp"
#include "bench/workloads/formulas.hpp"
#include "bench/workloads/mandelbrot.hpp"
#include "bench/workloads/router.hpp"

namespace onepass::bench {
namespace {

constexpr int window = 128;
constexpr int mandelbrot_steps = 20;

template <class T>
Case typed(std::function<std::vector<Array<T>>(const std::vector<Array<T>>&)> compute) {
  return [compute = std::move(compute)](const Arrays& in) {
    std::vector<Array<T>> inputs;
    for (const Array<>& input : in) inputs.push_back(input.as<T>());
    const std::vector<Array<T>> results = compute(inputs);
    return Arrays(results.begin(), results.end());
  };
}

/// The expression of one of the CPU benchmarks, without its inputs.
Case formula(Formula (*make)(std::int64_t, Target)) {
  return typed<float>(make(3, Target::interpreter).compute);
}

/// The input's border is taken as zero.
simulations::Doubles gradient(const simulations::Doubles& in) {
  return simulations::gradient({pad(in[0](slice(1, -1), slice(1, -1)), 1)});
}

Arrays add_at(const Arrays& in) {
  Array<> sums = in[0];
  sums.add_at(in[1], in[2]);
  return {sums};
}

Arrays counters(const Arrays& in) {
  Arrays sums;
  for (auto v = in.begin(); v != in.end(); v += router::channels) {
    const Array<> requests = v[0] + v[1] + v[2] + v[3];
    const Array<> responses = v[4] + v[5] + v[6] + v[7];
    sums.insert(sums.end(), {requests, responses, requests + responses});
  }
  return sums;
}

/// The inputs are the coordinates of the columns and rows, which the kernel works out for itself.
Arrays mandelbrot(const Arrays& in) {
  static const auto render = jit(render_kernel, Target::cuda);
  auto image = zeros<std::uint8_t>({in[1].size(), in[0].size()});
  render.over(in[0].size(), in[1].size())(image, mandelbrot_steps);
  return {image};
}

/// Each block counts in shared memory, and then adds its counts to the totals.
Arrays histogram(const Arrays& in) {
  static constexpr int bins = 256;
  static const auto count = jit([](View<const int> values, View<int> totals) {
    auto counts = shared<int>(bins);
    const auto t = thread_idx().x;
    counts[t] = 0;
    sync_threads();
    for_(grid<1>(), values.size(), grid_size<1>(),
         [&](auto i) { atomic_add(counts[values[i]], 1); });
    sync_threads();
    atomic_add(totals[t], counts[t]);
  });
  auto totals = zeros<int>({bins});
  count[{in[0].size() / (bins * 64) + 1, bins}](in[0], totals);
  return {totals};
}

/// For square matrices whose side is a multiple of the tile's.
Arrays tiled_product(const Arrays& in) {
  static constexpr int tile = 16;
  static const auto multiply =
      jit([](View<const float, 2> a, View<const float, 2> b, View<float, 2> c) {
        auto tile_a = shared<float>(tile, tile);
        auto tile_b = shared<float>(tile, tile);
        const auto at = grid<2>();
        const auto t = thread_idx();
        Expr<float> total = 0;
        for_(0, a.shape(1), tile, [&](auto first) {
          tile_a(t.y, t.x) = a(at.y, first + t.x);
          tile_b(t.y, t.x) = b(first + t.y, at.x);
          sync_threads();
          for (int k = 0; k < tile; ++k) total = fma(tile_a(t.y, k), tile_b(k, t.x), total);
          sync_threads();
        });
        c(at.y, at.x) = total;
      });
  auto product = zeros<float>(in[0].shape());
  const std::int64_t blocks = product.shape()[0] / tile;
  multiply[{{blocks, blocks}, {tile, tile}}](in[0], in[1], product);
  return {product};
}

/// Borrowed memory crosses the bus at each call, whereas an array would cross only once.
Arrays upload(const Arrays& in) {
  static const std::vector<float> host = in[0].to_vector<float>();
  return {-borrow(host).to(Target::cuda)};
}

}  // namespace

const Case& case_named(const std::string& name) {
  using In = const Arrays&;
  static const std::map<std::string, Case> cases{
      {"multiply", [](In in) { return Arrays{in[0] * in[1]}; }},
      {"counters", counters},
      {"black_scholes", formula(formulas::black_scholes)},
      {"stencil", formula(formulas::stencil)},
      {"add_transposed", [](In in) { return Arrays{in[0].transpose() + in[1]}; }},

      {"distance", formula(formulas::distance)},
      {"sum_rows", [](In in) { return Arrays{sum(in[0], 1)}; }},
      {"sum_columns", [](In in) { return Arrays{sum(in[0], 0)}; }},
      {"softmax", formula(formulas::softmax)},
      {"softmax_wide", formula(formulas::softmax)},

      {"cumsum", [](In in) { return Arrays{cumsum(in[0])}; }},
      {"rolling_max", [](In in) { return Arrays{rolling_max(in[0], window)}; }},
      {"rolling_mean", [](In in) { return Arrays{rolling_mean(in[0], window)}; }},

      {"sort", [](In in) { return Arrays{sort(in[0])}; }},
      {"argsort", [](In in) { return Arrays{argsort(in[0])}; }},
      {"sort_rows", [](In in) { return Arrays{sort(in[0])}; }},

      {"compress", [](In in) { return Arrays{compress(in[0] < 0.5F, in[0])}; }},
      {"flatnonzero", [](In in) { return Arrays{flatnonzero(in[0] < 0.5F)}; }},
      {"bincount", [](In in) { return Arrays{bincount(in[0])}; }},
      {"add_at", add_at},
      {"take", [](In in) { return Arrays{take(in[0], in[1])}; }},

      {"mandelbrot", mandelbrot},
      {"histogram", histogram},
      {"tiled_product", tiled_product},

      {"matmul", [](In in) { return Arrays{matmul(in[0], in[1])}; }},
      {"nearest",
       [](In in) {
         const Array<> d = in[0](slice(), newaxis) - in[1];
         return Arrays{min(sum(d * d, 2), 1)};
       }},

      {"jacobi", typed<double>(simulations::jacobi)},
      {"maxwell", typed<double>(simulations::maxwell)},
      {"poisson", typed<double>(simulations::poisson)},
      {"poisson_iterate", typed<double>(simulations::poisson_by_iterate)},
      {"life", typed<std::uint8_t>(simulations::life)},
      {"orbits", typed<double>(simulations::orbits)},
      {"orbits_iterate", typed<double>(simulations::orbits_by_iterate)},
      {"thomas", typed<double>(simulations::thomas)},
      {"thomas_iterate", typed<double>(simulations::thomas_by_iterate)},
      {"gradient", typed<double>(gradient)},
      {"haversine", typed<double>(simulations::haversine)},

      {"warm_call", [](In in) { return Arrays{in[0] * in[1] + in[2]}; }},
      {"first_call", [](In in) { return Arrays{(in[0] - in[1]) * in[2]}; }},

      {"upload", upload},
      {"download", [](In in) { return Arrays{(-in[0]).to(Target::interpreter)}; }},
  };
  const auto found = cases.find(name);
  if (found == cases.end()) throw std::invalid_argument("there is no case " + name);
  return found->second;
}

}  // namespace onepass::bench
