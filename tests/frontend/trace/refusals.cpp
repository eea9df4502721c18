// C++ that would compile and silently do something else.
#include <memory>

#include "support/test.hpp"

namespace onepass::test {
namespace {

static_assert(!std::is_constructible_v<bool, Expr<bool>>);
static_assert(!std::is_copy_assignable_v<View<int>> && !std::is_swappable_v<View<int>>);
static_assert(!std::is_assignable_v<decltype(std::declval<View<const int>>()[0]), int>);
static_assert(!std::is_assignable_v<decltype(std::declval<Expr<int>>() + 1), int>);

void trace(const std::function<void(View<int>)>& body) {
  static_cast<void>(jit([&](View<int> a) { body(a); }));
}

void trace_scalar(const std::function<void()>& body) {
  static_cast<void>(vectorize<int(int)>([&](auto x) {
    body();
    return x;
  }));
}

TEST_CASE("a value does not outlive its scope or its kernel") {
  std::unique_ptr<Expr<int>> kept;
  CHECK_RAISES(TraceError, "after the if_ or loop", trace([&](auto a) {
                 if_(a[0] > 0, [&] { kept = std::make_unique<Expr<int>>(a[1]); });
                 a[0] = *kept;
               }));
  CHECK_RAISES(
      TraceError, "after the if_ or loop", trace([&](auto a) {
        if_(a[0] > 0, [&] { kept = std::make_unique<Expr<int>>(a[1]); }, [&] { a[0] = *kept; });
      }));
  CHECK_RAISES(TraceError, "outside the function", trace([&](auto a) { a[0] = *kept; }));
  CHECK_RAISES(TraceError, "only while vectorize or jit traces", *kept + 1);
}

TEST_CASE("a body that records nothing is refused") {
  CHECK_RAISES(TraceError, "return_()", trace([](auto a) { if_(a[0] > 0, [] {}); }));
  CHECK_RAISES(TraceError, "for_ does nothing", trace([](auto a) { for_(0, a[0], [](auto) {}); }));
  CHECK_RAISES(TraceError, "while_ does nothing",
               trace([](auto a) { while_([&] { return a[0] > 0; }, [] {}); }));
  CHECK_RAISES(TraceError, "the body does nothing", trace([](auto) {}));
}

TEST_CASE("statements are refused where they have no meaning") {
  CHECK_RAISES(TraceError, "write return_(result)", trace_scalar(return_));
  CHECK_RAISES(TraceError, "sync_threads has no meaning", trace_scalar(sync_threads));
  CHECK_RAISES(TraceError, "grid has no meaning",
               trace_scalar([] { static_cast<void>(grid<1>()); }));
  CHECK_RAISES(TraceError, "break_ is not inside", trace_scalar([] { if_(true, break_); }));
  CHECK_RAISES(TraceError, "the step is 0",
               trace([](auto a) { for_(0, 9, 0, [&](auto i) { a[i] = 0; }); }));
  CHECK_RAISES(TraceError, "does not fit its 1 values",
               trace([](auto a) { print_("{} {}", a[0]); }));
  CHECK_RAISES(TraceError, "does not fit", trace([](auto a) { print_("{:.2f}", a[0]); }));
  CHECK_RAISES(TraceError, "no place for its values", trace([](auto a) { print_("%d", a[0]); }));
  CHECK_RAISES(ShapeError, "no axis 1", trace([](auto a) { a[0] = a.shape(1); }));
  CHECK_RAISES(ShapeError, "negative", trace([](auto) { shared<int>(-4)[0] = 0; }));
  CHECK_RAISES(LimitError, "local memory", trace([](auto) { local<int>(1 << 20)[0] = 0; }));
}

TEST_CASE("an atomic that C++ would skip is refused") {
  CHECK_RAISES(TraceError, "always run",
               trace([](auto a) { a[1] = a[2] > 0 && atomic_add(a[0], 1) > 0; }));
  CHECK_RAISES(TraceError, "always run",
               trace([](auto a) { a[1] = a[2] > 0 || a[atomic_add(a[0], 1)]; }));
  CHECK_RAISES(TraceError, "always run",
               trace([](auto a) { a[1] = where(a[2], cast<float>(atomic_max(a[0], 1)), 0); }));
  CHECK_NOTHROW(trace([](auto a) {
    const auto ticket = atomic_add(a[0], 1);
    a[1] = where(atomic_add(a[3], 1) > 0 && ticket > 0, ticket, 0);
  }));
}

TEST_CASE("a named element that is assigned as if it were a reference is refused") {
  CHECK_RAISES(TraceError, "write a[i] = x", trace([](auto a) {
                 auto&& r = a[0];
                 r = 1;
               }));
  CHECK_RAISES(TraceError, "write a[i] = x", trace([](auto a) {
                 auto&& r = a[0];
                 a[1] = r;
                 r += 1;
               }));
  CHECK_RAISES(TraceError, "write a[i] = x", trace([](auto a) {
                 auto&& r = a[0];
                 for_(0, 3, [&](auto i) { r += a[i]; });
               }));
  CHECK_NOTHROW(trace([](auto a) {
    auto power = a[0];
    for (int i = 1; i < 4; ++i) {
      a[i] = power;
      power *= 2;
    }
  }));
}

}  // namespace
}  // namespace onepass::test
