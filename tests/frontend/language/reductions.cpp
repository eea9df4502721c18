// The named reductions, over every choice of axes, type and layout.
#include <cmath>

#include "frontend/language/twin.hpp"
#include "support/batch.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Adds every reduction but `prod`, which needs inputs of its own.
void add_reductions(std::vector<Twin>& results, const Twin& a, const AxisList& axes,
                    bool keep = false) {
  for (const std::string_view name : reduction_names) {
    if (name != "prod") results.push_back(a.reduce(name, axes, keep));
  }
}

/// One of each kind of accumulator.
void check_kinds(const Twin& a, const AxisList& axes) {
  check_all({a.reduce("sum", axes), a.reduce("min", axes), a.reduce("argmax", axes),
             a.reduce("var", axes)});
}

TEST_CASE("every reduction takes every choice of axes" * sweep) {
  const Shape shape{3, 5, 19};
  const Twin a = sample(DType::float32, shape);
  for (const AxisList& axes : {AxisList{}, {0}, {1}, {-1}, {0, 1}, {2, 0}, {-2, 2}, {0, 1, 2}}) {
    std::vector results{factors(a.type, shape).reduce("prod", axes)};
    add_reductions(results, a, axes);
    check_all(results);
    check_all({a.reduce("sum", axes, true), a.reduce("argmin", axes, true)});
  }
}

TEST_CASE("without axes a reduction takes all, and typed arrays give typed results") {
  const Array<std::int8_t> a{{1, 7, 3}, {4, 5, 4}};
  CHECK(sum(a).shape() == Shape{});
  CHECK(sum(a, keepdims).shape() == Shape{1, 1});
  CHECK(sum(a, {0, 1}).shape() == Shape{});
  CHECK(sum(a, {0}).shape() == Shape{3});
  CHECK(var(a, {0}).shape() == Shape{3});
  const Array<std::int64_t> total = sum(a);
  const Array<std::int8_t> largest = max(a);
  const Array<std::int64_t> position = argmax(Array<>(a.transpose()));
  CHECK(holds(total, DType::int64, {24}));
  CHECK(holds(largest, DType::int8, {7}));
  CHECK(holds(position, {2}));
  CHECK(std::is_same_v<decltype(mean(a)), Array<double>>);
  CHECK(std::is_same_v<decltype(any(Array<>(a))), Array<bool>>);
  CHECK(std::is_same_v<decltype(var(Array<std::complex<float>>())), Array<float>>);
}

TEST_CASE("every reduction has NumPy's result type" * sweep) {
  for (const DType type : real_types) {
    std::vector results{factors(type, {3, 67}).reduce("prod", {1})};
    add_reductions(results, sample(type, {3, 67}), {1});
    check_all(results);
  }
}

TEST_CASE("a type's limits can be its minimum and maximum, and sums wrap in 64 bits") {
  std::vector<Twin> results;
  for (const DType type : real_types) {
    Values edges = edge_values(type);
    std::erase_if(edges, [](Exact x) { return std::isnan(x); });
    // A row of the lowest value, one of the highest, and one of all.
    Values rows = repeated({std::ranges::min(edges)}, 37);
    rows.resize(74, std::ranges::max(edges));
    std::ranges::copy(repeated(edges, 37), std::back_inserter(rows));
    const Twin a = stored(type, rows, {3, 37});
    for (const char* name : {"min", "max", "argmin", "argmax"})
      results.push_back(a.reduce(name, {1}));
    if (!detail::is_floating(type)) results.push_back(a.reduce("sum", {1}));
  }
  check_all(results);
}

TEST_CASE("NaN and infinity act as in NumPy, wherever they lie") {
  constexpr std::int64_t length = 37;
  Values rows = repeated({not_a_number}, length);
  for (const Values& specials : {Values{not_a_number},
                                 {exact_inf},
                                 {-exact_inf},
                                 {exact_inf, -exact_inf},
                                 {exact_inf, not_a_number},
                                 {not_a_number, not_a_number}}) {
    for (const std::size_t position : {0, 7, 16, 36}) {
      Values row = sample(DType::float64, {length}, position).values;
      for (std::size_t i = 0; i < specials.size(); ++i)
        row[(position + 9 * i) % length] = specials[i];
      rows.insert(rows.end(), row.begin(), row.end());
    }
  }
  for (const DType type : {DType::float32, DType::float64}) {
    const Twin a = stored(type, rows, {rows.size() / length, length});
    const Twin columns = stored(type, a.transpose().values, a.transpose().shape);
    std::vector<Twin> results;
    add_reductions(results, a, {1});
    add_reductions(results, columns, {0});
    check_all(results);
  }
  CHECK(std::isnan(prod(Array{0.0, 2.0, inf}).item()));
}

