#include <clocale>
#include <numbers>

#include "sample.hpp"

using namespace onepass;
using namespace onepass::test;
using enum DType;

namespace {

constexpr double missing = not_a_number;
constexpr Exact endless = std::numeric_limits<Exact>::infinity();

struct Case {
  const char* formula;
  DType type;
  /// One value stands for all rows.
  Values values;
};

void check(std::initializer_list<Case> cases) {
  const Table table = sample();
  for (const Case& each : cases) {
    INFO(std::string(each.formula));
    const Array<> result = evaluate(each.formula, table);
    CHECK(holds(result, each.type,
                each.values.size() == 1 ? repeated(each.values, result.size()) : each.values));
  }
}

}  // namespace

TEST_CASE("operators bind as in Python") {
  check({{"-a**2", int64, {0, -4, -25}},
         {"2**-1", float64, {0.5}},
         {"2**3**2", int64, {512}},
         {"-2**-2*4", float64, {-1}},
         {"10 - 3 - 2 * 2 // 3 % 5", int64, {6}},
         {"1 << 2 + 1", int64, {8}},
         {"1 | 2 ^ 7 & 12", int64, {7}},
         {"not a > 1 and m", bool_, {1, 0, 0}},
         {"k or m and not k and a < 0", bool_, {1, 1, 0}},
         {"0 < a < 5 <= b + 2", bool_, {0, 1, 0}},
         {"(0 < a) < 1", bool_, {1, 0, 0}},
         {" \t(a\n+\u00A0b) ", int64, {1, 5, 3}}});
}

TEST_CASE("& and | join conditions with or without brackets, and work on bits") {
  check({{"(a > 1) & (b < 2)", bool_, {0, 0, 1}},
         {"a > 1 & b < 2", bool_, {0, 0, 1}},
         {"k | a > 9 & m", bool_, {1, 1, 0}},
         {"a > 1 ^ b < 2", bool_, {1, 1, 0}},
         {"m == True & k == False", bool_, {0, 0, 1}},
         {"(flags & 4) == 4", bool_, {1, 1, 0}},
         {"flags & ~4 | 8", int32, {8, 9, 10}},
         {"~m", bool_, {0, 1, 0}},
         {"a and b", bool_, {0, 1, 1}},
         {"1 << flags * 10", int64, {0x1p40, 0x1p50, 0x1p20}}});
}

TEST_CASE("division is true or floored") {
  check({{"a / 2", float64, {0, 1, 2.5}},
         {"a // b", int64, {0, 0, -3}},
         {"a % b", int64, {0, 2, -1}},
         {"x // 2", float64, {-1, 1, missing}},
         {"x % 2", float64, {0.5, 0.5, missing}},
         {"-7 // 2 * 10 + -7 % 2", int64, {-39}},
         {"a // 0 + 1 % 0", int64, {0}},
         {"1 / 0", float64, {endless}}});
}

TEST_CASE("numbers are written as in Python") {
  check({{"1e3 + .5 + 2. + 25E-2 + 1_0.0_0e+0_1", float64, {1102.75}},
         {"0x1F + 0o17 + 0B11 + 1_000 + 00", int64, {1049}},
         {"2**64 - 1", uint64, {UINT64_MAX}},
         {"-9223372036854775808", int64, {INT64_MIN}},
         {"10**30 // 10**28", int64, {100}},
         {"a / 2**100", float64, {0, 0x2p-100, 0x5p-100}},
         {"imag((1 + 2j) ** 2)", float64, {4}},
         {"True + true", int64, {2}},
         {"-inf", float64, {-endless}},
         {"pi - e", float64, {std::numbers::pi - std::numbers::e}}});
}

TEST_CASE("numbers do not depend on the locale") {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  std::setlocale(LC_ALL, "de_DE.UTF-8");  // Where it is installed.
  check({{"maximum(1,5) + 0.25", float64, {5.25}}});
  std::locale::global(before);
}

