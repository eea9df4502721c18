#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class T>
void check_lookup(int length) {
  const Array<T> values = (arange<int>(length) * 37 % 101).astype<T>();
  const std::vector<T> plain = values.to_vector();
  const auto look_up = vectorize<T(int)>([&](auto i) { return constant(plain)[i]; });
  const Array<int> indices = integers<int>(0, length, {300}, 1);
  CHECK(identical(look_up(indices), take(values, indices)));
  CHECK(identical(look_up(arange<int>(length)), values));
}

TEST_CASE("a constant table gives its elements, whatever their type and number" * sweep) {
  for (const int length : {1, 13, 32, 33, 1000}) {
    check_lookup<float>(length);
    check_lookup<std::int64_t>(length);
    check_lookup<std::uint8_t>(length);
  }
  check_lookup<std::complex<double>>(5);
}

TEST_CASE("a table may have several axes and hold vectors, and outlasts barriers") {
  const std::vector<int> weights{1, 2, 3, 4, 5, 6};
  auto out = zeros<int>({6});
  jit([&](View<int> all) {
    const auto table = constant<int, 2>(Span(weights.data(), {3, 2}, {1, 3}));
    const auto steps = constant<Vec<int, 2>>({{0, 10}, {100, 0}});
    sync_threads();
    const auto i = grid<1>();
    all[i] = table(i / table.shape(1), i % 2) + sum(steps[i % 2]);
  })[{1, 6}](out);
  CHECK(holds(out, {11, 104, 12, 105, 13, 106}));
}

TEST_CASE("an index outside a table is an error, unless it is discarded") {
  const auto turn = vectorize<std::complex<float>(std::complex<float>, int)>([](auto z, auto i) {
    const auto table = constant<float>({1, 2, 3});
    return z * where(i == 99, 0.0F, table[i]);
  });
  const std::complex<float> z(1, 1);
  CHECK(turn(z, Array{2, 99}).to_vector() == std::vector{3.0F * z, 0.0F * z});
  CHECK_RAISES(IndexError, "index 3 is outside a constant table", turn(z, Array{0, 3}).to_vector());
  CHECK_RAISES(IndexError, "index -1 is outside", sum(turn(z, Array{-1, 0})).item());
  const auto kernel =
      jit([&](View<std::complex<float>> all) { all[0] = turn(all[0], 4 + grid<1>()); });
  std::vector one{z};
  CHECK_RAISES(IndexError, "index 4 is outside the extent 3 of constant table 1",
               kernel.over(1)(one));

  const auto step =
      vectorize<int(int, int)>([](auto a, auto b) { return a + constant({1, 2})[b]; });
  CHECK_RAISES(TraceError, "guard it with if_", step.reduce(Array{0, 1}));
}

TEST_CASE("tables that differ only in their values are not mixed up, and a huge one is refused") {
  for (const int last : {7, 8}) {
    const auto f = vectorize<int(int)>([&](auto i) { return constant({1, 2, last})[i]; });
    CHECK(f(2).item() == last);
  }
  CHECK_RAISES(LimitError, "65536 bytes",
               vectorize<int(int)>([](auto i) { return constant(std::vector<int>(20'000))[i]; }));
}

}  // namespace
}  // namespace onepass::test
