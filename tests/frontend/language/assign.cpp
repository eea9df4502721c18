// Writing to a part of an array, and joining arrays.
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("assign writes the part that the same indices would read") {
  const std::vector<Picks> parts{{},
                                 {-1},
                                 {1, 2, -3},
                                 {ellipsis, 0},
                                 {slice(1, 3), newaxis, backwards},
                                 {backwards, slice({}, {}, 2), slice(-2, 3, -5)},
                                 {slice(), slice(2, 2)}};
  for (const Picks& part : parts) {
    Twin a = numbered({4, 5, 37});
    a.assign(part, sample(DType::int32, a[part].shape));
    CHECK(agrees(a));
  }
}

TEST_CASE("assigned values broadcast and widen") {
  Twin a = sample(DType::float64, {4, 37});
  a.assign({slice(1, 3)}, sample(DType::int8, {37}));
  a.assign({slice(), slice(5, 9)}, numbered({4, 1}));
  a.assign({-1, slice(20, {})}, sample(DType::float32, {}));
  CHECK(agrees(a));

  Array<float> floats{1, 2, 3};
  floats.assign({0}, 0.5);
  floats.assign({1}, 7);
  floats.assign({slice(2, {})}, Array<float>{{7}}.reshape({1, 1, 1}));
  CHECK(holds(floats, DType::float32, {0.5, 7, 7}));

  Array<std::complex<float>> complex{{1, 2}, {3, 4}, {5, 6}};
  complex.assign({slice(0, 2)}, floats(slice(0, 2)));
  CHECK(holds(complex, {0.5, 0, 7, 0, 5, 6}));
}

TEST_CASE("assign reads all of its values before it writes") {
  const std::int64_t side = scaled(449, 67);
  Twin a = numbered({side, side});
  a.assign({slice(1, {})}, a[{slice({}, -1)}]);
  a.assign({ellipsis, slice({}, -1)}, a[{ellipsis, slice(1, {})}] + a[{ellipsis, slice({}, -1)}]);
  a.assign({}, a.transpose());
  a.assign({backwards}, a);
  a.assign({slice(), 3}, a[{5}]);
  a.assign({slice(2, 9)}, a[{slice(2, 9)}] - a[{4}]);
  a.assign({slice(0, 4)}, a.reduce("max", {0}) - a[{slice(0, 4)}]);
  a.assign({0}, a[{0}].take(numbered({side})[{backwards}], 0));
  CHECK(agrees(a));

  // Here nothing but the argument holds the old values, which invites writing in place.
  Array b = numbered({side * side}).array.as<int>();
  b.assign({slice(1, {})}, b(slice({}, -1)) * 2);
  Values expected{0};
  for (std::int64_t i = 0; i + 1 < b.size(); ++i) expected.push_back(2 * i);
  CHECK(holds(b, expected));
}

TEST_CASE("assign writes in place when nothing else holds the array") {
  Array<int> a(std::vector(large_length, 1));
  const int* const address = a.span().data();
  const Work work;
  a.assign({slice(0, 2)}, Array<int>{5, 6});
  a.assign({-1}, 9);
  CHECK(a.span().data() == address);
  if (fuses()) CHECK(work.launches() <= 2);
  CHECK(holds(a(slice(0, 3)), {5, 6, 1}));
  CHECK(holds(a(slice(-2, {})), {1, 9}));
}

TEST_CASE("assign changes no copy, view or borrowed memory") {
  Array<int> a{1, 2, 3};
  const Array copy = a;
  Array view = a(backwards);
  const Array elsewhere = a.to(Target::interpreter);
  a.assign({0}, 9);
  view.assign({1}, 8);
  CHECK(holds(a, {9, 2, 3}));
  CHECK(holds(view, {3, 8, 1}));
  CHECK(holds(copy, {1, 2, 3}));
  CHECK(holds(elsewhere, {1, 2, 3}));

  const std::vector<int> memory{1, 2, 3};
  Array borrowed = borrow(memory);
  borrowed.assign({1}, 0);
  CHECK(holds(borrowed, {1, 0, 3}));
  CHECK(memory == std::vector{1, 2, 3});
}

TEST_CASE("assign of a borrow or a take runs at once, to the whole array as to a part") {
  for (const int first : {0, 1}) {
    std::vector memory(3 - first, 1);
    Array<int> a{1, 0, 0};
    a.assign({slice(first, {})}, borrow(memory));
    memory[0] = 9;
    CHECK(holds(a, {1, 1, 1}));
    CHECK_RAISES(IndexError, "take", a.assign({slice(first, {})}, take(a, Array{5})),
                 synchronize());
    if (default_target() != Target::cuda) CHECK(holds(a, {1, 1, 1}));
  }
}

