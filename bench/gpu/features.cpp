#include "bench/gpu/features.hpp"

#include <future>
#include <onepass/onepass.hpp>
#include <stdexcept>

#include "bench/gpu/card.hpp"
#include "bench/harness/inputs.hpp"

namespace onepass::bench {
namespace {

using Arrays = std::vector<Array<>>;

// Several blocks of threads, and no multiple of a warp or a vector.
constexpr std::int64_t rows = 67;
constexpr std::int64_t columns = 131;
constexpr std::int64_t size = rows * columns;

/// Uniform in [0, limit).
template <class T>
Array<T> input(Target target, std::uint64_t seed, double limit = 1, std::int64_t count = size) {
  return random_array<T>(seed, count, limit).to(target);
}

template <class Expected>
void require_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const Expected&) {
    return;
  }
  throw std::runtime_error("an error went unreported");
}

Arrays arithmetic(Target target) {
  const auto x = input<float>(target, 1);
  const auto y = input<double>(target, 2) + 1;
  const auto i = input<int>(target, 3, 1000) - 500;
  const auto bytes = input<std::uint8_t>(target, 4, 255);
  return {sqrt(x) * x - x / (x + 3), y * y + 1 / y,       i / (bytes + 1),
          mod(i, 7) ^ (bytes << 3),  where(i < 0, x, -x), cast<std::int8_t>(x * 300),
          x < 0.5F && bytes > 9};
}

Arrays maths(Target target) {
  const auto functions = [](const auto& x) {
    return exp(x) + log1p(x) + erf(x) + tanh(x) + sin(x * 100) + pow(x, x) + atan2(x, 1 - x);
  };
  const auto x = input<double>(target, 1);
  const auto z = make_complex(x, 1 - x);
  return {functions(input<float>(target, 2)), functions(x), exp(z) / (z * z + 2)};
}

Arrays views(Target target) {
  const auto m = input<float>(target, 1).reshape({rows, columns});
  auto changed = m;
  changed.assign({slice(1, {}, 2), slice(3, 40)}, 7);
  return {m.transpose() + m(slice(), 0), m(slice({}, {}, -1), slice(1, {}, 3)) * 2,
          concatenate(Arrays{m, changed}, 1), take(m, input<int>(target, 2, rows, 50), 0)};
}

/// One launch with over 4 KiB of arguments.
Arrays many_arguments(Target target) {
  Arrays sums;
  for (std::uint64_t i = 0; i < 200; ++i) {
    sums.emplace_back(input<int>(target, 2 * i, 1000, 37) +
                      input<int>(target, 2 * i + 1, 1000, 37));
  }
  return sums;
}

Arrays reductions(Target target) {
  const auto x = input<float>(target, 1, 1, 8 * size);
  const auto m = input<double>(target, 2).reshape({rows, columns});
  const auto powers = exp(m - max(m, 1, keepdims));
  return {sum(x), argmax(x), var(m, 0), min(x.reshape({-1, 4}), 1),
          powers / sum(powers, 1, keepdims)};
}

Arrays scans(Target target) {
  const auto x = input<int>(target, 1, 1000);
  return {cumsum(x), cumsum(x.reshape({rows, columns}), 0)};
}

Arrays windows(Target target) {
  const auto x = input<double>(target, 1);
  return {rolling_max(x, 100), rolling_mean(x, 5), rolling_stddev(x, 40)};
}

Arrays selection(Target target) {
  const auto x = input<double>(target, 1);
  const auto bins = input<int>(target, 2, 100);
  return {compress(x < 0.3, x), bincount(bins), bincount(bins, x)};
}

Arrays sorts(Target target) {
  return {sort(input<float>(target, 1).reshape({rows, columns}), 0),
          sort(input<double>(target, 3) - 0.5), argsort(input<int>(target, 2, 100))};
}

Arrays writes(Target target) {
  const auto at = input<int>(target, 1, 100);
  auto last = zeros<int>({100}).to(target);
  auto counts = last;
  last.put(at, input<int>(target, 2, 1000));
  counts.add_at(at, 1);
  return {last, counts};
}

/// Large enough to be taken patch by patch.
Arrays stencil(Target target) {
  auto u = input<float>(target, 1, 1, 1030L * 1030).reshape({1030, 1030});
  const slice inner(1, -1);
  u.assign({inner, inner}, u(slice(0, -2), inner) + u(inner, slice(2, {})));
  return {u};
}

/// A graph that is repeated, one whose numbers change, and a loop that the card runs by itself.
Arrays graphs(Target target) {
  using Ints = Array<std::int64_t>;
  const auto turn = [](const Ints& i, const Ints& x) { return (roll(x, 1) + i) % 1009; };
  const auto turns = compile([&](const Ints& x, const Ints& i) { return iterate(4, turn, x + i); });
  Ints x = iterate(300, turn, input<std::int64_t>(target, 1, 1000, columns));
  for (std::int64_t call = 0; call < 8; ++call) eval(x = turns(x, call));
  return {iterate_while([](const Ints& y) { return min(y) < 1100; },
                        [](const Ints& y) { return roll(y, 1) + 50; }, x)};
}

Arrays random_numbers(Target target) {
  return {uniform<float>({size}, 1).to(target), normal({size}, 2).to(target)};
}

