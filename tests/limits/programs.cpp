#include "capped.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Adds one for each level that it reaches.
void nest(int levels, Expr<int>& x, bool has_loops) {
  if (levels == 0) return;
  const auto body = [&] {
    x += 1;
    nest(levels - 1, x, has_loops);
  };
  if (has_loops) return for_(0, 1, [&](auto) { body(); });
  if_(x != 0, body);
}

Vectorized<int(int)> nested(int levels, bool has_loops) {
  return vectorize<int(int)>([=](Expr<int> x) {
    nest(levels, x, has_loops);
    return x;
  });
}

TEST_CASE("compiling several kernels without room for a thread is a MemoryError") {
  if (default_target() != Target::cpu || is_sanitized()) return;
  capped({.megabytes = 3}, [] {
    const Array<double> a{{1, 2}, {3, 4}};
    CHECK_RAISES(MemoryError, "compiling", eval(sum(a, 0), cumsum(a, 1), matmul(a, a)));
  });
}

TEST_CASE("an endless trace is refused") {
  capped({}, [] {
    CHECK_RAISES(LimitError, "limit of 2097152 instructions", jit([](View<int> a) {
                   for (int i = 0;; ++i) a[0] += i;
                 }));
    CHECK_RAISES(LimitError, "if_ is nested over the limit of 1000", nested(INT32_MAX, false));
    CHECK_RAISES(LimitError, "for_ is nested over the limit of 1000", nested(1001, true));
    CHECK_NOTHROW(static_cast<void>(nested(1000, true)));
    CHECK(nested(50, false)(Array{1, -7}).to_vector() == std::vector{51, 0});
  });
}

TEST_CASE("functions that each call the one before twice are refused") {
  capped({}, [] {
    auto f = vectorize<int(int)>([](Expr<int> x) { return x * x + 1; });
    const auto double_up = [&] {
      for (int i = 0; i < 64; ++i) f = vectorize<int(int)>([&](Expr<int> x) { return f(f(x)); });
    };
    CHECK_RAISES(LimitError, "instructions", double_up());
  });
}

TEST_CASE("arrays and launches past their limits are refused") {
  capped({}, [] {
    constexpr std::int64_t huge = std::int64_t{1} << 40;
    CHECK_RAISES(LimitError, "limit of 64", zeros(std::vector<std::int64_t>(65, 2)));
    CHECK_RAISES(LimitError, "overflows", ones({huge, 1}) * ones({huge}));
    CHECK_RAISES(LimitError, "arange", arange(INT64_MAX));
    CHECK_RAISES(LimitError, "2^53", bincount(Array{1}, {.minlength = INT64_MAX}));

    auto a = zeros<int>({8});
    const auto plain = jit([](View<int> a) { a[0] = 1; });
    CHECK_RAISES(LimitError, "threads", plain[{huge << 20, 8}](a));
    CHECK_RAISES(LimitError, "1024", plain[{1, 1025}](a));
    CHECK_RAISES(LimitError, "shared memory",
                 jit([](View<int> a) { a[0] = shared<int>(1 << 20)[a[1]]; })[{1, 1}](a));
    CHECK_RAISES(LimitError, "local memory",
                 jit([](View<int> a) { a[0] = local<int>(1 << 20)[a[1]]; }));
  });
}

TEST_CASE("formulas past their limits are refused") {
  capped({}, [] {
    Table table;
    table.set("a", Array{1, 2});
    std::string long_sum = "a";
    for (int i = 0; i < 30'000; ++i) long_sum += "+a";
    CHECK_RAISES(LimitError, "limit of 2048", evaluate(long_sum, table));
    CHECK_RAISES(LimitError, "limit of 65536", evaluate(std::string(8'000'000, ' '), table));
    CHECK_RAISES(LimitError, "limit of 100", evaluate(std::string(60'000, '('), table));
    CHECK_RAISES(LimitError, "2**127", evaluate("9**9**9**9", table));
  });
}

TEST_CASE("too many barriers are refused" * doctest::skip(default_target() != Target::cpu)) {
  capped({}, [] {
    auto a = zeros<int>({8});
    const auto kernel = jit([](View<int> a) {
      for (int i = 0; i < 66'000; ++i) {
        a[thread_idx().x] += 1;
        sync_threads();
      }
    });
    CHECK_RAISES(LimitError, "barriers are over the limit of 65534", kernel[{1, 8}](a));
  });
}

TEST_CASE("a long unrolled loop gives the right answer") {
  capped({}, [] {
    const auto step = [](auto x, unsigned i) { return (x ^ (x >> 7U)) * (2 * i + 3) + i; };
    // The CPU compiles code of this length in another way. NVRTC would take minutes.
    const unsigned steps = default_target() == Target::cuda ? 100 : 4200;
    const auto mix = vectorize<unsigned(unsigned)>([&](Expr<unsigned> x) {
      for (unsigned i = 0; i < steps; ++i) x = step(x, i);
      return x;
    });
    std::vector<unsigned> expected(37);
    std::iota(expected.begin(), expected.end(), 0);
    const Array<unsigned> mixed = mix(Array<unsigned>(expected));
    for (unsigned& x : expected) {
      for (unsigned i = 0; i < steps; ++i) x = step(x, i);
    }
    CHECK(mixed.to_vector() == expected);
  });
}

/// Each round that runs passes the values on to the next thread. One that the threads decide on by
/// reading shared memory is not known to be the same for all of them.
Kernel<void(View<int>, Expr<int>)> rounds_under_if(int rounds, bool reads_condition) {
  return jit([=](View<int> a, Expr<int> skipped) {
    auto passed = shared<int>(8);
    auto conditions = shared<int>(8);
    const auto t = thread_idx().x;
    conditions[t] = skipped;
    sync_threads();
    Expr<int> x = a[t];
    for (int i = 0; i < rounds; ++i) {
      if_((reads_condition ? Expr<int>(conditions[t]) : skipped) != i % 3, [&] {
        passed[t] = x;
        sync_threads();
        x = passed[(t + 7) % 8] + i;
        sync_threads();
      });
    }
    a[t] = x;
  });
}

TEST_CASE("barriers under if_ give code in proportion to their number") {
  for (const bool reads_condition : {false, true}) {
    auto a = arange<int>(8);
    rounds_under_if(9, reads_condition)[{1, 8}](a, 1);
    // Six rounds, which add 0 + 2 + 3 + 5 + 6 + 8.
    CHECK(a.to_vector() == std::vector{26, 27, 28, 29, 30, 31, 24, 25});
    const auto size = [&](int rounds) {
      return rounds_under_if(rounds, reads_condition).source(default_target()).size();
    };
    CHECK(size(48) < 6 * size(12));
  }
}

TEST_CASE("threads may pass by many barriers and then return") {
  auto a = zeros<int>({8});
  jit([](View<int> a) {
    const auto t = thread_idx().x;
    for (int i = 0; i < 6; ++i) {
      if_(t < 4, [&] {
        sync_threads();
        a[t] += 1;
      });
    }
    if_(t >= 4, [] { return_(); });
  })[{1, 8}](a);
  CHECK(a.to_vector() == std::vector{6, 6, 6, 6, 0, 0, 0, 0});
}

TEST_CASE("results and columns need no limit") {
  capped({}, [] {
    constexpr int count = 20'000;
    const Array<int> x{1, 2, 3};
    Table table;
    for (int i = 0; i < count; ++i) table.set(std::to_string(i), x * i);
    eval(table);
    CHECK(table["19999"].item<int>(2) == 59'997);
  });
}

}  // namespace
}  // namespace onepass::test
