// Halide's JIT, with schedules by hand. One file, since Halide.h is slow to compile.
#include <Halide.h>

#include <array>
#include <memory>
#include <optional>

#include "bench/peers/terms.hpp"

namespace onepass::bench::peer {
namespace {

using Halide::cast;
using Halide::Expr;
using Halide::Func;
using Halide::ImageParam;
using Halide::RDom;
using Halide::Tuple;
using Halide::Var;
using Halide::Runtime::Buffer;

const Var x("x");
const Var y("y");
const Var outer("outer");

Halide::Target target() { return Halide::get_jit_target_from_environment(); }
int lanes() { return target().natural_vector_size<float>(); }

/// Calls the machine code directly, as code that was compiled ahead of time is called. `realize`
/// would add microseconds.
class Compiled {
 public:
  Compiled(Func function, const std::vector<Halide::Argument>& inputs) {
    const Halide::Module module =
        function.compile_to_module(inputs, "run", target().with_feature(Halide::Target::JIT));
    code_ = Halide::Internal::JITModule(module, module.get_function_by_name("run"));
  }

  /// Takes the inputs, then the results.
  template <class... Buffers>
  void operator()(Buffers&&... buffers) const {
    std::array<const void*, sizeof...(buffers)> arguments{buffers.raw_buffer()...};
    if (code_.argv_function()(arguments.data()) != 0) throw std::runtime_error("a pipeline failed");
  }