Arrays control_flow(Target target) {
  const auto collatz_steps = vectorize<int(int)>([](auto start) {
    Expr<int> n = start;
    Expr<int> steps = 0;
    while_([&] { return n > 1; },
           [&] {
             if_(n % 2 == 0, [&] { n /= 2; }, [&] { n = 3 * n + 1; });
             steps += 1;
           });
    return steps;
  });
  const auto hash = vectorize<int(int, int)>([](auto a, auto b) { return (a * 31 + b) % 1009; });
  const auto i = input<int>(target, 1, 100);
  return {collatz_steps(i), hash.reduce(i.reshape({rows, columns}), 1)};
}

/// Uses more shared memory than the 48 KiB that a kernel gets without asking.
Arrays shared_memory(Target target) {
  static constexpr int threads = 128;
  const auto reverse_blocks = jit([](View<const double> in, View<double> out) {
    auto staged = shared<double>(threads, 50);
    auto digits = local<int>(3);
    const auto t = thread_idx().x;
    for_(0, 3, [&](auto k) { digits[k] = t * k; });
    staged(t, 49) = in[grid<1>()] + digits[t % 3];
    sync_threads();
    out[grid<1>()] = staged(threads - 1 - t, 49);
  });
  auto out = zeros<double>({5 * threads}).to(target);
  reverse_blocks[{5, threads}](input<double>(target, 1), out);
  return {out};
}

Arrays atomics(Target target) {
  const auto update = jit([](View<const int, 3> in, View<std::int64_t> sums, View<float> highest) {
    auto [x, y, z] = grid<3>();
    const Expr<int> value = in(z, y, x);
    atomic_add(sums[value % 8], value);
    atomic_max(highest[y], value);
    if_(x + y + z == 0, [&] { print_("The first value is {}.", value); });
  });
  auto sums = zeros<std::int64_t>({8}).to(target);
  auto highest = zeros<float>({5}).to(target);
  update.over(columns, 5, 3)(input<int>(target, 1, 1000, 15 * columns).reshape({3, 5, columns}),
                             sums, highest);
  return {sums, highest};
}

/// The target must still work after each error.
Arrays errors(Target target) {
  const auto x = input<float>(target, 1);
  const auto launch = [&](const auto& kernel) {
    auto out = x;
    kernel[{2, 64}](out);
    synchronize(target);
  };
  require_error<IndexError>([&] { launch(jit([](View<float> a) { a[grid<1>() - 1] = 0; })); });
  require_error<LaunchError>([&] {
    launch(jit([](View<float> a) { if_(a[grid<1>()] < 0.5F, [] { sync_threads(); }); }));
  });
  require_error<IndexError>([&] { eval(take(x, Array{size})); });
  return {x + 1};
}

/// Copies through pinned memory and straight from the user's, then lends memory through DLPack.
Arrays transfers(Target target) {
  std::vector<double> large = random_array<double>(1, 5 * size, 1).to_vector();
  std::vector<double> small(large.begin(), large.begin() + columns);
  for (std::vector<double>* host : {&large, &small}) (borrow(*host).to(target) * 2).copy_to(*host);
  return {from_dlpack(to_dlpack(Array(large).to(target) * 2)), Array(small).to(target) * 2};
}

/// Threads with streams of their own read one array, and the default stream adds their results.
Arrays streams(Target target) {
  const Card card;
  const auto x = input<int>(target, 1, 1000).copy();
  std::vector<std::future<Array<int>>> parts;
  for (int i = 0; i < 4; ++i) {
    const Target own = target == Target::cuda ? target.stream(card.new_stream()) : target;
    parts.push_back(std::async(std::launch::async, [=] { return (x.to(own) * i).copy(); }));
  }
  auto total = x;
  for (auto& part : parts) total += part.get().to(target);
  return {total};
}

Arrays tables(Target target) {
  Table table;
  table.set("key", input<int>(target, 1, 50));
  table.set("price", input<double>(target, 2));
  table.set("cost", evaluate("where(key > 9, price * key, 0)", table));
  const Table chosen = table.filter(table["price"] < 0.5).sort_by("key");
  return {row_sum(chosen)};
}

/// A profile puts events around each launch.
Arrays profiling(Target target) {
  const Profile profile;
  const auto doubled = (input<float>(target, 1) * 2).copy();
  fmt::print("{}", profile.report());
  return {doubled};
}

}  // namespace

const std::vector<Feature>& features() {
  static const std::vector<Feature> all{
      {"arithmetic", arithmetic},
      {"maths", maths, 2e-6},
      {"views", views},
      {"many_arguments", many_arguments},
      {"reductions", reductions, 1e-7},
      {"scans", scans},
      {"windows", windows, 1e-12},
      {"selection", selection, 1e-12},
      {"sorts", sorts},
      {"writes", writes},
      {"stencil", stencil},
      {"graphs", graphs},
      {"random_numbers", random_numbers, 1e-12},
      {"control_flow", control_flow},
      {"shared_memory", shared_memory},
      {"atomics", atomics},
      {"errors", errors},
      {"transfers", transfers},
      {"streams", streams},
      {"tables", tables, 1e-12},
      {"profiling", profiling},
  };
  return all;
}

}  // namespace onepass::bench