TEST_CASE("one element decides, in whichever part of a long array it lies") {
  const std::int64_t length = scaled(1'000'003, 40'003);
  for (const std::int64_t position : {std::int64_t{0}, length / 3, length - 1}) {
    CAPTURE(position);
    const Array here = arange(length) == position;
    const Array later = arange(length) >= position;
    const Array holed = where(here, not_a_number, 2.0);
    Batch batch;
    const auto expect = [&](const char* label, const Array<>& result, Exact value) {
      batch.expect(label, result, result.dtype(), {value});
    };
    expect("any", any(here), 1);
    expect("all", all(!here), 0);
    expect("max", max(holed), not_a_number);
    expect("sum", sum(holed), not_a_number);
    expect("nanmean", nanmean(holed), 2);
    expect("nanmin", nanmin(where(here, 2.0, not_a_number)), 2);
    expect("first of many", argmax(later), position);
    expect("first NaN", argmin(where(later, not_a_number, -inf)), position);
    batch.check();
  }
}

TEST_CASE("empty input gives the identity, or is refused if there is none") {
  const Twin none = sample(DType::float64, {0, 3});
  std::vector<Twin> results;
  for (const std::string_view name : reduction_names) {
    CAPTURE(name);
    results.push_back(none.reduce(name, {1}));
    if (name.ends_with("min") || name.ends_with("max")) {
      CHECK_RAISES(ShapeError, "(0, 3)", none.reduce(name, {0}));
    } else {
      results.push_back(none.reduce(name, {0}));
      results.push_back(none.reduce(name, {0, 1}, true));
    }
  }
  check_all(results);
}

TEST_CASE("axes of length 1 reduce to their only element") {
  std::vector<Twin> results;
  add_reductions(results, sample(DType::int8, {1, 37}), {0});
  add_reductions(results, sample(DType::float32, {}), {});
  check_all(results);
  check_kinds(sample(DType::float32, {1, 37, 1}), {1, 2});
}

TEST_CASE("rows and columns of every length" * sweep) {
  for (const auto& [count, length] : row_sizes()) {
    check_kinds(sample(DType::float32, {count, length}), {1});
    check_kinds(sample(DType::float32, {length, count}), {0});
  }
}

TEST_CASE("the last rows of a tall, narrow matrix count too") {
  for (const std::int64_t columns : {3, 17, 101}) {
    // The tallest are cut into several pieces.
    const std::int64_t rows = scaled(400'003, 30'003) * 3 / columns;
    const Array values = arange<int>(rows * columns).reshape({rows, columns});
    eval(values);
    const Array first = arange<int>(columns);
    const Array steps = values - first;
    const Array total = sum(steps, 0);
    const Array last = argmax(values, 0);
    eval(steps, total, last);
    CHECK(holds(total, Values(columns, Exact(columns) * rows * (rows - 1) / 2)));
    CHECK(holds(last, Values(columns, rows - 1)));
    CHECK(steps.item(-1) == (rows - 1) * columns);
  }
}

TEST_CASE("a large matrix goes through four loops over its rows as a small one does") {
  const auto normalised = [](const Array<float>& x) {
    const Array powers = exp(x - max(x, 1, keepdims));
    const Array total = sum(powers, 1, keepdims);
    return std::tuple(powers / max(x / total, 1, keepdims), total);
  };
  const std::int64_t rows = scaled(1031, 41);
  const Array x = sin(arange<float>(rows * 1029)).reshape({rows, 1029});
  eval(x);
  const auto all = normalised(x);
  const Work work;
  eval(all);
  CHECK(work.is_one_launch());
  for (const slice part : {slice(0, 70), slice(-70, {})}) {
    const auto [quotients, totals] = normalised(x(part));
    CHECK(holds(std::get<0>(all)(part), values_of(quotients)));
    CHECK(holds(std::get<1>(all)(part), values_of(totals)));
  }
}

TEST_CASE("rows that lie in several lines are cut both across and along those" * sweep) {
  const std::int64_t many = scaled(9001, 1201);
  for (const Shape& shape : {Shape{many, 2, 17}, {3, 2, 4 * many}, {many, 17, 2}}) {
    check_kinds(sample(DType::float32, shape), {0, 2});
  }
  const Twin a = sample(DType::float32, {many / 100, 103, 37});
  check_kinds(a[{slice(), slice(2, {})}], {0, 1});
}

TEST_CASE("whole arrays of every length" * sweep) {
  for (const std::int64_t power : Shape{8, 32, 64, 1024, 16'384, scaled(65'536, 24'576)}) {
    for (const std::int64_t length : {power - 1, power, power + 1}) {
      check_kinds(sample(DType::float64, {length}), {0});
      CHECK(agrees(factors(DType::int32, {length}).reduce("prod", {0})));
    }
  }
}

TEST_CASE("views reduce as their copies would" * sweep) {
  const Twin a = sample(DType::float32, {scaled(67, 11), 5, scaled(301, 67)});
  // With values that repeat, argmax tells the order of the view from that of memory.
  for (const Twin& view :
       {a.transpose(), a[{backwards, slice(1, {}), slice(-2, 0, -3)}],
        a[{slice(), slice(0, 1)}].broadcast_to(a.shape), a[{slice(), 0}].sliding_window(9, 1),
        (a + a[{0}]).transpose({1, 0, 2}).reshape({a.shape[0], 5, -1})}) {
    for (const AxisList& axes : {AxisList{0}, {2}, {0, 2}, {0, 1, 2}}) {
      check_all({view.reduce("sum", axes), view.reduce("argmax", axes)});
    }
  }
}

TEST_CASE("reductions feed reductions") {
  for (const Shape& shape : {Shape{5, 5}, {scaled(301, 67), scaled(301, 67)}}) {
    const Twin a = sample(DType::int32, shape);
    const Twin rows = a.reduce("max", {1}, true);
    const Twin columns = a.reduce("min", {0});
    check_all({(a - rows).reduce("sum", {1}), (a - rows).reduce("sum", {0}), a - rows - columns,
               a - rows.transpose(), a - rows[{slice({}, {}, -1)}], rows.reduce("argmin", {0, 1}),
               (a * a.reduce("sum", {0, 1})).reduce("max", {0, 1}),
               (a[{ellipsis, newaxis}][{slice(0, 3)}] * a).reduce("sum", {1})});
  }
}

TEST_CASE("a function that loops feeds reductions and scans") {
  const auto halvings = vectorize<int(int)>([](auto n) {
    Expr<int> count = 0;
    while_([&] { return n > 0; }, [&] { n /= 2, ++count; });
    return count;
  });
  Twin a = sample(DType::int32, {37, 67});
  a.array = halvings(a.array);
  for (Exact& value : a.values) value = value > 0 ? std::ilogb(value) + 1 : 0;
  for (const int axis : {0, 1}) {
    CHECK(agrees(a - a.reduce("sum", {axis}, true)));
    CHECK(agrees(a.scan("sum", axis)));
  }
}

TEST_CASE("a reduction is broadcast back to rows and columns of every length" * sweep) {
  auto sizes = row_sizes();
  // A row that is too long to be held by one subgroup.
  sizes.emplace_back(2, scaled(1 << 17, 1 << 15) + 1);
  for (const auto& [count, length] : sizes) {
    for (const int axis : {0, 1}) {
      const Twin a = sample(DType::int32, axis == 1 ? Shape{count, length} : Shape{length, count});
      const Twin lowered = a - a.reduce("max", {axis}, true);
      // The reference is too slow for a second round over the largest.
      const bool is_large = count * length > 100'000;
      CHECK(agrees(is_large ? lowered : lowered * lowered.reduce("sum", {axis}, true)));
    }
  }
}

TEST_CASE("ddof is taken from the count") {
  const Array<double> a{{1, 2, 6}, {4, 4, 4}};
  CHECK(within_ulps(var(a, 1, {.ddof = 1}), {7, 0}, 2));
  CHECK(within_ulps(var(a, {.ddof = 1}), {3.1L}, 2));
  CHECK(within_ulps(var(a, keepdims, {.ddof = 1}), {3.1L}, 2));
  CHECK(var(a, keepdims, {.ddof = 1}).shape() == Shape{1, 1});
  CHECK(within_ulps(stddev(a, 1, keepdims, {.ddof = 2}), {std::sqrt(14.0L), 0}, 2));
  CHECK(stddev(a, 1, keepdims, {.ddof = 2}).shape() == Shape{2, 1});
  CHECK(holds(var(a, 1, {.ddof = 3}), {inf, not_a_number}));
  CHECK(holds(var(a, 1, {.ddof = 4}), {inf, not_a_number}));
}

TEST_CASE("complex numbers reduce, where that needs no order") {
  for (const DType type : {DType::complex64, DType::complex128}) {
    const Array<> a = array_of(type, {1, 2, 3, -2, 0, 0, 0, 4}, {2, 2});
    const Array<> holed = array_of(type, {1, 2, 5, not_a_number, 3, 4});
    Batch batch;
    batch.expect("sum", sum(a, 0), type, {1, 2, 3, 2});
    batch.expect("prod", prod(a(0)), type, {7, 4});
    batch.expect("mean", mean(a), type, {1, 1});
    batch.expect("var", var(a, 1), detail::part_of(type), {5, 4}, 2);
    batch.expect("stddev", stddev(a(1)), detail::part_of(type), {2}, 2);
    batch.expect("count_nonzero", count_nonzero(a, 1), DType::int64, {2, 1});
    batch.expect("any", any(a, 1), DType::bool_, {1, 1});
    batch.expect("all", all(a, 1), DType::bool_, {1, 0});
    batch.expect("nansum", nansum(holed), type, {4, 6});
    batch.expect("nanmean", nanmean(holed), type, {2, 3});
    batch.expect("long sum", sum(array_of(type, repeated({1, -2}, 2 * 40'003))), type,
                 {40'003, -80'006});
    batch.check();
    CHECK_RAISES(TypeError, "complex", max(a));
    CHECK_RAISES(TypeError, "complex", argmin(a, 0));
  }
}

TEST_CASE("float sums stay accurate along every axis") {
  const std::int64_t length = scaled(1'000'003, 30'011);
  const Exact total = static_cast<Exact>(0.1F) * length;
  const Array<float> tenths(std::vector(3 * length, 0.1F));
  // Adding them one by one is thousands of ulps off.
  CHECK(within_ulps(sum(tenths), {3 * total}, 16));
  CHECK(within_ulps(sum(tenths.reshape({3, -1}), 1), Values(3, total), 16));
  CHECK(within_ulps(sum(tenths.reshape({-1, 3}), 0), Values(3, total), 16));
  CHECK(within_ulps(mean(tenths.reshape({-1, 3}).transpose(), 1), Values(3, 0.1F), 16));
  const std::int64_t rows = length / 100;
  CHECK(within_ulps(mean(tenths(slice(0, rows * 300)).reshape({rows, 300}), 0), Values(300, 0.1F),
                    16));
  CHECK(within_ulps(sum(full({length}, 0.1)), {static_cast<Exact>(0.1) * length}, 64));
}

TEST_CASE("a variance survives a large mean") {
  for (const std::int64_t length : {std::int64_t{4}, scaled(400'000, 20'000)}) {
    const Array steps = arange(length) % 2;
    CHECK(within_ulps(var(steps + 1e12), {0.25}, 1 << 20));
    CHECK(within_ulps(stddev(steps.astype<float>() + 1e5F), {0.5}, 64));
    CHECK(holds(var(full({length}, 1e15)), {0}));
  }
}

TEST_CASE("an axis that is missing or named twice is refused, with the shape") {
  const Array a = zeros({2, 3});
  CHECK_RAISES(ShapeError, "(2, 3)", sum(a, 2));
  CHECK_RAISES(ShapeError, "(2, 3)", argmax(a, -3));
  CHECK_RAISES(ShapeError, "(2, 3)", mean(a, {1, -1}));
  CHECK_RAISES(ShapeError, "()", sum(a(0, 0), 0));
  for (const std::string_view name : reduction_names) {
    CHECK_RAISES(ShapeError, std::string(name).c_str(), numbered({2}).reduce(name, {1}));
  }
}

}  // namespace
}  // namespace onepass::test
