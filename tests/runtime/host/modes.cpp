// The application's floating-point mode and locale change no result, and are left as they were.
#include <bit>
#include <cfenv>
#include <clocale>
#include <fstream>
#include <locale>

#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

#if defined(__x86_64__)
std::uint64_t control_bits() { return __builtin_ia32_stmxcsr() & ~0x3FU; }
void flush_to_zero() { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); }
#else
std::uint64_t control_bits() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void flush_to_zero() { asm volatile("msr fpcr, %0" : : "r"(control_bits() | 1U << 24)); }
#endif

/// All that comes out is bits or text, so that the mode cannot touch the comparison.
std::string results() {
  constexpr float tiny = 0x1p-140F;
  const std::size_t size = default_target() == Target::cpu ? 600'001 : 1001;
  const Array x(std::vector<float>(size, tiny));
  const Array three(std::vector<double>(size, 3));
  std::ostringstream text;
  const auto note = [&]<class T>(const Array<T>& values) {
    const std::vector<T> all = values.to_vector();
    const std::string_view bytes(reinterpret_cast<const char*>(all.data()), all.size() * sizeof(T));
    text << fmt::format("{} {} {:x}\n", values.flatten()(0), values.flatten()(-1),
                        std::hash<std::string_view>()(bytes));
  };
  note(x * 3);
  note(sum(x));
  note(cumsum(x));
  note(1 / three);
  note(tgamma(three / 7));
  note(where(isnan(x / 0.0F * 0.0F), x, 1.0F));
  note(linspace(0.0, 1.0, 7));
  note(sort(Array{tiny, 0.0F, -tiny}));
  note(bincount(Array{0, 0}, Array{0x1p-1070, 0x1p-1071}));
  note(vectorize<float(float)>([](auto a) { return a + Expr<float>(tiny) / 3; })(x));
  note(evaluate("x + 1e-310 / 3 + 1 / 3", {{"x", three * 0}}).as<double>());
  text << std::bit_cast<std::uint64_t>(x.item<double>(0)) << '\n';

  Array<double> sums{0.0};
  jit([](View<double> out, Expr<double> step) { out[0] = step / 3; }).over(1)(sums, 0x1p-1060);
  note(sums);

  std::ofstream("in.csv") << "INDEX;v\n1;1,5e-320\n2;0,1\n3;INF\n";
  const Table table = read_csv("in.csv");
  note(table["v"].as<double>());
  write_csv("out.csv", table);
  text << std::ifstream("out.csv").rdbuf() << table << '\n';
  Table zeroed = table;
  zeroed.set("v", where(table["v"] < 0.1, 0.0, table["v"]));
  text << fmt::format("{}\n", compare(table, zeroed).equal());
  return text.str();
}

TEST_CASE("results in the mode that MODE names" * doctest::skip()) {
  const EmptyFolder folder;
  const std::string mode = std::getenv("MODE");
  if (mode == "flush") flush_to_zero();
  if (mode == "upward") std::fesetround(FE_UPWARD);
  if (mode == "traps") feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
  if (mode == "locale") {
    // It has decimal commas, and the lower case of its I is no i.
    const Finished made = run_program(
        {"env", "-u", "LD_PRELOAD", "localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./own"});
    if (made.status == 0) {
      setenv("LOCPATH", std::filesystem::current_path().c_str(), 1);
      REQUIRE(std::setlocale(LC_ALL, "own") != nullptr);
    } else {
      REQUIRE_MESSAGE(std::getenv("CI") == nullptr, made.printed);
    }
  }
  const std::uint64_t before = control_bits();
  const std::string text = results();
  const std::uint64_t after = control_bits();
  std::fesetenv(FE_DFL_ENV);
  CHECK(before == after);
  fmt::print("[{}]", text);
}

// Each has a process of its own, so that its kernels are folded and compiled in that mode.
TEST_CASE("flushing to zero, rounding up, trapping and a locale change nothing" * sweep) {
  const EmptyFolder folder;
  const std::string expected = results();
  CHECK(expected.starts_with("2.152e-42 "));
  for (const std::string mode : {"flush", "upward", "traps", "locale"}) {
    const Finished child =
        run_skipped_case("results in the mode that MODE names", {"MODE=" + mode});
    INFO(mode, " gave\n", child.printed, "and not\n", expected);
    CHECK(child.has_printed('[' + expected + ']'));
  }
}

TEST_CASE("a C++ locale that groups digits does not reach files or printed arrays") {
  struct Grouping : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const EmptyFolder folder;
  const std::locale before = std::locale::global({std::locale::classic(), new Grouping});
  Table table;
  table.set("x", vectorize<double(double)>([](auto x) { return x * 1234.5; })(Array{1000.5}));
  write_csv("x.csv", table);
  write_npy("x.npy", zeros<int>({1234}));
  std::ostringstream text;
  text << read_csv("x.csv")["x"] << read_npy("x.npy").shape();
  std::locale::global(before);
  CHECK(text.str() == "[1235117.25](1234)");
}

}  // namespace
}  // namespace onepass::test
