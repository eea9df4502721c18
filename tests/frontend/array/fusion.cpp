// How much is launched and compiled, for graphs of every form.
#include "support/test.hpp"

namespace onepass::test {
namespace {

constexpr int groups = 80;
constexpr int channels = 8;

TEST_CASE("building an expression launches nothing, and reading it launches once") {
  const auto square = vectorize<float(float)>([](auto x) { return x * x; });
  const Work work;
  const Array x = arange<float>(4);
  const Array y = where(x > 1, square(x + 1), -x).astype<int>() + Array<int>{{0}, {100}};
  CHECK(y.shape() == Shape{2, 4});
  CHECK(work.launches() == 0);
  CHECK(holds(y, {0, -1, 9, 16, 100, 99, 109, 116}));
  CHECK(work.is_one_launch());

  const Work again;
  CHECK(y.item(-1) == 116);
  eval(y);
  CHECK(again.launches() == 0);
}

TEST_CASE("new scalars, extents and strides do not recompile") {
  const Array<double> x{1, 2, 3};
  const std::vector<double> mine(300, 1);
  const auto step = [&](int j) {
    const Array strided = borrow(Span(mine.data(), {2 + j % 50}, {2 + j % 3})) * (j / 8.0);
    const Array scaled = x * (j / 8.0);
    return strided.item(-1) * 3 + scaled.item(2);
  };
  double total = step(1);
  const Work work;
  for (int j = 2; j <= 1000; ++j) total += step(j);
  CHECK(total == 375375);
  CHECK(work.compilations() == 0);
}

TEST_CASE("eval takes arrays, tables, ranges and tuples, and launches once for each shape") {
  const Array<int> x{1, 2, 3};
  const Array shared = x * 10;
  Table table;
  table.set("a", shared + 1);
  const std::vector<Array<>> list{shared + 2, shared, shared, x};
  const std::tuple pair{shared * 0.5, shared + Array<int>{{0}, {1}}};
  const Work work;
  eval(table, list, pair, shared);
  if (fuses()) CHECK(work.launches() == 2);

  const Work reading;
  CHECK(holds(table["a"], {11, 21, 31}));
  CHECK(holds(list[0], {12, 22, 32}));
  CHECK(holds(shared, {10, 20, 30}));
  CHECK(holds(std::get<0>(pair), {5, 10, 15}));
  CHECK(holds(std::get<1>(pair), {10, 20, 30, 11, 21, 31}));
  eval(std::vector<Array<>>());
  CHECK(reading.launches() == 0);
}

/// Channel `c` of group `g` holds `row + g * c`.
struct Counters {
  static constexpr std::int64_t rows = 4099;

  Counters() {
    for (int g = 0; g < groups; ++g) {
      std::vector<std::string> names;
      for (int c = 0; c < channels; ++c) {
        std::vector<std::int64_t> column(rows);
        std::iota(column.begin(), column.end(), g * c);
        table.set(names.emplace_back(fmt::format("{}.{}", g, c)), Array(column));
      }
      const auto middle = names.begin() + channels / 2;
      add_sum(fmt::format("{}.low", g), {names.begin(), middle}, 4, g * 6);
      add_sum(fmt::format("{}.high", g), {middle, names.end()}, 4, g * 22);
      add_sum(fmt::format("{}.all", g), names, 8, g * 28);
    }
  }

  void add_sum(const std::string& name, const std::vector<std::string>& terms, int slope,
               int start) {
    table.set(name, row_sum(table.select(terms)));
    sums.push_back({name, slope, start});
  }

  void check_sums() const {
    for (const Sum& sum : sums) {
      std::vector<std::int64_t> expected(rows);
      for (std::int64_t row = 0; row < rows; ++row) expected[row] = sum.start + sum.slope * row;
      CHECK(std::ranges::equal(table[sum.name].to_vector<std::int64_t>(), expected));
    }
  }

  struct Sum {
    std::string name;
    std::int64_t slope;
    std::int64_t start;
  };

