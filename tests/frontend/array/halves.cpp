// Halves as the elements of arrays, kernels and tables.
#include "support/folder.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class A, class T>
constexpr bool is_array_of = std::is_same_v<A, Array<T>>;

TEST_CASE("arithmetic on halves is done in float, and a store rounds") {
  const Array<float16> small = Array<float>{1, 2049, 1e6}.astype<float16>();
  CHECK(holds(small + small, DType::float32, {2, 4096, inf}));
  CHECK(Array<float>{257}.astype<bfloat16>().astype<float>().item() == 256);

  static_assert(is_array_of<decltype(-small), float>);
  static_assert(is_array_of<decltype(exp(small)), float>);
  static_assert(is_array_of<decltype(small * 2), float> &&
                is_array_of<decltype(small * 0.5), double>);
  CHECK(holds(Array<>(small) + Array<bfloat16>{1}, DType::float32, {2, 2049, inf}));
  CHECK(holds(Array<>(small) * float16(2), DType::float32, {2, 4096, inf}));
  CHECK(holds(minimum(small, float16(3)), DType::float16, {1, 3, 3}));
  CHECK(holds(where(small > 1, small, flip(small)), DType::float16, {inf, 2048, inf}));
  CHECK(holds(small.astype<std::int16_t>(), {1, 2048, 32767}));
  CHECK(holds(small.astype<std::complex<double>>(), {1, 0, 2048, 0, inf, 0}));

  // The rounding in the middle survives fusion.
  const Work work;
  CHECK(holds((small + 1).astype<float16>() - small, {1, 0, not_a_number}));
  CHECK(work.is_one_launch());

  Array<float16> x = small;
  x += 3;
  x.assign({2}, 0.1);
  CHECK(holds(x, DType::float16, {4, 2052, float16(0.1)}));
  CHECK(x.item<double>(1) == 2052);
  CHECK_RAISES(TypeError, "float16, which bfloat16 cannot hold", Array<>(x).item<bfloat16>(0));
}

TEST_CASE_TEMPLATE("halves are made, borrowed, moved and written out", H, float16, bfloat16) {
  constexpr DType type = detail::dtype_of<H>;
  CHECK(holds(concatenate({zeros<H>({1}), ones<H>({1}), full<H>({1}, 0.1), arange<H>(2, 4),
                           linspace<H>(0, 1, 3)}),
              type, {0, 1, H(0.1), 2, 3, 0, 0.5, 1}));
  std::vector<H> memory{1, 2, 3, 4, 5, 6};
  const Array<H> matrix = borrow(Span(memory.data(), {2, 3})).copy();
  matrix.transpose().copy_to(Span(memory.data(), {3, 2}));
  CHECK(identical({memory.begin(), memory.end()}, {1, 4, 2, 5, 3, 6}));
  CHECK(holds(take(matrix.flatten(), Array{5, 0}), type, {6, 1}));
  CHECK(holds(pad(matrix(0), {1, 1}), type, {0, 1, 2, 3, 0}));
  CHECK(holds(compress(matrix(1) > 4, matrix(1)), type, {5, 6}));
  CHECK(holds(flatnonzero(Array<H>{-0.0, not_a_number, 0, 1}), {1, 3}));
  // Each trip rounds, so the count stops where its steps become 2.
  const auto count = [](const auto& x) { return cast<H>(x + 1); };
  CHECK(holds(iterate(3000, count, matrix(0)), Values(3, 1 << std::numeric_limits<H>::digits)));
}

