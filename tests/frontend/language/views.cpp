// Slices, reshapes, transposes, broadcasts and windows, of arrays from every source.
#include "frontend/array/broadcast.hpp"
#include "frontend/language/twin.hpp"

namespace onepass::test {
namespace {

/// The same numbers from each source, since each has its own way of being viewed.
class Sources {
 public:
  explicit Sources(const Shape& shape) : memory_(2 * count_of(shape), -1) {
    const Twin plain = numbered(shape);
    const auto add = [&](const char* text, Array<> array) {
      twins_.push_back({std::move(array), text, plain.type, shape, plain.values});
    };
    add("stored", plain.array);
    add("pending", array_of(plain.type, plain.values, shape) * 3 - plain.array * 2);
    add("generated", arange<int>(count_of(shape)).reshape(shape));

    // Column-major, backwards, and with gaps.
    const Values columns = plain.transpose().values;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      memory_[memory_.size() - 1 - 2 * i] = static_cast<int>(columns[i]);
    }
    Shape strides;
    std::int64_t stride = -2;
    for (const std::int64_t extent : shape)
      strides.push_back(std::exchange(stride, stride * extent));
    add("borrowed", borrow(Span(&memory_.back(), shape, strides)));
  }

  /// Each view as it is, and under arithmetic, into which it fuses.
  void check(const std::function<std::vector<Twin>(const Twin&)>& views_of) const {
    for (const Twin& source : twins_) {
      std::vector<Twin> results = views_of(source);
      for (const Twin& view : views_of(source)) results.push_back(view + view);
      check_all(results);
    }
  }

