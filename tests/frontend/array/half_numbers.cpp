// Conversions to and from halves, as plain numbers and on each target, against a list of all
// values.
#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class H>
using Limits = std::numeric_limits<H>;

/// The values that are not negative, in the order of their bits. The last stands for infinity: it
/// is the power of two that would come next.
template <class H>
const Values& ladder() {
  static const Values all = [] {
    constexpr bool is_ieee = std::is_same_v<H, float16>;
    Values values{0};
    for (Exact step = is_ieee ? 0x1p-24L : 0x1p-133L;
         values.back() < (is_ieee ? 0x1p16L : 0x1p128L);) {
      values.push_back(values.back() + step);
      if (values.back() == step * (is_ieee ? 2048 : 256)) step *= 2;
    }
    return values;
  }();
  return all;
}

template <class H>
Exact value_with_bits(std::size_t bits) {
  const std::size_t place = bits % 0x8000;
  const std::size_t last = ladder<H>().size() - 1;
  const Exact size = place < last ? ladder<H>()[place] : place == last ? inf : not_a_number;
  return bits < 0x8000 ? size : -size;
}

template <class H>
Exact nearest_half(Exact x) {
  const Values& all = ladder<H>();
  const Exact size = std::min(std::abs(x), all.back());
  if (std::isnan(x) || size == 0) return x;
  const std::size_t above = std::ranges::lower_bound(all, size) - all.begin();
  const Exact middle = (all[above - 1] + all[above]) / 2;
  const bool goes_up = size > middle || (size == middle && above % 2 == 0);
  return std::copysign(value_with_bits<H>(goes_up ? above : above - 1), x);
}

/// The nearest `T` to each point halfway between two halves, and its two neighbours.
template <class H, class T>
std::vector<T> around_ties() {
  std::vector<T> numbers{0, Limits<T>::max(), Limits<T>::lowest(), Limits<T>::denorm_min()};
  const Values& all = ladder<H>();
  for (std::size_t i = 1; i < all.size(); ++i) {
    // The sign changes so slowly that both meet odd and even neighbours.
    const Exact tie = (all[i - 1] + all[i]) / (std::is_signed_v<T> && i / 2 % 2 == 0 ? -2 : 2);
    if (std::abs(tie) >= Limits<T>::max()) break;
    const auto near = static_cast<T>(tie);
    if constexpr (std::is_integral_v<T>) {
      if (near != 0) numbers.insert(numbers.end(), {T(near - 1), near, T(near + 1)});
    } else {
      numbers.insert(numbers.end(),
                     {std::nextafter(near, -T(inf)), near, std::nextafter(near, T(inf))});
    }
  }
  if constexpr (!std::is_integral_v<T>)
    numbers.insert(numbers.end(), {-T(0), T(inf), -T(inf), Limits<T>::quiet_NaN()});
  return numbers;
}

template <class H, class T>
void check_rounding() {
  const std::vector<T> numbers = around_ties<H, T>();
  Values expected;
  Values plain;
  for (const T number : numbers) {
    expected.push_back(nearest_half<H>(number));
    plain.push_back(H(number));
  }
  INFO("from a type of ", Limits<T>::digits, " digits");
  CHECK(identical(plain, expected));
  if constexpr (detail::Number<T>) CHECK(holds(cast<H>(Array<T>(numbers)), expected));
}

TEST_CASE_TEMPLATE("all 65,536 halves widen exactly, and come back", H, float16, bfloat16) {
  std::vector<H> all;
  Values expected;
  for (std::size_t bits = 0; bits < 0x10000; ++bits) {
    all.push_back(bit_cast<H>(static_cast<std::uint16_t>(bits)));
    expected.push_back(value_with_bits<H>(bits));
  }
  CHECK(identical({all.begin(), all.end()}, expected));
  const Array<float> floats = cast<float>(Array(all)).copy();
  CHECK(holds(floats, expected));
  CHECK(holds(cast<double>(borrow(all)), expected));
  CHECK(holds(cast<H>(floats), expected));

  // A copy changes no bit, not even of a NaN.
  const Array<H> flipped = flip(Array(all)).copy();
  CHECK(onepass::all(bit_cast<std::uint16_t>(flipped) == 0xFFFF - arange(0x10000)).item());

  using Other = std::conditional_t<std::is_same_v<H, float16>, bfloat16, float16>;
  std::ranges::transform(expected, expected.begin(), nearest_half<Other>);
  CHECK(holds(cast<Other>(Array(all)), expected));
}

TEST_CASE_TEMPLATE("floats and doubles round once, to the nearest half", H, float16, bfloat16) {
  check_rounding<H, float>();
  check_rounding<H, double>();
  check_rounding<H, long double>();
}

