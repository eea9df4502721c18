#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Threads, a new kernel of each kind, a formula and a task that fails.
void work(const char* when, int constant) {
  const int size = default_target() == Target::cpu ? 1'000'000 : 1000;
  Array<int> x = vectorize<int(int)>([=](auto a) { return a + constant; })(ones<int>({size}));
  jit([=](View<int> a) { a[grid<1>()] -= constant; }).over(size)(x);
  const Zone zone(when);
  const auto total = evaluate("sum(exp(x - 1))", {{"x", x}}).item<double>();
  try {
    delayed([] { throw std::logic_error("on purpose"); }, std::string(40, 't'))().compute();
  } catch (const std::logic_error&) {
    if (total == size && failed_task().size() == 40) fmt::print("right {}\n", when);
  }
}

/// It is made before anything that the library makes on first use, and so outlives all that.
const struct Static {
  Static() {
    const char* phases = std::getenv("STATIC_PHASES");
    if (phases != nullptr && std::string_view(phases) == "both") work("before main", 1);
  }
  ~Static() {
    if (std::getenv("STATIC_PHASES") == nullptr) return;
    try {
      work("after main", 3);
    } catch (const DeviceError& error) {
      fmt::print("{}\n", error.what());
    }
  }
} lasting;

TEST_CASE("main between statics" * doctest::skip()) { work("in main", 2); }

TEST_CASE("static constructors and destructors compile and run kernels") {
  const Finished both = run_skipped_case("main between statics", {"STATIC_PHASES=both"});
  INFO(both.printed);
  CHECK(both.has_printed("right before main"));
  CHECK(both.has_printed("right in main"));
  CHECK(both.has_printed("right after main"));

  // A real driver has gone by then, if it came after the static.
  const Finished last = run_skipped_case("main between statics", {"STATIC_PHASES=last"});
  INFO(last.printed);
  CHECK((last.has_printed("right after main") || last.has_printed("finish GPU work before main")));
}

}  // namespace
}  // namespace onepass::test