TEST_CASE("assign to a pending array or a view writes one element for each index") {
  const auto check = [](Twin a) {
    a.assign({1, slice(0, 2)}, sample(DType::int32, {2}));
    CHECK(agrees(a));
  };
  check(numbered({3, 1}) + numbered({4}));
  check({zeros<int>({2, 2}), "zeros", DType::int32, {2, 2}, Values(4)});
  // Named, so that the arrays under the views are gone.
  Twin turned = numbered({4, 3}).transpose();
  Twin repeated = numbered({4}).broadcast_to({3, 4});
  Twin windows = numbered({6}).sliding_window(4, 0);
  Twin later = numbered({5, 4})[{slice(2, {})}];
  for (Twin* view : {&turned, &repeated, &windows, &later}) check(std::move(*view));
}

TEST_CASE("an assign that is refused changes nothing") {
  Array<> a = Array<int>{{1, 2, 3}, {4, 5, 6}};
  CHECK_RAISES(ShapeError, "(2)", a.assign({0}, Array<int>{1, 2}));
  CHECK_RAISES(ShapeError, "(2, 3)", a.assign({0}, a));
  CHECK_RAISES(IndexError, "(2, 3)", a.assign({2}, 0));
  CHECK_RAISES(TypeError, "float64", a.assign({0}, Array<double>{1, 2, 3}));
  CHECK_RAISES(TypeError, "int32", a.assign({0}, 0.5));
  CHECK_RAISES(ValueError, "4294967296", a.assign({0}, std::int64_t{1} << 32));
  CHECK(holds(a, DType::int32, {1, 2, 3, 4, 5, 6}));
}

TEST_CASE("concatenate and stack join along any axis") {
  const Twin a = numbered({3, 4, 37});
  const Twin turned = sample(DType::int32, {37, 4, 3}).transpose();
  for (int axis = -4; axis < 4; ++axis) {
    CHECK(agrees(Twin::stack({a, turned, a - turned}, axis)));
    if (axis == -4 || axis == 3) continue;
    Picks one((axis + 3) % 3, slice());
    Picks none = one;
    one.emplace_back(slice(1, 2));
    none.emplace_back(slice(0, 0));
    CHECK(agrees(Twin::concatenate({a[none], a, turned[one], a[none], a - turned}, axis)));
  }
  check_all({Twin::concatenate({a}, 1), Twin::stack({a[{0, 0, 1}], a[{1, 0, 0}]}, 0)});
}

TEST_CASE("long arrays join, and so do many") {
  const Twin column = numbered({scaled(large_length, 5003)});
  check_all({Twin::concatenate({column, column[{backwards}]}, 0),
             Twin::stack({column, column + column}, 1)});

  std::vector<Twin> parts;
  parts.reserve(300);
  for (int i = 0; i < 300; ++i) parts.push_back(sample(DType::int16, {2 + i % 7}, i));
  const Work work;
  CHECK(agrees(Twin::concatenate(parts, 0)));
  if (fuses()) CHECK(work.compilations() <= 4);
}

TEST_CASE("arrays of different types join in one that holds them all") {
  const std::vector<Array<>> parts{Array<std::uint8_t>{200}, Array<std::int8_t>{-1}};
  CHECK(holds(concatenate(parts), {200, -1}));
  CHECK(holds(stack(std::vector<Array<>>{Array{16'777'217}, Array{0.5F}}), DType::float64,
              {16'777'217, 0.5}));
}

TEST_CASE("arrays that do not fit together are not joined") {
  const Array a = zeros({2, 3});
  const Array b = zeros({2, 4});
  CHECK_RAISES(ShapeError, "(2, 3)", concatenate({a, b}));
  CHECK_RAISES(ShapeError, "(2, 4)", concatenate({a, b}));
  CHECK_RAISES(ShapeError, "(2, 3)", concatenate({a, a(0)}));
  CHECK_RAISES(ShapeError, "(1, 3)", concatenate({a, a(slice(0, 1))}, 1));
  CHECK_RAISES(ShapeError, "(2, 4)", stack({a, b}, 1));
  CHECK_RAISES(ShapeError, "(2, 3)", concatenate({a, a}, 2));
  CHECK_RAISES(ShapeError, "(2, 3)", stack({a, a}, -4));
  CHECK_RAISES(ShapeError, "()", concatenate({a(0, 0), a(0, 0)}));
  CHECK_RAISES(ValueError, "concatenate", concatenate(std::vector<Array<>>()));
}

}  // namespace
}  // namespace onepass::test