TEST_CASE_TEMPLATE("integers round once, to the nearest half", H, float16, bfloat16) {
  check_rounding<H, std::int16_t>();
  check_rounding<H, std::int32_t>();
  check_rounding<H, std::uint32_t>();
  check_rounding<H, std::int64_t>();
  check_rounding<H, std::uint64_t>();
}

TEST_CASE_TEMPLATE("a NaN whose payload would be cut off stays a NaN", H, float16, bfloat16) {
  const Array<std::uint32_t> words{0x7F80'0001, 0xFFFF'FFFF, 0x7FFF'FFFF};
  CHECK(holds(cast<H>(bit_cast<float>(words)), Values(3, not_a_number)));
  CHECK(std::isnan(H(bit_cast<float>(0x7F80'0001))));
}

TEST_CASE_TEMPLATE("each half prints with digits that give it back", H, float16, bfloat16) {
  int wrong = 0;
  for (std::size_t bits = 0; bits + 1 < ladder<H>().size(); bits += 7) {
    const H x = bit_cast<H>(static_cast<std::uint16_t>(bits));
    wrong += H(std::strtod(fmt::format("{}", x).c_str(), nullptr)) != x;
  }
  CHECK(wrong == 0);
}

TEST_CASE("halves print in few digits, unless more are asked for") {
  CHECK(fmt::format("{} {:>6} {:.5f}", float16(0.1), bfloat16(3.14159), float16(0.1)) ==
        "0.1   3.14 0.09998");
  CHECK(fmt::format("{}", Array<float16>{0.1, 65504, 6e-8, -inf, not_a_number}) ==
        "[0.1, 65504, 6e-08, -inf, nan]");
  CHECK(fmt::format("{} {}", Array<bfloat16>{1e30}, DType::bfloat16) == "[1e+30] bfloat16");
  std::ostringstream out;
  out << float16(1.5);
  CHECK(out.str() == "1.5");
}

TEST_CASE("plain halves compute in float") {
  static_assert(sizeof(float16) == 2 && std::is_trivially_copyable_v<bfloat16>);
  static_assert(std::is_same_v<decltype(float16() * bfloat16()), float>);
  static_assert(std::is_same_v<decltype(float16() + 1), float>);
  static_assert(std::is_same_v<decltype(float16() + 1.0), double>);
  static_assert(std::is_same_v<decltype(minimum(float16(), float16())), float16>);
  static_assert(float16(2048) + float16(1) == 2049 && float16(2049) == 2048);
  float16 x = 2047;
  CHECK(x++ == 2047);
  CHECK((x += 1) == 2048);
  CHECK((x /= 4096) == 0.5);
  CHECK(maximum(x, 0.25F) == 0.5);
  CHECK(sqrt(bfloat16(4)) == 2);
  CHECK(cast<std::int8_t>(float16(300)) == 127);
}

TEST_CASE("the limits of halves, and the types that they widen to") {
  using Ieee = Limits<float16>;
  static_assert(Ieee::max() == 65504 && Ieee::lowest() == -65504 && Ieee::min() == 0x1p-14);
  static_assert(Ieee::epsilon() == 0x1p-10 && Ieee::denorm_min() == 0x1p-24);
  static_assert(Ieee::digits10 == 3 && Ieee::max_digits10 == 5 && Ieee::infinity() > 1e38F);
  static_assert(Ieee::min_exponent == -13 && Ieee::max_exponent == 16);
  static_assert(Ieee::min_exponent10 == -4 && Ieee::max_exponent10 == 4);
  using Brain = Limits<bfloat16>;
  static_assert(Brain::max() == 0x1.FEp127 && Brain::min() == Limits<float>::min());
  static_assert(Brain::digits == 8 && Brain::digits10 == 2 && Brain::max_digits10 == 4);
  static_assert(Brain::min_exponent10 == -37 && Brain::max_exponent10 == 38);
  CHECK(std::isnan(Brain::signaling_NaN()));

  CHECK(finfo(DType::float16).max == 65504);
  CHECK(finfo(DType::bfloat16).eps == 0x1p-7);
  CHECK(finfo(DType::bfloat16).dtype == DType::bfloat16);
  CHECK(isdtype(DType::bfloat16, "real floating"));
  CHECK(result_type(DType::float16, DType::uint8) == DType::float16);
  CHECK(result_type(DType::bfloat16, DType::int8) == DType::bfloat16);
  CHECK(result_type(DType::float16, DType::int16) == DType::float32);
  CHECK(result_type(DType::float16, DType::bfloat16) == DType::float32);
  CHECK(result_type(DType::bfloat16, DType::int32) == DType::float64);
  CHECK(can_cast(DType::float16, DType::complex64));
  CHECK_FALSE(can_cast(DType::float16, DType::bfloat16));
  CHECK_FALSE(can_cast(DType::float16, DType::int64));
}

}  // namespace
}  // namespace onepass::test