 private:
  std::vector<int> memory_;
  std::vector<Twin> twins_;
};

TEST_CASE("the reference slices as Python does") {
  const Twin a = numbered({7});
  CHECK(a[{slice(-3, 99)}].values == Values{4, 5, 6});
  CHECK(a[{slice(99, 1, -2)}].values == Values{6, 4, 2});
  CHECK(a[{slice(-99, {}, 3)}].values == Values{0, 3, 6});
  CHECK(a[{slice(1, -99, -1)}].values == Values{1, 0});
  CHECK(a[{slice(-99, {}, -1)}].values.empty());
}

TEST_CASE("slices take any bounds and any step") {
  std::vector<detail::Bound> bounds{{}, INT64_MIN, INT64_MAX};
  for (int bound = -7; bound <= 7; ++bound) bounds.emplace_back(bound);
  for (const std::int64_t length : {0, 1, 5}) {
    const Twin a = numbered({length});
    for (const std::int64_t step : Shape{1, 2, 3, 5, INT64_MAX, -1, -2, -4, -6, INT64_MIN}) {
      for (const detail::Bound start : bounds) {
        for (const detail::Bound stop : bounds) REQUIRE(agrees(a[{slice(start, stop, step)}]));
      }
    }
  }
}

TEST_CASE("integers, slices, newaxis and ellipsis mix") {
  Sources({4, 5, 6}).check([](const Twin& a) {
    return std::vector{a[{}],
                       a[{-1}],
                       a[{1, -2, 3}],
                       a[{slice(), 2}],
                       a[{ellipsis, -6}],
                       a[{3, ellipsis, backwards}],
                       a[{1, 2, ellipsis, 3}],
                       a[{newaxis, slice(1, 3), newaxis, ellipsis, newaxis}],
                       a[{backwards, slice(-1, 0, -3), slice(1, 99, 2)}],
                       a[{slice(), slice(3, 3)}],
                       a[{slice(1, {}), backwards}][{backwards, slice(1, {}, 2)}][{1}]};
  });
}

TEST_CASE("reshape keeps row-major order, whatever the layout") {
  Sources({4, 3, 6}).check([](const Twin& a) {
    const Twin turned = a.transpose({1, 0, 2});
    return std::vector{a.reshape({-1}),
                       a.reshape({2, -1, 1, 4}),
                       a.reshape({9, 8})[{slice(1, {}, 2), backwards}],
                       turned.reshape({3, 2, 2, 3, 2}),
                       turned.reshape({12, 6}),
                       turned.reshape({9, 8}).transpose().reshape({-1, 12})[{backwards}],
                       a[{ellipsis, slice(0, 5)}].reshape({-1}),
                       a[{ellipsis, slice({}, {}, 2)}].reshape({-1}),
                       a[{backwards, backwards, backwards}].reshape({-1}),
                       a[{1, 2, slice(3, 4)}].reshape({}),
                       a[{slice(0, 0)}].reshape({3, -1, 2})};
  });
}

TEST_CASE("transpose takes the axes in any order") {
  Sources({3, 4, 5}).check([](const Twin& a) {
    std::vector results{a.transpose(), a.transpose({-1, 0, -2}), a[{1, 1, 1}].transpose()};
    AxisList axes{0, 1, 2};
    while (std::ranges::next_permutation(axes).found) results.push_back(a.transpose(axes));
    return results;
  });
}

TEST_CASE("broadcast_to and sliding_window repeat elements") {
  Sources({3, 7}).check([](const Twin& a) {
    const Twin column = a[{slice(), slice(2, 3)}];
    return std::vector{a.broadcast_to({2, 3, 7}),
                       a.broadcast_to({0, 3, 7}),
                       column.broadcast_to({3, 4}).reshape({-1}),
                       a[{1, 1}].broadcast_to({5}),
                       a.sliding_window(1, 1),
                       a.sliding_window(7, -1),
                       a.sliding_window(2, 0).sliding_window(3, 1),
                       a[{backwards, backwards}].sliding_window(3, 1).reshape({-1}),
                       a.sliding_window(4, 1)[{ellipsis, slice({}, {}, 2), backwards}]};
  });
}

TEST_CASE("large views cross vectors, tiles and threads") {
  Sources({scaled(301, 37), scaled(403, 67)}).check([](const Twin& a) {
    return std::vector{a.transpose(), a.transpose().reshape({-1}),
                       a[{slice(1, -1), slice(-2, 0, -3)}]};
  });
}

TEST_CASE("views see through broadcasting, and through the results of one call") {
  const Twin table = numbered({4, 1}) * numbered({5}) + numbered({3, 1, 1});
  const Twin square = numbered({6, 6}) + numbered({6});
  check_all({table[{2, backwards, slice(1, 4)}], table.transpose().reshape({6, 10}),
             table.sliding_window(2, 1), square - square.transpose() * square[{backwards}]});

  const auto both = vectorize<std::tuple<int, int>(int)>([](auto x) { return std::tuple{x, -x}; });
  const auto [same, negated] = both(arange<int>(4));
  CHECK(holds(same(slice(1, {})) * 10 + negated(slice(2, {}, -1)), {8, 19, 30}));
}

TEST_CASE("views work on elements of every size") {
  std::vector<Twin> results;
  for (const DType type : real_types) {
    const Twin a = sample(type, {5, 37});
    results.push_back(a.transpose()[{backwards}].astype(DType::float64));
  }
  check_all(results);
  const Array<> complex = array_of(DType::complex128, {1, 2, 3, 4, 5, 6, 7, 8}, {2, 2});
  CHECK(holds(complex.transpose()(backwards), {3, 4, 7, 8, 1, 2, 5, 6}));
  CHECK(holds(conj(complex).transpose().flatten(), {1, -2, 5, -6, 3, -4, 7, -8}));
}

TEST_CASE("generated arrays keep their values under a view") {
  CHECK(holds(linspace(0, 1, 5)(slice({}, {}, -2)), {1, 0.5, 0}));
  CHECK(holds(arange(0.5, 4.0)(slice(1, {}, 2)), {1.5, 3.5}));
  CHECK(holds(full({2, 3}, 7).transpose()(1), {7, 7}));
  // Far too large to be stored first.
  const Array huge = arange(std::int64_t{1} << 44).reshape({-1, 1 << 20});
  CHECK(holds(huge.transpose()(3, slice(-2, {})), {0x1p44 - 0x1p21 + 3, 0x1p44 - 0x1p20 + 3}));
}

TEST_CASE("a view of a stored array is its memory, with other strides") {
  const Array a = numbered({4, 6}).array.as<int>();
  const int* const first = a.span().data();
  const Work work;
  const auto check = [&](const Array<int>& view, std::int64_t offset, const Shape& strides) {
    eval(view);
    CHECK(view.span().data() == first + offset);
    CHECK(view.span().strides() == strides);
  };
  check(a(2), 12, {1});
  check(a(backwards, slice(1, {}, 2)), 19, {-6, 2});
  check(a.transpose(), 0, {1, 6});
  check(a.flatten(), 0, {1});
  check(a.transpose().reshape({2, 3, 4}), 0, {3, 1, 6});
  check(broadcast_to(a(1), {3, 6}), 6, {0, 1});
  check(sliding_window(a, 2, 0), 0, {6, 1, 6});
  CHECK(work.launches() == 0);
}

TEST_CASE("a view is read by item, copy_to, printing, tables and other targets") {
  for (const bool is_pending : {false, true}) {
    CAPTURE(is_pending);
    const Array a = numbered({3, 4}).array.as<int>();
    const auto view = [&] { return (is_pending ? a + 0 : a).transpose()(slice({}, {}, -2)); };
    CHECK(view().item(1, -1) == 9);
    CHECK(view().item(2) == 11);
    CHECK(fmt::format("{}", view()) == "[[3, 7, 11],\n [1, 5, 9]]");

    std::vector<double> memory(6);
    view().copy_to(memory);
    CHECK(memory == std::vector<double>{3, 7, 11, 1, 5, 9});
    view().copy_to(Span(memory.data(), {2, 3}, {1, 2}));
    CHECK(memory == std::vector<double>{3, 1, 7, 5, 11, 9});

    const Array there = view().to(Target::interpreter);
    CHECK(there.target() == Target::interpreter);
    CHECK(holds(there, {3, 7, 11, 1, 5, 9}));
    CHECK(there(1).target() == Target::interpreter);
    CHECK(holds(there(1, backwards).to(default_target()) * 2, {18, 10, 2}));

    Table table;
    table.set("top", view()(0));
    table.set("bottom", view()(1, backwards));
    CHECK(holds(row_sum(table), {12, 12, 12}));
    CHECK(holds(table["bottom"](slice(1, {})), {5, 1}));
  }
  CHECK(fmt::format("{}", numbered({5000}).array(slice({}, {}, -2))) ==
        "[4999, 4997, 4995, ..., 5, 3, 1]");
}

TEST_CASE("kernels read views, and write them without touching the original") {
  const auto add = jit([](View<const int, 2> in, View<int, 2> out) {
    auto [x, y] = grid<2>();
    out(y, x) += in(y, x);
  });
  const Twin a = numbered({37, 41});
  const auto view = [](const Twin& x, int kind) {
    if (kind == 0) return x[{slice(2, 11), slice(1, 36)}];
    if (kind == 1) return x.transpose()[{slice(-1, 4, -4), slice(-3, {}, -1)}];
    if (kind == 2) return x[{3, slice(0, 35)}].broadcast_to({9, 35});
    if (kind == 3) return x.reshape({-1})[{slice(5, 320)}].reshape({9, 35});
    return x.reshape({-1})[{slice(0, 43)}].sliding_window(35, 0);
  };
  for (int kind = 0; kind < 5; ++kind) {
    const Twin in = view(a, (kind + 1) % 5);
    // Elements that shared memory must come apart, even when nobody else holds it.
    for (const bool is_shared : {true, false}) {
      Twin expected = view(a, kind) + in;
      Array out = (is_shared ? view(a, kind) : view(numbered(a.shape), kind)).array.as<int>();
      add.over(35, 9)(in.array.as<int>(), out);
      expected.array = out;
      CHECK(agrees(expected));
    }
  }
  CHECK(agrees(a));
}

TEST_CASE("a copy has row-major memory of its own") {
  const Array a(std::vector{1, 2, 3, 4, 5, 6}, {2, 3});
  const Array flipped = a.transpose().copy();
  CHECK(flipped.span().strides() == Shape{2, 1});
  CHECK(holds(flipped, {1, 4, 2, 5, 3, 6}));
  const Array row = a(0).copy();
  CHECK(row.span().data() != a.span().data());
  CHECK(a(slice(0, 0)).copy().shape() == Shape{0, 3});
}

TEST_CASE("a view is a value") {
  Array<int> a{1, 2, 3, 4};
  const Array tail = a(slice(2, {}));
  a += 10;
  eval(a);
  Array head = a(slice(0, 2));
  head *= 2;
  CHECK(holds(head, {22, 24}));
  CHECK(holds(a, {11, 12, 13, 14}));
  a = {};
  CHECK(holds(tail, {3, 4}));
}

TEST_CASE("memory is not reused in place while another element still needs it") {
  const std::int64_t side = scaled(449, 67);
  const auto update = [&](const std::function<Twin(const Twin&)>& f) {
    // The input is gone before the result is evaluated.
    const Twin result = f(numbered({side, side}));
    CHECK(agrees(result));
  };
  update([](const Twin& a) { return a + a.transpose(); });
  update([](const Twin& a) { return a[{backwards}] - a; });
  update([](const Twin& a) { return a - a[{0}]; });
  update([](const Twin& a) { return a[{slice(2, {})}] * a[{slice(2, {})}]; });
  update([](const Twin& a) { return a[{slice(1, {})}] + a[{slice({}, -1)}]; });
  update([](const Twin& a) { return a[{0}].broadcast_to(a.shape) + numbered({a.shape[0], 1}); });
  update([](const Twin& a) { return a - a.reduce("max", {0}); });
  update([](const Twin& a) { return a - a.reduce("max", {1}); });
  update([](const Twin& a) { return a - a.reduce("max", {1}, true); });
}

TEST_CASE("a view that cannot be taken is refused, with the shapes") {
  const Array a = zeros({2, 3});
  CHECK_RAISES(IndexError, "(2, 3)", a(2));
  CHECK_RAISES(IndexError, "(2, 3)", a(0, -4));
  CHECK_RAISES(IndexError, "(2, 3)", a(SIZE_MAX));
  CHECK_RAISES(IndexError, "(2, 3)", a(0, 0, 0));
  CHECK_RAISES(IndexError, "(0, 3)", zeros({0, 3})(0));
  CHECK_RAISES(IndexError, "ellipsis", a(ellipsis, ellipsis));
  CHECK_RAISES(ValueError, "step", a(slice({}, {}, 0)));

  for (const Shape& shape : {Shape{4}, {4, -1}, {-1, -1}, {-2, -3}, {0, -1}, {}}) {
    CHECK_RAISES(ShapeError, "(2, 3)", a.reshape(shape));
  }
  CHECK_RAISES(ShapeError, "(4, 2)", a.reshape({4, 2}));
  CHECK_RAISES(ShapeError, "(0, 3)", zeros({0, 3}).reshape({0, -1}));
  // The product wraps around to 6.
  CHECK_RAISES(LimitError, "reshape", a.reshape({11, 1'676'976'733'973'595'602}));

  for (const AxisList& axes : {AxisList{0}, {0, 0}, {1, -1}, {0, 2}, {0, 1, 2}}) {
    CHECK_RAISES(ShapeError, "(2, 3)", a.transpose(axes));
  }
  for (const Shape& shape : {Shape{3}, {2, 1}, {4, 3}}) {
    CHECK_RAISES(ShapeError, "(2, 3)", broadcast_to(a, shape));
  }
  CHECK_RAISES(ShapeError, "-1", broadcast_to(a, {-1, 2, 3}));
  CHECK_RAISES(LimitError, "broadcast_to", broadcast_to(a, {INT64_MAX / 2, 2, 3}));
  CHECK_RAISES(LimitError, "64", a(std::vector<Index>(63, newaxis)));

  CHECK_RAISES(ShapeError, "(2, 3)", sliding_window(a, 4));
  CHECK_RAISES(ShapeError, "(2, 3)", sliding_window(a, 0));
  CHECK_RAISES(ShapeError, "(2, 3)", sliding_window(a, 1, 2));
  CHECK_RAISES(ShapeError, "()", sliding_window(a(0, 0), 1));
}

}  // namespace
}  // namespace onepass::test
