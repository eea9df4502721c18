#include "support/test.hpp"

namespace onepass::test {
namespace {

auto product_of_rows() {
  return guvectorize("(m?, n), (n, p?) -> (m?, p?)",
                     [](View<const int, 2> a, View<const int, 2> b, View<int, 2> c) {
                       for_(0, a.shape(0), [&](auto i) {
                         for_(0, b.shape(1), [&](auto j) {
                           for_(0, a.shape(1), [&](auto k) { c(i, j) += a(i, k) * b(k, j); });
                         });
                       });
                     });
}

TEST_CASE("a function of rows broadcasts and leaves out axes as matmul does" * sweep) {
  const auto product = product_of_rows();
  const std::vector<std::pair<Shape, Shape>> cases{
      {{2, 3}, {3, 4}},          {{3}, {5, 3, 2}},
      {{40, 2, 3}, {3}},         {{3}, {3}},
      {{0, 2, 3}, {3, 2}},       {{4, 2, 0}, {0, 3}},
      {{5, 1, 2, 3}, {7, 3, 2}}, {{2, 1, 3, 1, 2, 2, 3}, {3, 1, 2, 1, 3, 1}}};
  for (const auto& [left, right] : cases) {
    const auto a = integers<int>(-9, 9, left, 1), b = integers<int>(-9, 9, right, 2);
    const Array<int> result = product(a, b);
    CHECK(result.shape() == matmul(a, b).shape());
    CHECK(identical(result, matmul(a, b)));
  }
}

TEST_CASE("rows may be long, strided, pending, borrowed or narrower, with one launch for all") {
  const auto running =
      guvectorize("(n),()->(n)", [](View<const double> x, Expr<double> start, View<double> y) {
        for_(0, x.size(), [&](auto i) { y[i] = start += x[i]; });
      });
  const Array<double> x = integers(0, 9, {45, 70}, 1).astype<double>().copy();
  const Array<double> starts = arange<double>(45).copy();
  const Work work;
  const Array<double> result = running(x, starts);
  CHECK(work.launches() == 1);
  CHECK(identical(result, cumsum(x, 1) + starts(slice(), newaxis)));
  CHECK(identical(running(x.transpose(), 0), cumsum(x.transpose(), 1)));
  CHECK(identical(running(x(slice({}, {}, -3), slice({}, {}, -2)) * 2, 1),
                  cumsum(x(slice({}, {}, -3), slice({}, {}, -2)) * 2, 1) + 1));
  CHECK(holds(running(std::vector{1.0F, 2.0F}, Array{0, 10}), {1, 3, 11, 13}));
}

TEST_CASE("outputs may be single elements, returned values or vectors") {
  using Vec3 = Vec<float, 3>;
  const auto first_above = guvectorize(
      "(n),()->(),(),()", [](View<const float> x, Expr<float> limit, View<bool> is_found) {
        for_(0, x.size(), [&](auto i) {
          if_(x[i] > limit, [&] {
            is_found[0] = true;
            return_(i, x[i]);
          });
        });
        return std::tuple{-1, 0.0F};
      });
  const auto [found, position, value] = first_above(Array<float>{{1, 5, 9}, {2, 0, 3}}, 4);
  CHECK(holds(found, DType::bool_, {1, 0}));
  CHECK(holds(position, DType::int32, {1, -1}));
  CHECK(holds(value, {5, 0}));

  const auto crossed =
      guvectorize("(3),(3)->(3)", [](Expr<Vec3> a, Expr<Vec3> b) { return cross(a, b); });
  const auto points = integers(0, 9, {50, 3}, 1).astype<float>();
  CHECK(crossed(points, Array<float>{1, 2, 3}).to_vector() ==
        cross(points, Array<float>{1, 2, 3}).to_vector());
}

TEST_CASE("what the function does not write is zero, or what the given output held") {
  const auto some = guvectorize("(n)->(n)", [](View<const int> x, View<int> y) {
    for_(0, x.size(), [&](auto i) {
      if_(x[i] == 2, [] { break_(); });
      y[i] = 7;
    });
  });
  CHECK(holds(some(Array{1, 0, 3}), {7, 7, 7}));
  CHECK(holds(some(Array{1, 2, 3}), {7, 0, 0}));

  const auto tally = guvectorize("(n)->(m)", [](View<const int> x, View<int> bins) {
    for_(0, x.size(), [&](auto i) { ++bins[x[i]]; });
  });
  const Array<int> x{{0, 2, 2}, {1, 1, 1}};
  Array<int> bins = full({2, 4}, 10).copy();
  const Array<int> before = bins;
  tally(x, bins);
  CHECK(holds(bins, {11, 10, 12, 10, 10, 13, 10, 10}));
  CHECK(sum(before).item() == 80);
  CHECK_RAISES(ShapeError, "no input gives the axis m", tally(x));
  Array<int> few = zeros<int>({2, 2});
  CHECK_RAISES(IndexError, "index 2 is outside the extent 2 of argument 2",
               (tally(x, few), few.to_vector()));
  CHECK_RAISES(ShapeError, "but the result has (2, 4)", [&] {
    Array<int> one = zeros<int>({4});
    tally(x, one);
  }());
}

TEST_CASE("shapes and functions that do not suit the signature are refused") {
  const auto product = product_of_rows();
  const auto of = [](const Shape& shape) { return zeros<int>(shape); };
  CHECK_RAISES(ShapeError, "its axis n of the signature must be 3",
               product(of({2, 3}), of({4, 2})));
  CHECK_RAISES(ShapeError, "do not broadcast", product(of({2, 2, 3}), of({3, 3, 2})));
  CHECK_RAISES(ShapeError, "gives it 1 axes", product(1, of({3})));
  CHECK_RAISES(TypeError, "use astype", product(Array<>(zeros({3})), of({3})));

  const auto copy = [](View<const int> x, View<int> y) { y[0] = x[0]; };
  for (const char* text :
       {"", "(n)", "n->n", "(n,)->(n)", "(n)->(n)x", "(0)->(n)", "(2n)->(n)", "(n?)->(n)"})
    CHECK_RAISES(ValueError, "write it like", guvectorize(text, copy));
  CHECK_RAISES(TraceError, "2 inputs and 1 outputs", guvectorize("(n),(n)->(n)", copy));
  CHECK_RAISES(TraceError, "its parameter has rank 1", guvectorize("(m,n)->(n)", copy));
}

TEST_CASE("an output starts as zeros where a counter from further out skips it") {
  const auto first_row_only = guvectorize("(m,n)->(m,n)", [](View<const int, 2> x, View<int, 2> y) {
    Expr<std::int64_t> j = 0;
    for_(0, x.shape(0),
         [&](auto i) { while_([&] { return j < x.shape(1); }, [&] { y(i, j) = 1, ++j; }); });
  });
  eval(full({40, 30}, 7) + 1);
  CHECK(sum(first_row_only(zeros<int>({40, 30}))).item() == 30);
}

TEST_CASE("a function of rows cannot tell how its threads lie") {
  CHECK_RAISES(TraceError, "no meaning in guvectorize",
               guvectorize("(n)->()", [](View<const int> x) { return warp_sum(x[0]); }));
  CHECK_RAISES(TraceError, "pass an arange",
               guvectorize("(n)->()", [](View<const int> x) { return x[0] + grid<1>(); }));
}

TEST_CASE("a loop along a row may declare memory, and index by a sum that cancels") {
  const auto totals = jit(
      [](View<const int, 2> x, View<int> sums) {
        Expr<int> s = 0;
        for_(0, x.shape(1), [&](auto i) { s += x(grid<1>(), (i + s) - s); });
        for_(0, x.shape(1), [&](auto i) {
          const auto scratch = shared<int>(8000);
          scratch[thread_idx().x] = x(grid<1>(), i);
          s += scratch[thread_idx().x];
        });
        sums[grid<1>()] = s;
      },
      {.check_bounds = false});
  const Array<int> x = arange<int>(32 * 50).reshape({32, 50});
  auto sums = zeros<int>({32});
  totals[{1, 32}](x, sums);
  CHECK(all(sums == 2 * sum(x, 1)).item());
}

}  // namespace
}  // namespace onepass::test
