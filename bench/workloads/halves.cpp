// Work that is bound by memory, on floats and on halves.
#include <fmt/format.h>

#include <onepass/onepass.hpp>

#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t element_count = 100'000'000;

/// Multiples of 1/8 below 1, so that every type holds `a * b + c` exactly.
template <class T>
Array<T> eighths(std::uint64_t seed) {
  return cast<T>(floor(uniform<float>({element_count}, seed) * 8) / 8).copy();
}

template <class T>
struct Operands {
  [[nodiscard]] Array<T> multiply_add() const { return cast<T>(a * b + c); }

  Array<T> a = eighths<T>(1);
  Array<T> b = eighths<T>(2);
  Array<T> c = eighths<T>(3);
};

template <class H>
void halves(benchmark::State& state) {
  const Operands<float> wide;
  const Operands<H> narrow;
  const std::string name = fmt::format("{}", narrow.a.dtype());
  require_correct(name, all(wide.multiply_add() == narrow.multiply_add()).item() &&
                            sum(wide.a).item() == sum(narrow.a).item());

  const auto timings = race(state, {warm("float", [&] { eval(wide.multiply_add()); }),
                                    warm(name, [&] { eval(narrow.multiply_add()); }),
                                    warm("float sum", [&] { eval(sum(wide.a)); }),
                                    warm(name + " sum", [&] { eval(sum(narrow.a)); })});
  report_times("a * b + c", timings[0], timings[1], at_least(1.7));
  report_times("sum", timings[2], timings[3], std::nullopt);
}
BENCHMARK(halves<float16>)->Name("halves/float16")->Apply(rounds<11>);
BENCHMARK(halves<bfloat16>)->Name("halves/bfloat16")->Apply(rounds<11>);

}  // namespace
}  // namespace onepass::bench
