// What a warm call does without: the system's allocator, and locks.
#include <dlfcn.h>
#include <pthread.h>

#include "faults/allocations.hpp"
#include "runtime/cuda/application.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace {

constinit thread_local int locks = 0;

}  // namespace

// The sanitizers have a definition of their own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static constinit std::atomic<int (*)(pthread_mutex_t*)> next = nullptr;
  if (next == nullptr)
    next = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  if (onepass::test::is_counted()) ++locks;
  return next.load()(mutex);
}
#endif

namespace onepass::test {
namespace {

/// Runs the body on the CPU, or on a GPU's default stream and then on one of the application's.
void on_each_stream(const std::function<void(Target)>& body) {
  if (default_target() == Target::interpreter || is_sanitized()) return;
  body(default_target());
  if (default_target() == Target::cpu) return;
  INFO("on the application's stream");
  Application application(default_target().device());
  body(application.new_stream());
}

/// Checks that the calls allocate and lock when they are cold, and do neither when warm.
template <class F>
void check_warm(Target target, const F& calls) {
  const auto count = [&](bool is_warm) {
    const std::pair before(allocations_made(), locks);
    leaves_out_driver = is_warm && target != Target::cpu;
    calls();
    leaves_out_driver = false;
    return std::pair(allocations_made() - before.first, locks - before.second);
  };
  const auto [cold_allocations, cold_locks] = count(false);
  CHECK(cold_allocations > 0);
  CHECK(cold_locks > 0);
  for (int again = 0; again < 3; ++again) calls();
  const auto [allocations, locks_taken] = count(true);
  CHECK(allocations == 0);
  CHECK(locks_taken == 0);
}

TEST_CASE("a warm call allocates nothing and takes no lock") {
  on_each_stream([](Target target) {
    // The larger size runs on several threads, and its results come from the pool. On a GPU, its
    // copies go through the large staging buffers.
    for (const std::size_t size : {1000, target == Target::cpu ? 1'000'000 : 70'000}) {
      CAPTURE(size);
      const auto f = vectorize<float(float, float)>(
          [&](auto a, auto b) { return a * b + size / 1000; }, target);
      const std::vector<float> in(size, 2);
      const Array<float> on_host(in);
      const Array<float> x = Array<float>(in).to(target);
      std::vector<float> out(size);
      const auto g = compile([](const Array<float>& a) { return a * a + 2; });
      float total = 0;
      check_warm(target, [&] {
        eval(f(x, on_host));
        eval(g(x));
        eval(f(in, in));
        (x + borrow(in)).copy_to(out);
        f(x, x).copy_to(out);
        total = out[999] + f(x, x).item(0) + max(x * x - 3).item();
      });
      CHECK(total == 2 * (4 + size / 1000) + 1);
    }
  });
}

TEST_CASE("nor does a warm program of many launches") {
  on_each_stream([](Target target) {
    const slice inner(1, -1), before(0, -2), after(2, {});
    const auto smooth = [&](const Array<double>& u) {
      return (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after)) / 4;
    };
    const std::int64_t side = target == Target::cpu ? 1500 : 50;
    Array<double> u = ones<double>({side, side}).to(target).copy();
    double total = 0;
    check_warm(target, [&] {
      for (int step = 0; step < 4; ++step) u.assign({inner, inner}, smooth(u));
      eval(u);
      total = max(smooth(exp(smooth(log(u))))).item();
    });
    CHECK(total == 1);
  });
}

TEST_CASE("nor does a warm launch") {
  on_each_stream([](Target target) {
    const auto scale = jit([](View<const float> from, View<float> to,
                              Expr<float> factor) { to[grid<1>()] = from[grid<1>()] * factor; },
                           target);
    const auto count = jit([](View<float> bins) { bins[grid<1>() % 4] += 1; }, target);
    const auto reverse = jit(
        [](View<float> a) {
          auto tile = shared<float>(4);
          const auto i = grid<1>();
          tile[i % 4] = a[i];
          sync_threads();
          a[i] = tile[3 - i % 4];
        },
        target);
    const Array<float> x = Array(std::vector<float>(64, 2)).to(target);
    const Array<float> factor = max(x);
    Array<float> y = x;
    std::vector<float> values(128);
    const auto launches = [&] {
      y = x;
      scale.over(64)(x, y, 3);
      scale.over(64)(y, y, factor);
      count.over(64)(y);
      reverse[{16, 4}](y);
      scale.over(64)(y, Span(values.data(), {64}, {2}), 1);
      scale.over(128)(values, values, 2);
      count.over(8)(values);
    };
    check_warm(target, launches);
    CHECK(values[0] == 58);
  });
}

}  // namespace
}  // namespace onepass::test
