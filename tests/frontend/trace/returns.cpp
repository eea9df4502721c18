#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("return_ ends a vectorized function from inside loops, and converts its value") {
  const auto factors = vectorize<std::tuple<int, float>(int)>([](auto n) {
    if_(n < 2, [&] { return_(std::tuple{0, 0}); });
    for_(2, n,
         [&](auto a) { for_(a, n, [&](auto b) { if_(a * b == n, [&] { return_(a, b); }); }); });
    return std::tuple{1, n};
  });
  const auto [small, large] = factors(arange<int>(40)(slice({}, {}, 7)));
  CHECK(holds(small, {0, 1, 2, 3, 2, 5}));
  CHECK(holds(large, DType::float32, {0, 7, 7, 7, 14, 7}));

  auto out = zeros<int>({2});
  jit([&](View<int> all) {
    all[grid<1>()] = std::get<0>(factors(grid<1>() + 8)) + 10;
  }).over(2)(out);
  CHECK(holds(out, {12, 13}));
}

TEST_CASE("return_ leaves only the innermost traced function") {
  const auto find = traced([](View<const int> values, Expr<int> wanted, Expr<int>& looks) {
    for_(0, values.size(), [&](auto i) {
      ++looks;
      if_(values[i] == wanted, [&] { return_(Expr<Vec<int, 2>>{i, wanted}); });
    });
    return Vec{-1, 0};
  });
  const auto add_if_found = traced([&](View<const int> values, View<int> out, Expr<int> wanted) {
    Expr<int> looks;
    const auto found = find(values, wanted, looks);
    if_(found.x < 0, [] { return_(); });
    out[wanted] += 10 * looks + found.x;
  });
  auto out = zeros<int>({40});
  jit([&](View<const int> values, View<int> all) {
    add_if_found(values, all, grid<1>());
    all[grid<1>()] += 100;
  }).over(40)(Array{3, 1, 3, 0}, out);
  CHECK(holds(out(slice(0, 5)), {143, 121, 100, 110, 100}));
}

TEST_CASE("a return_ that does not suit its function is refused") {
  CHECK_RAISES(TraceError, "make it with traced", jit([](View<int>) { return_(1); }));
  const auto truncating = traced([](Expr<float> x) {
    if_(x > 0, [&] { return_(x); });
    return 0;
  });
  CHECK_RAISES(TypeError, "returns int32", vectorize<float(float)>(truncating));
  CHECK_RAISES(TraceError, "not inside for_", vectorize<int(int)>([](auto x) {
                 for_(0, 2, [](auto) { traced([] { break_(); })(); });
                 return x;
               }));
}

TEST_CASE("a chain of else_if takes the first case that holds, though it changes the conditions") {
  const auto classify = vectorize<int(int)>([](auto n) {
    if_(n < 0, [&] { n = 5; })
        .else_if(n == 5, [&] { n = 6; })
        .else_if(n % 2 == 0, [&] { if_(n > 6, [&] { n = 1; }).else_([&] { n = 2; }); })
        .else_([&] { n = -1; });
    return n;
  });
  CHECK(holds(classify(Array{-9, 5, 8, 6, 3}), {5, 6, 1, 2, -1}));
}

TEST_CASE("the condition of else_if is evaluated only where it is reached") {
  auto marks = zeros<int>({40});
  auto tickets = zeros<int>({1});
  jit([](View<const int> few, View<int> out, View<int> counter) {
    const auto i = grid<1>();
    if_(i >= few.size(), [&] {
      out[i] = 1;
    }).else_if(few[i] > 0, [&] {
        out[i] = 2;
      }).else_if(counter[0]++ >= 0, [&] { out[i] = 3; });
  }).over(40)(Array{1, 0, 0}, marks, tickets);
  CHECK(holds(marks(slice(0, 4)), {2, 3, 3, 1}));
  CHECK(tickets.item() == 2);

  CHECK_RAISES(TraceError, "in the same statement", jit([](View<int> out) {
                 auto chain = if_(out[0] > 0, [&] { out[0] = 1; });
                 for_(0, 2, [&](auto) { std::move(chain).else_([&] { out[0] = 2; }); });
               }));
}

}  // namespace
}  // namespace onepass::test
