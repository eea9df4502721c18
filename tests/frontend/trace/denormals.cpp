#include "support/test.hpp"

namespace onepass::test {
namespace {

const Options flushing{.flush_denormals = true};

template <class T>
void check_flushing() {
  constexpr T least = std::numeric_limits<T>::min();
  const Array<T> x = tile(Array<T>{least, -least, least / 4, 8 * least, 1}, {9});
  const auto f = [](const auto& a) { return a * T{0.5} * 4; };
  const std::vector<T> strict = f(x).to_vector();
  const Array<T> flushed = tile(Array<T>{0, -T{0}, 0, 16 * least, 2}, {9}).copy();

  CHECK(identical(vectorize<T(T)>(f, flushing)(x), flushed));
  CHECK(identical(compile([&](const Array<T>& a) { return f(a); }, flushing)(x), flushed));
  const Array<T> evaluated = f(x);
  eval(flushing, evaluated);
  CHECK(identical(evaluated, flushed));
  Array<T> updated = x;
  jit([&](View<T> a) { a[grid<1>()] = f(a[grid<1>()]); }, flushing).over(x.size())(updated);
  CHECK(identical(updated, flushed));

  // The work that it is fused with, and all that comes later, keeps its subnormal numbers.
  CHECK(identical(vectorize<T(T)>(f, flushing)(x) + x / 2, flushed + (x / 2).copy()));
  CHECK(f(x).to_vector() == strict);
  CHECK(strict[2] == least / 2);
}

TEST_CASE("flush_denormals takes subnormal operands and results for zero, and only where asked") {
  check_flushing<float>();
  check_flushing<double>();
}

TEST_CASE("flush_denormals keeps the subnormal numbers of float16, which are normal as floats") {
  const auto doubled = vectorize<float16(float16)>([](auto x) { return x + x; }, flushing);
  CHECK(holds(doubled(Array<float16>{0x1p-24F, 1}), {0x1p-23F, 2}));
}

TEST_CASE("flush_denormals reaches constants, comparisons, updates and complex numbers") {
  std::vector<float> out{1e-40F, 1e-40F, 1, 1};
  std::vector<std::complex<float>> z{{1e-30F, 1}};
  const auto kernel = jit(
      [](View<float> a, View<std::complex<float>> b, Expr<int> index) {
        a[0] += 1e-41F;
        a[1] = a[1] > 0;
        a[2] = Expr<float>(1e-30F) * 1e-10F;
        a[index] = 0;
        b[0] *= 1e-10F;
      },
      flushing);
  kernel.over(1)(out, z, 3);
  CHECK(out == std::vector<float>(4));
  CHECK(z[0] == std::complex(0.0F, 1e-10F));

  CHECK_RAISES(IndexError, "index 9", kernel.over(1)(out, z, 9));
  const volatile float tiny = 1e-40F;
  CHECK(tiny * 2 > tiny);
}

}  // namespace
}  // namespace onepass::test