TEST_CASE_TEMPLATE("random halves stay below 1", H, float16, bfloat16) {
  const Array<H> x = uniform<H>({20'000}, 1);
  CHECK(max(x).item() == 1 - std::numeric_limits<H>::epsilon() / 2);
  CHECK(std::abs(mean(x).item() - 0.5) < 0.01);
  CHECK(holds(normal<H>({50}, 1), values_of(cast<H>(normal<float>({50}, 1)))));
}

TEST_CASE_TEMPLATE("sums and products of halves do not round to halves", H, float16, bfloat16) {
  const Array<H> x = ones<H>({70'001}).copy();
  static_assert(is_array_of<decltype(sum(x)), float> && is_array_of<decltype(max(x)), H>);
  static_assert(is_array_of<decltype(matmul(x, x)), float>);
  CHECK(sum(x).item() == 70'001);
  CHECK(cumsum(x).item(-1) == 70'001);
  CHECK(matmul(x, x).item() == 70'001);
  const Array<H> matrix = ones<H>({19, 301}).copy();
  CHECK(holds(matmul(matrix, matrix.transpose()), Values(19 * 19, 301)));

  // A function of the user's keeps its own type.
  const auto halving = vectorize<H(H, H)>([](auto a, auto b) { return a / 2 + b; });
  CHECK(
      holds(halving.accumulate(Array<H>{8192, 0.25, 32}), detail::dtype_of<H>, {8192, 4096, 2080}));
  const auto plus = vectorize<H(H, H)>([](auto a, auto b) { return a + b; });
  CHECK(holds(plus.reduce(x(slice(0, 4096))), detail::dtype_of<H>, {4096}));
}

TEST_CASE_TEMPLATE("add_at rounds after each half that it adds", H, float16, bfloat16) {
  Array<H> bins = zeros<H>({2});
  bins.add_at(zeros<int>({5000}), 1);
  CHECK(holds(bins, {1 << std::numeric_limits<H>::digits, 0}));
}

/// The formula gives for halves what it gives for the same values as floats, in this type.
void check_against_floats(const std::string& formula, DType half, DType type) {
  Values values = random_values(half, 120, 1);
  values[7] = values[50];
  values[99] = not_a_number;
  const Array<> x = array_of(half, values, {3, 40});
  const Array<> floats = array_of(DType::float32, values, {3, 40});
  INFO(formula, " of ", half);
  CHECK(holds(evaluate(formula, {{"x", x}, {"v", x(0)}}), type,
              values_of(evaluate(formula, {{"x", floats}, {"v", floats(0)}}).astype(type))));
}

TEST_CASE("functions that pick or move elements keep the half type" * sweep) {
  for (const DType half : half_types) {
    for (const char* formula :
         {"min(x, axis=0)", "nanmax(x)", "cummax(x, 1)", "sort(x)", "sort(x, 0, descending=True)",
          "partition(v, 5)", "unique(x)", "tril(x)", "diag(v)", "repeat(v, 2)", "tile(v, 2)",
          "full_like(v, 2)", "ptp(x, axis=1)", "nan_to_num(x)", "clip(x, -1, 2)",
          "where(x > 0, x, 0)"})
      check_against_floats(formula, half, half);
  }
}

TEST_CASE("functions that compute give float for halves" * sweep) {
  for (const DType half : half_types) {
    for (const char* formula : {"x * 0.1 + 1",
                                "x ** 2",
                                "round(x, 1)",
                                "sum(x, axis=1)",
                                "prod(x, axis=0)",
                                "nanmean(x)",
                                "std(v)",
                                "nanvar(x)",
                                "cumsum(v)",
                                "nancumsum(x)",
                                "rolling_mean(x, 20)",
                                "rolling_min(x, 20)",
                                "median(v)",
                                "nanquantile(x, 0.3)",
                                "average(v, weights=abs(v))",
                                "trace(x)",
                                "vector_norm(v)",
                                "gradient(v)",
                                "trapezoid(v)",
                                "convolve(v, v)",
                                "polyval(sign(v), v)",
                                "x @ v",
                                "outer(v, v)"})
      check_against_floats(formula, half, DType::float32);
    for (const char* formula : {"argmax(x, axis=1)", "argsort(x)", "nanargmin(x)",
                                "searchsorted(sort(v), x)", "count_nonzero(x)"})
      check_against_floats(formula, half, DType::int64);
    for (const char* formula : {"isin(x, v)", "isclose(x, v)", "isnan(x)", "all(x)"})
      check_against_floats(formula, half, DType::bool_);
  }
}

TEST_CASE("functions that formulas lack or pad take halves") {
  const Array<float16> x{3, -1, 3, 0.5};
  const auto [best, places] = top_k(x, 2);
  CHECK(holds(best, DType::float16, {3, 3}));
  CHECK(holds(places, {0, 2}));
  CHECK(holds(rolling_max(Array<>(x), 2), DType::float16, {3, 3, 3}));
  CHECK(holds(diff(Array<>(x)), DType::float16, {-4, 4, -2.5}));
  CHECK(holds(std::get<0>(histogram(x, 2)), {2, 2}));
  CHECK(holds(bincount(Array{0, 0, 1, 1}, x), {2, 3.5}));
  CHECK(holds(nan_to_num(Array<float16>{inf}), {65504}));
}

TEST_CASE("a constant in a formula is compared as the half beside it") {
  const Array<float16> x{0.1, 0, inf};
  CHECK(holds(evaluate("x == 0.1", {{"x", x}}), {1, 0, 0}));
  CHECK(holds(evaluate("x in [0.1, 70000]", {{"x", x}}), {1, 0, 0}));
  CHECK(holds(evaluate("x > 70000 or x < 1e-9", {{"x", x}}), {0, 1, 1}));
  CHECK(
      holds(evaluate("maximum(x, 1e-9)", {{"x", x}}), DType::float32, {float16(0.1), 1e-9F, inf}));
  CHECK(holds(evaluate("bfloat16(x + 257)", {{"x", x}}), DType::bfloat16, {258, 256, inf}));
}

TEST_CASE_FIXTURE(EmptyFolder, "tables of halves are added, printed, and go through CSV") {
  Table table;
  table.set("a", Array<float16>{2048, 0.1});
  table.set("b", Array<float16>{1, not_a_number});
  CHECK(holds(row_sum(table), DType::float32, {2049, not_a_number}));
  CHECK(holds(row_mean(table), DType::float32, {1024.5, not_a_number}));
  CHECK(holds(row_min(table), DType::float16, {1, not_a_number}));
  CHECK(fmt::format("{}", table).starts_with("   a    b\n2048    1\n 0.1  nan"));

  write_csv("a.csv", table);
  CHECK(holds(read_csv("a.csv")["a"], DType::float64, values_of(table["a"])));
  const Table back = read_csv("a.csv", {.types = {{"a", DType::float16}, {"b", DType::bfloat16}}});
  CHECK(holds(back["a"], DType::float16, values_of(table["a"])));
  CHECK(holds(back["b"], DType::bfloat16, {1, not_a_number}));
  table.set("a", Array{1e5, 1.0});
  write_csv("a.csv", table);
  CHECK_RAISES(Error, "float16", read_csv("a.csv", {.types = {{"a", DType::float16}}}));
}

TEST_CASE_TEMPLATE("kernels hold halves in variables and all memories", H, float16, bfloat16) {
  const auto reverse = jit([](View<const H> in, View<H> out, Expr<H> scale) {
    const auto tile = shared<H>(50);
    const auto own = local<H>(2);
    const Expr t = thread_idx().x;
    own[t % 2] = in[t] * scale;
    tile[t] = own[t % 2];
    sync_threads();
    Expr<H> total = 0.1;
    for_(0, 3, [&](auto) { total += tile[49 - t]; });
    out[t] = total;
  });
  const Values values = random_values(detail::dtype_of<H>, 50, 1);
  Values expected;
  for (const Exact value : values) {
    const H scaled = H(value) * H(0.3);
    H total = 0.1;
    for (int i = 0; i < 3; ++i) total += scaled;
    expected.insert(expected.begin(), total);
  }
  Array<H> out = zeros<H>({50});
  reverse[{1, 50}](array_of(detail::dtype_of<H>, values), out, 0.3);
  CHECK(holds(out, expected));
}

TEST_CASE_TEMPLATE("threads that update the same half all count", H, float16, bfloat16) {
  constexpr int bins = 401;
  const auto count = jit([](View<H> h) { h[grid<1>() % bins] += 1; });
  // The first guess of a compare-and-swap is 0, which equals -0. No guess equals a NaN.
  std::vector<H> first(bins, -0.0);
  first[1] = not_a_number;
  Array<H> h(first);
  count.over(bins * 250)(h);
  Values expected(bins, 250);
  expected[1] = not_a_number;
  CHECK(holds(h, expected));

  const auto in_block = jit([](View<H> out) {
    const auto total = shared<H>(1);
    if_(thread_idx().x == 0, [&] { total[0] = 100; });
    sync_threads();
    total[0] -= 0.5;
    sync_threads();
    if_(thread_idx().x == 0, [&] { out[0] = total[0]; });
  });
  in_block[{1, 64}](h);
  CHECK(h.item(0) == 68);
}

}  // namespace
}  // namespace onepass::test
