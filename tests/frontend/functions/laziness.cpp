#include "support/test.hpp"

namespace onepass::test {
namespace {

using Reals = Array<double>;

/// One call of each kind of function whose result has a known shape.
std::vector<Array<>> known_shapes(const Reals& x) {
  const Reals m = x.reshape({2, 3});
  const Array<std::int64_t> seed = argmax(x);
  return {sort(m, 0, {.descending = true}),
          take_along_axis(m, argsort(m)),
          partition(x, 2),
          top_k(x, 2).second,
          nanmedian(m, 1),
          quantile(x, x / 10),
          searchsorted(sort(x), x),
          digitize(x, sort(x)),
          isin(x, tile(x, 3) + 1),
          interp(x - 0.5, sort(x), x),
          histogram(x, 3).first,
          std::get<0>(histogram2d(x, flip(x), 2)),
          average(x, {.weights = x}),
          cov(m),
          nanargmin(x),
          cummax(x),
          diff(x, {.append = 0}),
          gradient(m),
          convolve(x, m(0)),
          polyval(m(1), x),
          cross(m(0), m(1)),
          repeat(diag(x), 2),
          allclose(x, full_like(x, 1)),
          permutation(x, seed),
          choice(x, {2}, seed, {.replace = false, .p = x / sum(x)}),
          integers(0, 9, {3}, seed)};
}

TEST_CASE("functions whose shapes are known can be recorded") {
  const Reals x{4, 1, 3, 9, 5, 2};
  const std::vector<Array<>> direct = known_shapes(x);
  const std::vector<Array<>> recorded = compile(known_shapes)(x);
  eval(direct, recorded);
  for (std::size_t i = 0; i < direct.size(); ++i) {
    CAPTURE(i);
    CHECK(holds(recorded[i], direct[i].dtype(), values_of(direct[i])));
  }
}

TEST_CASE("results stay on their arguments' target") {
  const Target other = default_target() == Target::interpreter ? Target::cpu : Target::interpreter;
  if (!available(other)) return;
  const Reals x = Reals{4, 1, 3, 9, 5, 2}.to(other);
  std::vector<Array<>> results = known_shapes(x);
  results.insert(results.end(), {quantile(x, {0.5}), searchsorted(x, 2), select({x > 2}, {1}),
                                 unique_all(x).inverse_indices, histogram(x, {0, 5}).first,
                                 evaluate("interp(x, [0, 1], [2, 3])", {{"x", x}})});
  for (std::size_t i = 0; i < results.size(); ++i) {
    CAPTURE(i);
    CHECK(results[i].target() == other);
  }
  CHECK(default_target() != other);
}

TEST_CASE("functions whose shapes depend on values cannot be recorded") {
  const auto record = [](auto f) { return compile(f)(Array<int>{1, 2}); };
  using Ints = const Array<int>&;
  CHECK_RAISES(TraceError, "no values", record([](Ints x) { return unique_counts(x).counts; }));
  CHECK_RAISES(TraceError, "no values", record([](Ints x) { return nonzero(x); }));
  CHECK_RAISES(TraceError, "no values", record([](Ints x) { return repeat(x, x); }));
}

TEST_CASE("a requirement on values fails when the result is evaluated, and again") {
  const Reals x{1, -1};
  const Work work;
  const Reals mean = average(x, {.weights = x});
  const auto [heights, edges] = histogram(x / 0.0);
  CHECK(work.launches() == 0);
  for (int time = 0; time < 2; ++time) CHECK_RAISES(ValueError, "weights add up to 0", mean.item());
  CHECK_RAISES(ValueError, "not finite", heights.to_vector());
  CHECK_RAISES(ValueError, "not finite", edges.to_vector());

  const auto binned = compile([](const Reals& bins) { return digitize(1.5, bins); });
  CHECK(binned(Reals{1, 2, 3}).item() == 1);
  CHECK_RAISES(ValueError, "bins must rise or fall", binned(Reals{1, 3, 2}).item());
}

TEST_CASE("a search fuses with the work around it") {
  const Reals table = linspace(0, 1, 1000).copy();
  const Reals x = uniform({5000}, 1).copy();
  const Work work;
  eval(interp(x * x, table, table) + searchsorted(table, x));
  CHECK((!fuses() || work.launches() <= 2));
}

}  // namespace
}  // namespace onepass::test
