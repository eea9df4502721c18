#include "support/test.hpp"

namespace onepass::test {
namespace {

using Vec3 = Vec<float, 3>;
using Mat2 = Mat<double, 2, 2>;

/// What a kernel makes of `f` on the arguments.
template <class F, class... X>
auto in_kernel(F f, X... arguments) {
  std::vector<decltype(f(arguments...))> result(1);
  jit([&](View<decltype(f(arguments...))> out, Expr<X>... x) {
    out[0] = f(x...);
  }).over(1)(result, arguments...);
  return result[0];
}

#define CHECK_BOTH(expected, expression, ...)                                                   \
  do {                                                                                          \
    const auto f = []([[maybe_unused]] auto a, [[maybe_unused]] auto b) { return expression; }; \
    CHECK(f(__VA_ARGS__) == (expected));                                                        \
    CHECK(in_kernel(f, __VA_ARGS__) == (expected));                                             \
  } while (false)

TEST_CASE("vectors compute alike on the host and in kernels") {
  const Vec3 u{3, 0, 4}, v{1, -2, 2};
  CHECK_BOTH((Vec3{5, 2, 6}), 2 * a - b, u, v);
  CHECK_BOTH((Vec3{-3, 0, -2}), -a / b, u, v);
  CHECK_BOTH(11, dot(a, b), u, v);
  CHECK_BOTH((Vec3{8, -2, -6}), cross(a, b), u, v);
  CHECK_BOTH((Vec3{0.6F, 0, 0.8F}), normalize(a), u, v);
  CHECK_BOTH((Vec3{3, -2, 7}), (decltype(a){length(b), min(b), sum(a)}), u, v);
  CHECK_BOTH((Vec3{2, 2, 3}), clip(maximum(a, abs(b)) - 1, 2, 3), u, v);
  CHECK_BOTH((Vec{0, -1, 1}), cast<int>(floor(b / 2)), u, v);
  CHECK_BOTH(v, where(a == b || a.z != 4, a, b), u, v);
  CHECK_BOTH((Vec3{9, 0, 12}), decltype(a)(a *= a[0]), u, v);
}

TEST_CASE("matrices multiply, transpose and convert") {
  const Mat2 m{{1, 2}, {3, 4}};
  const Mat<int, 2, 3> wide{{1, 0, 2}, {0, 1, 3}};
  CHECK_BOTH((Mat<double, 2, 3>{{1, 2, 8}, {3, 4, 18}}), matmul(a, b), m, wide);
  CHECK_BOTH((Vec{5.0, 11.0}), matmul(a, b), m, Vec{1, 2});
  CHECK_BOTH((Vec{7.0, 10.0}), matmul(b, a), m, Vec{1, 2});
  CHECK_BOTH((Mat2{{2, 3}, {2, 17}}), a.transpose() * Mat2({1, 1}, {1, 4}) + b, m,
             Mat2::identity());
  CHECK_BOTH((Mat<int, 2, 3>{{0, 1, 3}, {0, 2, 6}}), outer(a, b[1]), Vec{1, 2}, wide);
  CHECK_BOTH(3, a(1, 0), m, 0);
  static_assert(matmul(Mat2::identity(), Vec{1.0, 2.0}) == Vec{1.0, 2.0});
  static_assert(std::is_same_v<decltype(Vec3{} * 0.5), Vec<double, 3>>);
  static_assert(sizeof(Mat<float, 3, 3>) == 9 * sizeof(float));
}

TEST_CASE("vectors and matrices print") {
  std::ostringstream out;
  out << Mat<std::int8_t, 2, 2>{{1, 2}, {3, 4}} << Vec{0.5};
  CHECK(out.str() == "[[1, 2], [3, 4]][0.5]");
  CHECK(fmt::format("{:.1f}", Mat2{{1, 2}, {3, 4}}) == "[[1.0, 2.0], [3.0, 4.0]]");
}

TEST_CASE("an Expr may index a vector, and is checked") {
  const auto rotate = jit([](View<Vec<int, 5>> all, Expr<int> first) {
    const Expr<Vec<int, 5>> before = all[0];
    Expr<Vec<int, 5>> after;
    for_(0, 5, [&](auto k) { after[k] += before[(k + first) % 5]; });
    all[0] = after;
  });
  std::vector<Vec<int, 5>> all{{1, 2, 3, 4, 5}};
  rotate.over(1)(all, 2);
  CHECK(all[0] == Vec{3, 4, 5, 1, 2});
  CHECK_RAISES(IndexError, "index -1 is outside the extent 5 of a Vec", rotate.over(1)(all, -1));
  CHECK_RAISES(IndexError, "index 3", jit([](View<Vec3> v) { v[0][3] = 1; }));
}

TEST_CASE("an array with a vector's axis last is a view of vectors, whatever its strides") {
  const auto lengths = jit([](View<const Vec3> points, View<float> out) {
    out[grid<1>()] = dot(points[grid<1>()], Vec3{1, 10, 100});
  });
  const auto numbers = arange<float>(3 * 70).reshape({70, 3});
  for (const auto& points : {numbers, numbers.transpose().copy().transpose(),
                             numbers(slice({}, {}, -2), slice({}, {}, -1))}) {
    auto out = zeros<float>({points.shape()[0]});
    lengths.over(out.size())(points, out);
    CHECK(out.to_vector() == matmul(points, Array<float>{1, 10, 100}).to_vector());
  }
  auto out = zeros<float>({1});
  CHECK_RAISES(ShapeError, "elements of shape (3)", lengths.over(1)(zeros<float>({3, 4}), out));
}

TEST_CASE("vectors of vectors are borrowed and written as arrays") {
  std::vector<Mat2> matrices{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  const Array<double> copy = borrow(matrices).copy();
  CHECK(copy.shape() == Shape{2, 2, 2});
  (copy * 2).copy_to(Span(matrices));
  CHECK(matrices[1] == Mat2{{10, 12}, {14, 16}});
}

}  // namespace
}  // namespace onepass::test
