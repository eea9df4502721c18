#include "sample.hpp"

using namespace onepass;
using namespace onepass::test;

TEST_CASE("a formula is lazy, and fuses with C++ and with other formulas") {
  Table table = sample();
  eval(table);
  const Work work;
  table.set("r", evaluate("sqrt(a**2 + b**2) * cos(2 * pi)", table));
  const Array<> chosen =
      evaluate("city == 'Oslo' or t > '2020-06' and b**a in [-32] and r > 5", table);
  const Array<> result = where(chosen, table["r"] * 0 + 1, -1);
  CHECK(work.launches() == 0);
  CHECK(holds(result, {1, -1, 1}));
  CHECK(work.is_one_launch());
}

TEST_CASE("reductions take the launches that they take in C++") {
  const Array<> x = arange<double>(5001).copy();
  const Work in_cpp;
  const Values expected = values_of((x - mean(x)) / stddev(x));
  const std::int64_t launches = in_cpp.launches();

  const Work work;
  const Array<> scores = evaluate("(x - mean(x)) / std(x)", {{"x", x}});
  CHECK(work.launches() == 0);
  CHECK(holds(scores, expected));
  CHECK(work.launches() == launches);
  CHECK(work.compilations() == 0);
}

TEST_CASE("other constants do not compile again") {
  const Table table = sample();
  const auto run = [&](int n) {
    eval(
        evaluate(fmt::format("where(a > {0} or b in [{0}, 77], s * {0}.5, u8 // {0}) + a**({0} + 5)"
                             " + sin({0}) + (t > '202{0}')",
                             n),
                 table));
  };
  run(3);
  const Work work;
  for (const int n : {0, 1, 2, 9}) run(n);
  CHECK(work.compilations() == 0);
}

// Source is generated from what the cache's key covers, so a hit means the very same source.
TEST_CASE("names, strings and numbers stay out of the generated source") {
  const auto run = [](const std::string& name, const std::string& text, int number) {
    Table table;
    table.set(name, Array<std::int16_t>{1, 2, 3, 4, 5});
    table.set("label", Text{"a", text, "a", "b", text});
    return evaluate(fmt::format("(label == '{}') * `{}` % {} - 1", text, name, number), table);
  };
  CHECK(holds(run("plain", "word", 3), {-1, 1, -1, -1, 1}));
  const Work work;
  CHECK(holds(run("*/ }\n#error name", "\"); trap(); // {} %s", 31'337), {-1, 1, -1, -1, 4}));
  CHECK(work.compilations() == 0);
  CHECK(work.is_one_launch());
}