 private:
  Halide::Internal::JITModule code_;
};

template <class T>
Buffer<T> over(T* values, auto... extents) {
  return Buffer<T>(values, static_cast<int>(extents)...);
}

template <class T = float>
Buffer<T> flat(const Operand& operand) {
  return over(operand.as<T>(), operand.size);
}

template <class T = float>
ImageParam image(int dimensions = 1) {
  return {Halide::type_of<T>(), dimensions};
}

Work multiply(const Operands& in) {
  const ImageParam a = image(), b = image();
  Func c;
  c(x) = a(x) * b(x);
  c.split(x, outer, x, 1 << 19).parallel(outer).vectorize(x, lanes());
  return [&in, size = in[0].size, run = Compiled(c, {a, b})](const Deliver& deliver) {
    const auto result = fresh<float>(size);
    run(flat(in[0]), flat(in[1]), over(result.get(), size));
    deliver({bytes(result.get(), size)});
  };
}

/// Halide has no loop that ends early, so each pixel takes all the steps, in registers.
Work mandelbrot(const Operands& in) {
  const Picture picture = picture_in(in);
  const Expr c_re = cast<double>(x) * Expr(3.0 / picture.width) - 2;
  const Expr c_im = cast<double>(y) * Expr(2.0 / picture.height) - 1;
  const RDom step(0, picture.steps);
  Func z;
  z(x, y) = Tuple(c_re, c_im, int{never_escapes});
  const Expr re = z(x, y)[0], im = z(x, y)[1], count = z(x, y)[2];
  z(x, y) = Tuple(re * re - im * im + c_re, 2 * re * im + c_im,
                  select(re * re + im * im >= 4, min(count, step), count));
  Func pixels;
  pixels(x, y) = cast<std::uint8_t>(z(x, y)[2]);
  pixels.split(x, outer, x, 2 * lanes()).vectorize(x).parallel(y, 8);
  z.compute_at(pixels, outer).vectorize(x).update().reorder(x, step).vectorize(x);

  const std::int64_t size = std::int64_t{picture.height} * picture.width;
  const std::shared_ptr<std::uint8_t[]> result = fresh<std::uint8_t>(size);
  return [=, run = Compiled(pixels, {})](const Deliver& deliver) {
    run(over(result.get(), picture.width, picture.height));
    deliver({bytes(result.get(), size)});
  };
}

Compiled compile_tile_sums() {
  const ImageParam v = image<std::int64_t>(2);
  const Expr requests = v(x, 0) + v(x, 1) + v(x, 2) + v(x, 3);
  const Expr responses = v(x, 4) + v(x, 5) + v(x, 6) + v(x, 7);
  Func sums;
  sums(x) = Tuple(requests, responses, requests + responses);
  sums.vectorize(x, lanes() / 2);
  return {sums, {v}};
}

/// One small pipeline serves all tiles, and compiles far sooner than one with 240 results.
Work counters(const Operands& in) {
  const std::int64_t tiles = in[0].shape[0] / channels;
  const std::int64_t rows = in[0].shape[1];
  return [=, columns = in[0].as<std::int64_t>(),
          run = std::optional<Compiled>()](const Deliver& deliver) mutable {
    if (!run) run = compile_tile_sums();
    const auto sums = fresh<std::int64_t>(tiles * sums_per_tile * rows);
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      const auto sum = [&](int i) { return over(&sums[(tile * sums_per_tile + i) * rows], rows); };
      (*run)(over(columns + tile * channels * rows, rows, channels), sum(0), sum(1), sum(2));
    }
    deliver({bytes(sums.get(), tiles * sums_per_tile * rows)});
  };
}

/// The extreme of each window, from running extremes within blocks of a window's length.
Expr rolling(const ImageParam& values, int window, Expr (*pick)(Expr, Expr),
             const Halide::LoopLevel& level) {
  const RDom i(1, window - 1);
  Func prefix, suffix;
  prefix(x, y) = values(min(y * window + x, values.width() - 1));
  suffix(x, y) = values(min(y * window + x, values.width() - 1));
  prefix(i, y) = pick(prefix(i, y), prefix(i - 1, y));
  suffix(window - 1 - i, y) = pick(suffix(window - 1 - i, y), suffix(window - i, y));
  prefix.compute_at(level);
  suffix.compute_at(level);
  const Expr last = x + window - 1;
  return pick(suffix(x % window, x / window), prefix(last % window, last / window));
}

Work window_match(const Operands& in) {
  const auto window = static_cast<int>(in[4].size);
  const ImageParam a = image<double>(), b = image<double>(), c = image<double>(),
                   d = image<double>(), lower = image<double>(), upper = image<double>();
  Func sums, base, scale, matches, counts;
  const Var block("block");
  const Expr high = rolling(b, window, Halide::max, {counts, block});
  const Expr low = rolling(c, window, Halide::min, {counts, block});
  sums(x) = a(x) + b(x) + c(x) + d(x);
  base(x) = 4 * low;
  scale(x) = Expr(0.25) / (high - low);
  const RDom k(0, window);
  const Expr v = (sums(x + k) - base(x)) * scale(x);
  matches(x) = cast<std::int64_t>(0);
  matches(x) = select(lower(k) <= v && v <= upper(k), matches(x) + 1, matches(x));
  counts(x) = matches(x);

  counts.split(x, block, x, 16384).parallel(block).split(x, outer, x, 2 * lanes()).vectorize(x);
  matches.compute_at(counts, outer).vectorize(x).update().reorder(x, k).vectorize(x);
  sums.compute_at(counts, block).vectorize(x, lanes());
  base.compute_at(counts, block);
  scale.compute_at(counts, block);
  return [&in, offsets = in[0].size - window + 1,
          run = Compiled(counts, {a, b, c, d, lower, upper})](const Deliver& deliver) {
    const auto result = fresh<std::int64_t>(offsets);
    const auto input = [&](int i) { return flat<double>(in[i]); };
    run(input(0), input(1), input(2), input(3), input(4), input(5), over(result.get(), offsets));
    deliver_matches(deliver, result.get(), offsets);
  };
}

Work black_scholes(const Operands& in) {
  const ImageParam spot = image(), strike = image(), years = image();
  const auto cdf = [](const Expr& z) { return 0.5F + 0.5F * Halide::erf(z * root_of_half); };
  const Expr spread = volatility * sqrt(years(x));
  const Expr d1 =
      (log(spot(x) / strike(x)) + (rate + volatility * volatility / 2) * years(x)) / spread;
  const Expr discounted = strike(x) * exp(-rate * years(x));
  const Expr call = spot(x) * cdf(d1) - discounted * cdf(d1 - spread);
  Func prices;
  prices(x) = Tuple(call, call - spot(x) + discounted);
  prices.split(x, outer, x, 1 << 19).parallel(outer).vectorize(x, 2 * lanes());
  return [&in, size = in[0].size,
          run = Compiled(prices, {spot, strike, years})](const Deliver& deliver) {
    const auto result = fresh<float>(2 * size);
    run(flat(in[0]), flat(in[1]), flat(in[2]), over(result.get(), size),
        over(result.get() + size, size));
    deliver({bytes(result.get(), 2 * size)});
  };
}

/// The size must be a multiple of the block.
Work distance(const Operands& in) {
  constexpr int block = 64'000;
  const int width = 2 * lanes();
  const ImageParam a = image(), b = image();
  const RDom step(0, block / width);
  const Expr i = y * block + step * width + x;
  Func partial, total;
  partial(x, y) += (a(i) - b(i)) * (a(i) - b(i));
  const RDom all(0, width, 0, a.width() / block);
  total() = cast<float>(sum(cast<double>(partial(all.x, all.y))));
  partial.compute_root().vectorize(x).update().reorder(x, step, y).vectorize(x).parallel(y);
  return [&in, run = Compiled(total, {a, b})](const Deliver& deliver) {
    float result = 0;
    run(flat(in[0]), flat(in[1]), Buffer<float>::make_scalar(&result));
    deliver({bytes(&result, 1)});
  };
}

/// Runs a pipeline from one square to another, which is `border` smaller all round.
Work on_square(const Operand& square, std::int64_t border, const Compiled& run) {
  return [&square, run, side = square.shape[0],
          inner = square.shape[0] - 2 * border](const Deliver& deliver) {
    const auto result = fresh<float>(inner * inner);
    run(over(square.as<float>(), side, side), over(result.get(), inner, inner));
    deliver({bytes(result.get(), inner * inner)});
  };
}

/// The rows must fill whole vectors.
Work softmax(const Operands& in) {
  const int width = 2 * lanes();
  const ImageParam scores = image(2);
  const RDom step(0, scores.width() / width);
  const RDom lane(0, width);
  Func lane_largest, largest, powers, lane_total, scale, shares;
  lane_largest(x, y) = scores(x, y);
  lane_largest(x, y) = max(lane_largest(x, y), scores(step * width + x, y));
  largest(y) = maximum(lane_largest(lane, y));
  powers(x, y) = exp(scores(x, y) - largest(y));
  lane_total(x, y) += powers(step * width + x, y);
  scale(y) = 1 / sum(lane_total(lane, y));
  shares(x, y) = powers(x, y) * scale(y);

  shares.split(y, outer, y, 128).parallel(outer).vectorize(x, width);
  powers.compute_at(shares, y).store_in(Halide::MemoryType::Stack).vectorize(x, width);
  for (Func reduced : {largest, scale}) reduced.compute_at(shares, y);
  for (Func by_lane : {lane_largest, lane_total}) {
    by_lane.compute_at(shares, y).vectorize(x, width).update().reorder(x, step).vectorize(x, width);
  }
  return on_square(in[0], 0, Compiled(shares, {scores}));
}

Work stencil(const Operands& in) {
  const ImageParam a = image(2);
  Func means;
  means(x, y) = (a(x + 1, y) + a(x + 1, y + 2) + a(x, y + 1) + a(x + 2, y + 1)) * 0.25F;
  means.vectorize(x, lanes()).parallel(y, 128);
  return on_square(in[0], 1, Compiled(means, {a}));
}

Compiled compile_multiply_add() {
  const ImageParam a = image(), b = image(), c = image();
  Func result;
  result(x) = a(x) * b(x) + c(x);
  result.vectorize(x, lanes());
  return {result, {a, b, c}};
}

Work multiply_add(const Operands& in) {
  return [a = flat(in[0]), b = flat(in[1]), c = flat(in[2]),
          result = Buffer<float>(static_cast<int>(in[0].size)),
          run = std::optional<Compiled>()](const Deliver& deliver) mutable {
    if (!run) run = compile_multiply_add();
    (*run)(a, b, c, result);
    deliver({bytes(result.data(), result.width())});
  };
}

void start_compiler() {
  Func reals, integers;
  reals(x) = cast<double>(x) * cast<double>(x) - cast<double>(x);
  integers(x) = x + x * 3;
  Compiled(reals, {})(Buffer<double>(3));
  Compiled(integers, {})(Buffer<int>(3));
}

}  // namespace
}  // namespace onepass::bench::peer

int main() {
  using namespace onepass::bench::peer;
  return serve(HALIDE_RELEASE,
               {{"multiply", multiply},
                {"mandelbrot", mandelbrot},
                {"mandelbrot_deep", mandelbrot},
                {"counters_small", counters},
                {"counters_first_call", counters},
                {"window_match", window_match},
                {"black_scholes", black_scholes},
                {"distance", distance},
                {"softmax", softmax},
                {"stencil", stencil},
                {"first_call", multiply_add},
                {"warm_call_into", multiply_add}},
               start_compiler);
}