  Table table;
  std::vector<Sum> sums;
};

TEST_CASE_FIXTURE(Counters, "240 sums are one launch") {
  const Work work;
  eval(table);
  CHECK(work.is_one_launch());
  check_sums();
}

TEST_CASE_FIXTURE(Counters, "240 sums and their totals are one launch") {
  for (const auto& [kind, slope, weight] : {std::tuple{"low", 4, 6}, {"all", 8, 28}}) {
    std::vector<std::string> terms;
    terms.reserve(groups);
    for (int g = 0; g < groups; ++g) terms.push_back(fmt::format("{}.{}", g, kind));
    add_sum(kind, terms, slope * groups, weight * groups * (groups - 1) / 2);
  }
  const Work work;
  eval(table);
  CHECK(work.is_one_launch());
  check_sums();
}

TEST_CASE("hundreds of values of mixed widths can wait for a later stage") {
  constexpr int count = 300;
  constexpr std::int64_t length = 4099;
  std::vector<Array<>> terms;
  Array<> total = zeros<int>(length);
  for (int i = 0; i < count; ++i) {
    const Array<> term = Array(std::vector(length, i % 100)) + 1;
    total += terms.emplace_back(term.astype(i % 2 == 0 ? DType::int8 : DType::float64));
  }
  std::vector<Array<>> rests;
  rests.reserve(count);
  for (const Array<>& term : terms) rests.push_back(total - term);
  terms.clear();
  const Work work;
  eval(rests);
  CHECK(work.is_one_launch());
  for (int i = 0; i < count; ++i) {
    CHECK(std::ranges::count(rests[i].to_vector<double>(), 15150 - (i % 100 + 1)) == length);
  }
}

TEST_CASE("a value that is used twice at every level is computed once") {
  Array<double> x{1, -3};
  for (int level = 0; level < 200; ++level) x = x + x;
  const Work work;
  CHECK(holds(x, {0x1p200, -0x3p200}));
  CHECK(work.launches() <= (fuses() ? 1 : 200));
}

TEST_CASE("a chain of 200,000 steps is cut into kernels that repeat" * sweep) {
  constexpr int steps = 200'000;
  Array<double> x{0, 5};
  for (int step = 0; step < steps / 10; ++step) x = x + 1;
  const Work work;
  for (int step = steps / 10; step < steps; ++step) x = x + 1;
  CHECK(work.launches() >= 10);
  CHECK(work.compilations() <= 1);
  CHECK(holds(x, {steps, steps + 5}));
}

TEST_CASE("long chains that are never read stay bounded, and can be dropped") {
  Array<> converted = arange(2);
  const Work work;
  for (int step = 0; step < 50'000; ++step) {
    converted = converted.astype(step % 2 == 0 ? DType::int32 : DType::int64);
  }
  CHECK(work.launches() >= 5);

  const Array<double> start{0, 5};
  Array<double> x = start;
  for (int step = 0; step < 200'000; ++step) x = x + 1;
  x = start;
  CHECK(holds(x, {0, 5}));
}

TEST_CASE("the whole state of a loop is cut at once" * sweep) {
  Array<std::uint32_t> a{0, 1};
  Array<std::uint32_t> b{1, 1};
  std::uint32_t plain_a = 0;
  std::uint32_t plain_b = 1;
  const auto run = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      a += b;
      b ^= a * 3U;
      plain_a += plain_b;
      plain_b ^= plain_a * 3U;
    }
  };
  run(10'000);
  const Work work;
  run(20'000);
  CHECK(work.compilations() <= 2);
  CHECK(a.item(0) == plain_a);
  CHECK(b.item(0) == plain_b);
}

TEST_CASE("a pending graph does not keep gigabytes of inputs alive" *
          doctest::skip(default_target() != Target::cpu)) {
  const std::vector<float> batch(2 << 20, 1);
  Array total = zeros<float>(batch.size());
  const Work work;
  for (int step = 0; step < 128; ++step) total += Array(batch);
  CHECK(work.launches() >= 2);
  // A launch still takes at least eight batches.
  CHECK(work.launches() <= 128 / 8);
  CHECK(total.item(-1) == 128);
}

TEST_CASE("a loop that reads only part of its state reuses its kernels") {
  Array<int> p{1, 2};
  Array<int> q{0, 0};
  Array<int> copied{5, 6};
  Array<int> tested{0};
  std::vector<int> out(2);
  const auto steps = [&](int count) {
    for (int step = 0; step < count; ++step) {
      q = q + 1;
      p = p + q;
      eval(p);
      copied = copied + 2;
      copied.copy_to(out);
      const Array<int> next = tested + 3;
      eval(next - tested);
      tested = next;
    }
  };
  steps(10);
  const Work work;
  steps(290);
  CHECK(work.compilations() == 0);
  CHECK(holds(p, {45'151, 45'152}));
  CHECK(out == std::vector{605, 606});
  CHECK(holds(tested, {900}));
}

TEST_CASE("a pending array that is used again and again stays pending") {
  const Array<int> shared = Array<int>{1, 2} * 3 + 1;
  eval(shared + 0);
  const Work work;
  for (int i = 0; i < 300; ++i) REQUIRE((shared + i).item(1) == 7 + i);
  CHECK(work.compilations() == 0);
}

TEST_CASE("a generated array with a history is still fused into another target's work") {
  const Array<int> one = Array<int>{1}.to(Target::interpreter);
  Array<> range = arange<int>(3);
  for (const DType type : {DType::int64, DType::float64, DType::int16}) {
    range = range.astype(type);
    CHECK(holds((range + one).astype<int>(), {1, 2, 3}));
  }
}

TEST_CASE("a costly operand that is broadcast far is computed once") {
  const Array<double> column(std::vector(300, 2.0), {300, 1});
  const Array<double> row = arange(300.0);
  const Work costly;
  CHECK((column * (fmod(row, 7.0) + 1)).item(299, 10) == 8);
  if (fuses()) CHECK(costly.launches() == 2);
  const Work cheap;
  CHECK((column * (row + 1)).item(299, 10) == 22);
  CHECK(cheap.is_one_launch());
}

}  // namespace
}  // namespace onepass::test
