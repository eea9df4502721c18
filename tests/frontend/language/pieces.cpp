// Writes and joins in the graph: their values, and how little work they take.
#include "support/test.hpp"

namespace onepass::test {
namespace {

const slice inner(1, -1);
const slice before(0, -2);
const slice after(2, {});

std::int64_t bytes_written(const Plan& plan) {
  std::int64_t bytes = 0;
  for (const Plan::Kernel& kernel : plan.kernels()) bytes += kernel.bytes_written();
  return bytes;
}

TEST_CASE("writes and joins launch nothing until they are read") {
  auto a = arange<int>(4).copy();
  const Work work;
  a.assign({1}, 7);
  a.assign({slice({}, {}, 2)}, a(slice(1, {}, 2)));
  const Array all = concatenate({roll(a, 1), pad(a, 1), stack({a, a}).flatten()});
  CHECK(work.launches() == 0);
  CHECK(holds(all, {3, 7, 7, 3, 0, 7, 7, 3, 3, 0, 7, 7, 3, 3, 7, 7, 3, 3}));
}

TEST_CASE("a time step with its boundary conditions is one launch, with no select") {
  auto p = arange<int>(20).reshape({4, 5}).copy();
  p.assign({inner, inner}, p(before, inner) + p(after, inner) + p(inner, before) + p(inner, after));
  p.assign({slice(), 0}, p(slice(), 1));
  p.assign({slice(), -1}, p(slice(), -2));
  p.assign({-1}, 0);
  if (fuses()) {
    const std::string code = explain(p).kernels().at(0).ir();
    CHECK(code.find("where") == std::string::npos);
    CHECK(code.find("modulo") == std::string::npos);
  }
  const Work work;
  eval(p);
  CHECK(work.is_one_launch());
  CHECK(holds(p, {1, 1, 2, 3, 3, 24, 24, 28, 32, 32, 44, 44, 48, 52, 52, 0, 0, 0, 0, 0}));
}

TEST_CASE("the edges of a periodic stencil share the interior's code") {
  const Array a = arange<int>(64 * 64).reshape({64, 64}).copy();
  const Array around = roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1);
  if (default_target() == Target::cpu) {
    const Plan::Kernel kernel = explain(around).kernels().at(0);
    CHECK(kernel.stages() == 9);
    CHECK(kernel.bodies() <= 2);
  }
  const Work work;
  eval(around);
  CHECK(work.is_one_launch());
  CHECK(around.item(0, 0) == 63 * 64 + 64 + 63 + 1);
  CHECK(around.item(5, 7) == 4 * (5 * 64 + 7));
}

TEST_CASE("a write in place touches only its part, even if it reads the array") {
  auto a = arange<int>(128 * 128).reshape({128, 128}).copy();
  const int* address = a.span().data();
  a.assign({slice(1, {}), slice(1, {})},
           a(slice(1, {}), slice(1, {})) - a(slice(1, {}), 0, newaxis) * a(0, slice(1, {})));
  if (fuses()) CHECK(bytes_written(explain(a)) == 127 * 127 * 4);
  CHECK(a.span().data() == address);
  CHECK(a.item(2, 3) == 259 - 256 * 3);

  // These read what they overwrite, so only the rows are copied out first.
  a.assign({0}, a(0, slice({}, {}, -1)));
  CHECK(bytes_written(explain(a)) <= 2 * 128 * 4);
  CHECK(a.span().data() == address);
  CHECK(holds(a(0, slice(0, 2)), {127, 126}));
}

TEST_CASE("each version of an array keeps its values, in any order of evaluation") {
  for (const bool is_backwards : {false, true}) {
    std::vector<Array<int>> versions{zeros<int>({3, 2}).copy()};
    for (int row = 0; row < 3; ++row) {
      Array next = versions.back();
      next.assign({row}, next(row - 1) + row + 1);
      versions.push_back(next);
    }
    const std::vector<Values> expected{
        {0, 0, 0, 0, 0, 0}, {1, 1, 0, 0, 0, 0}, {1, 1, 3, 3, 0, 0}, {1, 1, 3, 3, 6, 6}};
    for (std::size_t i = 0; i < 4; ++i)
      CHECK(holds(versions[is_backwards ? 3 - i : i], expected[is_backwards ? 3 - i : i]));
  }
}

TEST_CASE("a write may borrow the array's own memory") {
  if (default_target() == Target::cuda) return;
  auto a = arange<int>(100).copy();
  a.assign({slice(1, {})}, borrow(a.span())(slice({}, 0, -1)));
  CHECK(holds(a(slice(-2, {})), {2, 1}));
}

TEST_CASE("roll moves elements round the end") {
  const Array<int> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(holds(roll(m, 1), {6, 1, 2, 3, 4, 5}));
  CHECK(holds(roll(m, -7, -1), {2, 3, 1, 5, 6, 4}));
  CHECK(holds(roll(m, 1, {0, 1}), {6, 4, 5, 3, 1, 2}));
  CHECK(holds(roll(m, {1, 1}, 1), {2, 3, 1, 5, 6, 4}));
  CHECK(holds(roll(m, INT64_MIN, 0), {1, 2, 3, 4, 5, 6}));
  CHECK(holds(roll(m, 1, 1)(slice(), slice({}, {}, -2)).transpose(), {2, 5, 3, 6}));
  CHECK(holds(sum(roll(m, 1, 0) * m, 1), {32, 32}));
  CHECK(roll(zeros({0, 2}), 1, 0).shape() == Shape{0, 2});
  CHECK_RAISES(ShapeError, "no axis 2", roll(m, 1, 2));
  CHECK_RAISES(ShapeError, "3 shifts for 2 axes", roll(m, {1, 1, 1}, {0, 1}));
}

TEST_CASE("pad fills margins of any width as NumPy does") {
  const auto source_of = [](PadMode mode, int position, int count) {
    while (position < 0 || position >= count) {
      const int mirror = mode == PadMode::reflect ? 0 : 1;
      if (mode == PadMode::edge || count == 1) return std::clamp(position, 0, count - 1);
      position = mode == PadMode::wrap ? (position + 100 * count) % count
                 : position < 0        ? -position - mirror
                                       : 2 * count - 2 + mirror - position;
    }
    return position;
  };
  for (const PadMode mode : {PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
    for (const auto& [count, width] : {std::pair{1, 2}, {3, 2}, {3, 4}, {2, 25}}) {
      Values expected;
      for (int position = -width; position <= count; ++position)
        expected.emplace_back(source_of(mode, position, count));
      CHECK(holds(pad(arange<int>(count).copy(), {width, 1}, {.mode = mode}), expected));
    }
  }
  const Array<float> m{{1, 2}, {3, 4}};
  CHECK(holds(pad(m, {{1, 0}, {0, 1}}, {.value = 0.5}), DType::float32,
              {0.5, 0.5, 0.5, 1, 2, 0.5, 3, 4, 0.5}));
  CHECK(holds(pad(zeros<bool>({0}), 1), {0, 0}));
  CHECK_RAISES(ValueError, "negative", pad(m, -1));
  CHECK_RAISES(ValueError, "only for", pad(m, 1, {.mode = PadMode::edge, .value = 0}));
  CHECK_RAISES(ValueError, "empty", pad(zeros({0}), 1, {.mode = PadMode::wrap}));
  CHECK_RAISES(ValueError, "300", pad(zeros<std::uint8_t>({1}), 1, {.value = 300}));
  CHECK_RAISES(ShapeError, "3 pairs", pad(m, {{1, 1}, {1, 1}, {1, 1}}));
  CHECK_RAISES(LimitError, "pad", pad(m, INT64_MAX));
}

TEST_CASE("a join reads borrowed memory, and finds a bad index, at once") {
  std::vector memory{1, 2};
  const Array rolled = roll(borrow(memory), 1);
  const Array joined = concatenate({borrow(memory), borrow(memory) * 2});
  memory = {0, 0};
  CHECK(holds(rolled, {2, 1}));
  CHECK(holds(joined, {1, 2, 2, 4}));
  CHECK_RAISES(IndexError, "index 5", stack({rolled, take(rolled, Array{0, 5})}));
}

TEST_CASE("put and add_at go through their indices in order") {
  const Array<int> indices{2, 0, -1};
  auto a = zeros<std::int8_t>({3});
  a.put(indices, Array<std::int8_t>{7, 8, 100});
  const Array first = a;
  a.add_at(indices, 20);
  CHECK(holds(a, {28, 0, -116}));
  CHECK(holds(first, {8, 0, 100}));

  auto m = arange<double>(6).reshape({2, 3});
  m.put(Array<int>{{5, 0}}, -1);
  m.add_at(indices, Array<double>{{10}, {100}}, 1);
  CHECK(holds(m, {9, 1, 22, 103, 4, 199}));
  // The values are read before anything is written.
  m.put(Array{1, 0}, m, 0);
  CHECK(holds(m, {103, 4, 199, 9, 1, 22}));

  auto wide = zeros<std::complex<float>>({2, 40});
  wide.add_at(Array{1, 1, 0}, arange<float>(40), 0);
  CHECK(holds(real(wide)(slice(), -1), {39, 78}));
}

TEST_CASE("a put that is refused changes nothing") {
  Array<int> a{1, 2, 3};
  CHECK_RAISES(IndexError, "put: index 3 is outside the extent 3", a.put(Array{0, 3}, 9));
  CHECK_RAISES(IndexError, "add_at: index -4", a.add_at(Array{0, -4}, 9));
  CHECK_RAISES(ShapeError, "do not broadcast", a.put(Array{0, 1}, a));
  CHECK_RAISES(TypeError, "must be integers", a.put(Array<>(Array{0.5}), 9));
  CHECK(holds(a, {1, 2, 3}));
}

TEST_CASE("an integer array with no axes is an index") {
  auto cube = arange<int>(24).reshape({2, 3, 4}).copy();
  const Array one = full({}, 1);
  const Array last = full<std::int8_t>({}, -1);
  CHECK(holds(cube(one, 2), {20, 21, 22, 23}));
  CHECK(holds(cube(slice({}, {}, -1), one, slice(1, {}, 2)), {17, 19, 5, 7}));
  CHECK(holds(cube(one, newaxis, slice(), last), {15, 19, 23}));
  CHECK(cube.flatten()(argmax(cube)).item() == 23);

  cube.assign({one, slice(1, {}), last}, Array{-1, -2});
  CHECK(holds(cube(1, slice(), 3), {15, -1, -2}));

  const Array outside = cube(0, one + 2);
  CHECK_RAISES(IndexError, "index 3 is outside the extent 3 of axis 1", eval(outside));
  CHECK_RAISES(IndexError, "assign: index 2", cube.assign({one + 1}, 0));
  CHECK(cube.item(1, 0, 0) == 12);
  CHECK_RAISES(IndexError, "use take", cube(Array{0, 1}));
}

}  // namespace
}  // namespace onepass::test
