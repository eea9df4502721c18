// NumPy's functions on 10 million elements, against NumPy. bench/peers/functions_numpy.py has the
// same calls. Views are left out, since neither side touches their elements.
#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t size = 10'000'000;

struct Inputs {
  /// Normal and uniform numbers.
  Array<double> x = normal({size}, 1).copy();
  Array<double> u = uniform({size}, 2).copy();
  /// `x` with a tenth of it NaN, and as `float`.
  Array<double> gaps = where(u < 0.1, constants::nan, x).copy();
  Array<float> f = x.astype<float>().copy();
  /// Integers below 100,000.
  Array<std::int64_t> n = integers(0, 100'000, {size}, 3).copy();
  /// 1,000 rising numbers.
  Array<double> table = sort(x(slice(0, 1000))).copy();
  /// `x` in 10,000 rows.
  Array<double> m = x.reshape({10'000, 1000});
};

/// What two right answers have in common.
enum class Shared : std::uint8_t { all, middle, length };

using Results = std::vector<Array<>>;

struct Case {
  std::string name;
  Results (*compute)(const Inputs& in);
  Shared shared = Shared::all;
};

Results results_of(const Array<>& result) { return {result}; }
template <class A, class B>
Results results_of(const std::pair<A, B>& results) {
  return {results.first, results.second};
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CASE(name, call, ...)                                             \
  Case {                                                                  \
    #name,                                                                \
        [](const Inputs& in) {                                            \
          [[maybe_unused]] const auto& [x, u, gaps, f, n, table, m] = in; \
          return results_of(call);                                        \
        },                                                                \
        __VA_ARGS__                                                       \
  }

std::vector<Case> cases() {
  return {
      CASE(sign, sign(x)),
      CASE(square, square(x)),
      CASE(logaddexp, logaddexp(x, u)),
      CASE(nan_to_num, nan_to_num(gaps)),
      CASE(isclose, isclose(x, u)),
      CASE(allclose, allclose(x, u)),
      CASE(array_equal, array_equal(x, u)),
      CASE(select, select({x > 1, x > 0}, {x, u})),
      CASE(full_like, full_like(x, 3)),
      CASE(tile, tile(table, 10'000)),
      CASE(repeat, repeat(x(slice(0, size / 2)), 2)),
      CASE(repeat_unevenly, repeat(x, n % 3)),
      CASE(tril, tril(m)),
      CASE(take_along_axis, take_along_axis(m, n.reshape(m.shape()) % 1000)),
      CASE(cross, cross(x(slice(1, {})).reshape({-1, 3}), u(slice(1, {})).reshape({-1, 3}))),
      CASE(vector_norm, vector_norm(m, 1)),
      CASE(ptp, ptp(x)),
      CASE(average, average(x, {.weights = u})),
      CASE(nanvar, nanvar(gaps)),
      CASE(nanargmax, nanargmax(gaps)),
      CASE(nancumsum, nancumsum(gaps)),
      CASE(cummax, cummax(x)),
      CASE(cov, cov(x.reshape({10, -1}))),
      CASE(corrcoef, corrcoef(x, u)),
      CASE(diff, diff(x)),
      CASE(gradient, gradient(x)),
      CASE(trapezoid, trapezoid(x, u)),
      CASE(convolve_5, convolve(x, table(slice(0, 5)))),
      CASE(convolve_100, convolve(x, table(slice(0, 100)), "same")),
      CASE(polyval, polyval(table(slice(0, 8)), u)),
      CASE(sort, sort(x)),
      CASE(sort_floats, sort(f)),
      CASE(sort_integers, sort(n)),
      CASE(sort_rows, sort(m)),
      CASE(argsort, argsort(x)),
      CASE(partition, partition(x, size / 2), Shared::middle),
      CASE(argpartition, argpartition(x, size / 2), Shared::middle),
      CASE(top_k, top_k(x, 100)),
      CASE(median, median(x)),
      CASE(median_rows, median(m, 1)),
      CASE(median_columns, median(m, 0)),
      CASE(median_of_5, median(x.reshape({-1, 5}), 1)),
      CASE(nanmedian, nanmedian(gaps)),
      CASE(quantile, quantile(x, {0.05, 0.25, 0.5, 0.75, 0.95})),
      CASE(searchsorted, searchsorted(table, x)),
      CASE(digitize, digitize(x, table)),
      CASE(interp, interp(x, table, u(slice(0, 1000)))),
      CASE(isin, isin(n, n(slice(0, 1000)))),
      CASE(nonzero, nonzero(m > 1)[0]),
      CASE(unique, unique(x)),
      CASE(unique_counts, unique_counts(n).counts),
      CASE(unique_inverse, unique_inverse(n).inverse_indices),
      CASE(histogram, histogram(x, 100)),
      CASE(histogram_edges, histogram(x, table)),
      CASE(histogram2d, std::get<0>(histogram2d(x, u, 100))),
      CASE(bincount, bincount(n, n)),
      CASE(integers, integers(0, 1000, {size}, 1), Shared::length),
      CASE(permutation, permutation(x, 1), Shared::length),
      CASE(choice, choice(table, {size}, 1), Shared::length),
  };
}

/// Accepts NumPy's results if they are onepass's, up to rounding.
Check check_against(const Results& ours, Shared shared) {
  return [=](Bytes bytes) {
    for (const Array<>& own : ours) {
      const auto agrees = [&]<class T>(T) {
        if (bytes.size() < own.size() * sizeof(T)) return false;
        const Array<T> theirs =
            borrow(Span(reinterpret_cast<const T*>(bytes.data()), {own.size()}));
        bytes = bytes.subspan(own.size() * sizeof(T));
        const slice part = shared == Shared::all      ? slice()
                           : shared == Shared::middle ? slice(size / 2, size / 2 + 1)
                                                      : slice(0, 0);
        return allclose(own.flatten()(part), theirs(part), {.rtol = 1e-9}).item();
      };
      const DType type = own.dtype();
      if (!(type == DType::bool_     ? agrees(bool{})
            : type == DType::float32 ? agrees(float{})
            : type == DType::float64 ? agrees(double{})
                                     : agrees(std::int64_t{})))
        return false;
    }
    return bytes.empty();
  };
}

void race_function(benchmark::State& state, const Case& call) {
  const Inputs in;
  const Task task{"function_" + call.name,
                  {input_of(in.x), input_of(in.u), input_of(in.gaps), input_of(in.f),
                   input_of(in.n), input_of(in.table)},
                  check_against(call.compute(in), call.shared)};
  const Standing standing =
      compete(state, {.task = task,
                      .kind = Kind::function,
                      .onepass = warm("onepass", [&] { eval(call.compute(in)); }),
                      .name = call.name});
  standing.report_speed_up_over("NumPy", at_least(1));
}

[[maybe_unused]] const bool are_added = [] {
  for (const Case& call : cases())
    benchmark::RegisterBenchmark(("function/" + call.name).c_str(), race_function, call)
        ->Apply(rounds<3>);
  return true;
}();

}  // namespace
}  // namespace onepass::bench
