// Random formulas, written with the fewest brackets that Python allows, against plain arithmetic.
#include <cmath>
#include <random>

#include "support/test.hpp"

using namespace onepass;
using namespace onepass::test;

namespace {

constexpr int rows = 19;

enum Level : std::uint8_t { either, both, negation, ordering, shifts, sums, products, signs, atom };

struct Formula {
  std::string text;
  Level level;
  /// Integers stay so small that a double holds them.
  std::vector<double> values;

  [[nodiscard]] std::string at(int least) const { return level < least ? "(" + text + ")" : text; }
};

class Generator {
 public:
  Generator() {
    for (const char* name : {"i", "j", "x", "y"}) {
      const bool is_integer = name[0] < 'x';
      std::vector<double> values(rows);
      for (double& value : values) value = (below(19) - 9) * (is_integer ? 1 : 0.375);
      table.set(name, Array(values).astype(is_integer ? DType::int64 : DType::float64));
      columns_.push_back({name, atom, values});
    }
  }

  Formula integer(int depth) {
    if (depth == 0) return below(3) > 0 ? columns_[below(2)] : constant(below(9), "{}");
    const Formula a = integer(depth - 1);
    const Formula b = integer(below(depth));
    const auto floored = [](double p, double q) { return q == 0 ? 0 : std::floor(p / q); };
    switch (below(9)) {
      case 0: return infix(a, "+", sums, b, std::plus());
      case 1: return infix(a, "-", sums, b, std::minus());
      case 2: return infix(a, "*", products, integer(0), std::multiplies());
      case 3: return infix(a, "//", products, b, floored);
      case 4:
        return infix(a, "%", products, b,
                     [&](double p, double q) { return q == 0 ? 0 : p - q * floored(p, q); });
      case 5:
        return infix(a, ">>", shifts, constant(1, "{}"),
                     [&](double p, double) { return floored(p, 2); });
      case 6: return of("~" + a.at(signs), signs, [&](int r) { return -a.values[r] - 1; });
      case 7: {
        const Formula base = integer(0);
        const int exponent = below(7);
        return of(fmt::format("-{}**{}", base.text, exponent), signs,
                  [&](int r) { return -std::pow(base.values[r], exponent); });
      }
      default: return choice(depth, a, b);
    }
  }

  Formula real(int depth) {
    if (depth == 0)
      return below(3) > 0 ? columns_[2 + below(2)] : constant(below(40) / 8.0, "{:e}");
    const Formula a = real(depth - 1);
    const Formula b = below(3) > 0 ? real(below(depth)) : integer(below(depth));
    switch (below(8)) {
      case 0: return infix(a, "+", sums, b, std::plus());
      case 1: return infix(b, "-", sums, a, std::minus());
      case 2: return infix(a, "*", products, b, std::multiplies());
      case 3: return infix(b, "/", products, integer(0), std::divides());
      case 4: return of("-" + a.at(signs), signs, [&](int r) { return -a.values[r]; });
      case 5:
        return of(a.at(atom) + "**2", signs, [&](int r) { return a.values[r] * a.values[r]; });
      case 6:
        return of("sqrt(abs(" + a.text + "))", atom,
                  [&](int r) { return std::sqrt(std::abs(a.values[r])); });
      default: return choice(depth, a, b);
    }
  }

  Formula condition(int depth) {
    if (depth == 0 || below(3) == 0) {
      const Formula a = real(depth);
      const Formula b = integer(depth);
      if (below(3) == 0) return infix(a, "!=", ordering, b, std::not_equal_to());
      const Formula c = real(0);
      return of(fmt::format("{} < {} >= {}", a.at(shifts), b.at(shifts), c.at(shifts)), ordering,
                [&](int r) { return a.values[r] < b.values[r] && b.values[r] >= c.values[r]; });
    }
    const Formula a = condition(depth - 1);
    const Formula b = condition(below(depth));
    switch (below(3)) {
      case 0: return infix(a, below(2) == 0 ? "and" : "&", both, b, std::logical_and());
      case 1: return infix(a, below(2) == 0 ? "or" : "|", either, b, std::logical_or());
      default:
        return of("not " + a.at(negation), negation, [&](int r) { return a.values[r] == 0; });
    }
  }

  Table table;

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  static Formula constant(double value, const char* format) {
    return {fmt::format(fmt::runtime(format), value), atom, std::vector(rows, value)};
  }

  /// Zeros lose their signs, which nothing here divides by.
  static Formula of(std::string text, Level level, const std::function<double(int)>& value) {
    Formula formula{std::move(text), level, std::vector<double>(rows)};
    for (int r = 0; r < rows; ++r) formula.values[r] = value(r) + 0.0;
    return formula;
  }

  static Formula infix(const Formula& a, const char* symbol, Level level, const Formula& b,
                       const std::function<double(double, double)>& f) {
    return of(fmt::format("{} {} {}", a.at(level), symbol, b.at(level + 1)), level,
              [&](int r) { return f(a.values[r], b.values[r]); });
  }

  Formula choice(int depth, const Formula& a, const Formula& b) {
    const Formula c = condition(depth - 1);
    return of(fmt::format("where({}, {}, {})", c.text, a.text, b.text), atom,
              [&](int r) { return c.values[r] != 0 ? a.values[r] : b.values[r]; });
  }

  std::mt19937 random_{2024};
  std::vector<Formula> columns_;
};

}  // namespace

TEST_CASE("random formulas agree with plain arithmetic") {
  Generator generator;
  for (int batch = 0; batch < 8; ++batch) {
    std::vector<Formula> formulas;
    for (int i = 0; i < 6; ++i) {
      formulas.insert(formulas.end(),
                      {generator.integer(4), generator.real(4), generator.condition(3)});
    }
    std::vector<Array<>> results;
    results.reserve(formulas.size());
    for (const Formula& formula : formulas)
      results.push_back(evaluate(formula.text, generator.table));
    eval(results);
    for (std::size_t i = 0; i < formulas.size(); ++i) {
      INFO(formulas[i].text);
      Values actual = values_of(results[i]);
      for (Exact& value : actual) value += 0.0;
      CHECK(identical(actual, Values(formulas[i].values.begin(), formulas[i].values.end())));
    }
  }
}