TEST_CASE("constants take their type from arrays, and integers do not wrap early") {
  check({{"s * 0.5 + 1", float32, {1.5, 3, 9}},
         {"s * (sqrt(4) / 2**3)", float32, {0.25, 1, 4}},
         {"where(m, s, 0)", float32, {1, 0, 16}},
         {"clip(s, 2, 8.5)", float32, {2, 4, 8.5}},
         {"ldexp(s, 1)", float32, {2, 8, 32}},
         {"s / 10 == 0.1", bool_, {1, 0, 0}},
         {"s * 1j", complex64, {0, 1, 0, 4, 0, 16}},
         {"s * a", float64, {0, 8, 80}},
         {"u8 + u8 - 201", int32, {199, -1, -199}},
         {"~u8", uint8, {55, 155, 254}},
         {"u32 - 1", int64, {-1, 0, 3'999'999'999}},
         {"-u32 + flags", int64, {4, 4, -3'999'999'998}},
         {"u64 // 2", uint64, {0, 0, INT64_MAX}},
         {"u64 + b", float64, {1, 4, 0x1p64}},
         {"u64 > -1", bool_, {1}},
         {"flags + 2**40", int64, {0x1p40 + 4, 0x1p40 + 5, 0x1p40 + 2}},
         {"m + k", int32, {2, 1, 1}},
         {"m * 3_000_000 * 1000", int64, {3e9, 0, 3e9}},
         {"where(m, 1, 0.5)", float64, {1, 0.5, 1}}});
}

TEST_CASE("powers of integers are exact") {
  check({{"`net price`**2", int64, {16, 144, 2.5e9}},
         {"a**27", int64, {0, 0x1p27, 7'450'580'596'923'828'125}},
         {"a**0", int64, {1}},
         {"b**a", int64, {1, 9, -32}},
         {"(-1)**b + 2**b", int64, {1, 7, 1}},
         {"2.0**b", float64, {2, 8, 0.25}},
         {"a**-1", float64, {endless, 0.5, 0.2}},
         {"a**2.0", float64, {0, 4, 25}},
         {"s**3 + s**0.5", float32, {2, 66, 4100}},
         {"pow(u8, 4)", int64, {16e8, 1e8, 1}}});
}

TEST_CASE("functions have our names and NumPy's") {
  check({{"arctan2(0, s) + atan2(0, s)", float32, {0}},
         {"round(x)", float64, {-2, 2, missing}},
         {"round(x / 3, decimals=2)", float64, {-0.5, 0.83, missing}},
         {"round(1e300, 100)", float64, {1e300}},
         {"round(a * 25, -2)", int64, {0, 0, 100}},
         {"remainder(a, -3)", int64, {0, -1, -1}},
         {"sign(x)", float64, {-1, 1, missing}},
         {"sign(u64)", uint64, {0, 1, 1}},
         {"abs(complex(3 * a, 4 * a))", float64, {0, 10, 25}},
         {"conj(a) + square(b)", int64, {1, 11, 9}},
         {"degrees(pi) + radians(0)", float64, {180}},
         {"int(x) + uint8(3)", int64, {2, 5, 3}},
         {"float32(a)", float32, {0, 2, 5}},
         {"isna(x) & isna(city) & notna(t)", bool_, {0, 0, 1}}});
}

TEST_CASE("in finds numbers, texts and times") {
  check({{"a in [2, 5.0, 0.5, 1e30]", bool_, {0, 1, 1}},
         {"b not in (-2,)", bool_, {1, 1, 0}},
         {"a == [0, 2]", bool_, {1, 1, 0}},
         {"a in []", bool_, {0}},
         {"flags in [2**32 + 4, 2]", bool_, {0, 0, 1}},
         {"u64 in [-1, 1]", bool_, {0, 1, 0}},
         {"x in [2.5, nan]", bool_, {0, 1, 1}},
         {"s / 10 in [0.1]", bool_, {1, 0, 0}},
         {"city in ['Köln', \"Rome\"]", bool_, {0, 1, 0}},
         {"t in ['2020-01-01', 'NaT']", bool_, {1, 1, 0}}});

  const Array<> numbers = arange(-3, 310);
  for (const int count : {16, 17, 32, 33, 100}) {
    std::string list;
    for (int i = count - 1; i >= 0; --i) list += fmt::format("{},", 3 * i);
    const auto expected = numbers >= 0 && numbers < 3 * count && numbers % 3 == 0;
    CHECK(holds(evaluate("n in [" + list + "]", {{"n", numbers}}), values_of(expected)));
  }
}

TEST_CASE("text compares with strings and with text") {
  check({{"city == 'Köln'", bool_, {0, 1, 0}},
         {"'Rome' != city", bool_, {1}},
         {"'A' <= city < 'L'", bool_, {0, 1, 0}},
         {"city == home", bool_, {0, 1, 0}},
         {"city > home", bool_, {1, 0, 0}},
         {"contains(city, 'ö') or startswith(home, 'O')", bool_, {0, 1, 1}},
         {"endswith(home, 'n')", bool_, {1, 1, 0}},
         {R"('it\'s' == "it's")", bool_, {1}}});
}

TEST_CASE("times compare with dates, and a missing one is like NaN") {
  check({{"t < '2021'", bool_, {1, 0, 0}},
         {"'2020-06' < t <= '2021-01-01 01:00+01:00'", bool_, {0, 0, 1}},
         {"t != '2020-01-01'", bool_, {0, 1, 1}},
         {"t == t", bool_, {1, 0, 1}},
         {"t == max(t)", bool_, {0, 0, 1}},
         {"(t - min(t)) / 86400e9", float64, {0, missing, 366}},
         {"t - '1700-01-01' > 1e19", bool_, {1, 0, 1}},
         {"int64(t) == 1577836800 * 10**9", bool_, {1, 0, 0}}});
}

TEST_CASE("reductions, scans and rolling windows") {
  check({{"sum(a > 1)", int64, {2}},
         {"x - nanmean(x)", float64, {-2, 2, missing}},
         {"std(2 * größe, ddof=1)", float64, {2}},
         {"cumsum(a)", int64, {0, 2, 7}},
         {"a - rolling_mean(a, 2)", float64, {missing, 1, 1.5}},
         {"rolling_max(s, window=4)", float32, {missing}}});
  CHECK(evaluate("mean(a)", sample()).shape().empty());
  CHECK(evaluate("rolling_sum(a, 4)", sample()).shape() == Shape{3});

  const Array<int> grid{{1, 2, 3}, {4, 5, 6}};
  const auto of_grid = [&](const char* formula) { return evaluate(formula, {{"g", grid}}); };
  CHECK(holds(of_grid("sum(g, axis=0)"), {5, 7, 9}));
  CHECK(holds(of_grid("prod(g, -1)"), {6, 120}));
  CHECK(holds(of_grid("max(g, axis=(0, 1)) + min(g, axis=None)"), {7}));
  CHECK(holds(of_grid("g - min(g, axis=1, keepdims=True)"), {0, 1, 2, 0, 1, 2}));
  CHECK(holds(of_grid("cumprod(g, axis=0)"), {1, 2, 3, 4, 10, 18}));
  CHECK(holds(of_grid("rolling_sum(g, 2, axis=0)"), {missing, missing, missing, 5, 7, 9}));
  CHECK(holds(evaluate("nansum(rolling_min(n, 20))", {{"n", arange(30)}}), {55}));
}

TEST_CASE("names") {
  Table table;
  table.set("e", Array<int>{1});
  table.set("sum", Array<int>{2});
  table.set("a`b", Array<int>{4});
  table.set("and", Array<int>{8});
  table.set("温度", Array<int>{16});
  CHECK(holds(evaluate("e + sum(sum) + `a``b` + `and` + 温度", table), {31}));

  const Array<double> row{1, 2};
  const Array<int> column{{10}, {20}};
  const Array<> outer = evaluate("a*b", {{"a", row}, {"b", column}});
  CHECK(outer.shape() == Shape{2, 2});
  CHECK(holds(outer, {10, 20, 20, 40}));
}

TEST_CASE("a formula with no names gives a column, or a single number") {
  Table table = sample();
  table.set("one", evaluate("float32(1)", table));
  CHECK(holds(table["one"], float32, {1, 1, 1}));
  CHECK(evaluate("1 + 2", std::map<std::string, Array<>>()).shape().empty());
  for (const char* formula : {"1", "city < 'a'", "a**b in [1]", "rolling_mean(x, 2)"})
    CHECK(evaluate(formula, table.head(0)).shape() == Shape{0});
}

TEST_CASE("each function gives for constants what it gives for arrays") {
  const std::map<std::string, Array<>> variables{
      {"x", full({}, 0.75)}, {"n", full({}, 2)}, {"z", full({}, std::complex(0.5, 0.25))}};
  std::vector<std::string> calls;
  std::vector<Array<>> distances;
  const auto add = [&](std::string_view name, std::string_view first, std::string_view its_value,
                       int count) {
    const std::string call = fmt::format("{}({}{})", name, first, times(count - 1, ", n"));
    calls.push_back(call);
    distances.push_back(
        evaluate(fmt::format("abs({} - {}({}{}))", call, name, its_value, times(count - 1, ", 2")),
                 variables));
  };
#define ONEPASS_ROW(name, ...) detail::Op::name,
  for (const detail::Op op : {ONEPASS_NUMPY_OPS(ONEPASS_ROW) ONEPASS_LAZY_OPS(ONEPASS_ROW)
                                  ONEPASS_STD_OPS(ONEPASS_ROW)}) {
#undef ONEPASS_ROW
    const detail::OpInfo& about = detail::info(op);
    if (op != detail::Op::acosh) add(about.name, "x", "0.75", about.arity);
    if (op != detail::Op::where && detail::has(op, detail::trait::takes_complex))
      add(about.name, "z", "0.5 + 0.25j", about.arity);
  }
  eval(distances);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    INFO(calls[i]);
    CHECK(distances[i].item<double>() < 1e-14);
  }
}

TEST_CASE("@ is the matrix product, and binds like *") {
  const Array<int> a{{1, 2, 3}, {4, 5, 6}};
  const Array<int> x{1, 0, -1};
  CHECK(holds(evaluate("1 + a @ x * 2", {{"a", a}, {"x", x}}), {-3, -3}));
  CHECK(holds(evaluate("a @ b @ a @ x", {{"a", a}, {"b", a.transpose()}, {"x", x}}), {-92, -218}));
  CHECK(holds(evaluate("vecdot(a, a) - matmul(a, x)", {{"a", a}, {"x", x}}), {16, 79}));
  CHECK(evaluate("outer(a, x)", {{"a", a}, {"x", x}}).shape() == Shape{6, 3});
  CHECK_RAISES(ShapeError, "(2, 3) and (2, 3)", evaluate("a @ a", {{"a", a}}));
  CHECK_RAISES(SyntaxError, "name alone", evaluate("1 + @a", {{"a", a}}));
  CHECK_RAISES(LimitError, "larger", evaluate("outer(x, x)", {{"x", zeros<int>({100'000})}}));
}
