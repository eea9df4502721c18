// Numbers of any element type without templates, so that a test can loop over types at run time.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <onepass/array.hpp>
#include <vector>

namespace onepass::test {

/// Holds every value of every real element type.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// A complex number takes two places: its real part, then its imaginary one.
using Values = std::vector<Exact>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Odd, so it has a tail, and long enough for many tiles and threads.
inline constexpr std::int64_t large_length = 200'003;

/// Those that C++ has, and the others.
inline constexpr std::array real_types{DType::bool_,  DType::int8,    DType::int16,  DType::int32,
                                       DType::int64,  DType::uint8,   DType::uint16, DType::uint32,
                                       DType::uint64, DType::float32, DType::float64};
inline constexpr std::array half_types{DType::float16, DType::bfloat16};

/// Calls `f` with a zero of the real type.
template <class F>
auto with_type(DType type, const F& f) {
  switch (type) {
    case DType::bool_: return f(bool{});
    case DType::int8: return f(std::int8_t{});
    case DType::int16: return f(std::int16_t{});
    case DType::int32: return f(std::int32_t{});
    case DType::int64: return f(std::int64_t{});
    case DType::uint8: return f(std::uint8_t{});
    case DType::uint16: return f(std::uint16_t{});
    case DType::uint32: return f(std::uint32_t{});
    case DType::uint64: return f(std::uint64_t{});
    case DType::float32: return f(float{});
    case DType::float16: return f(float16{});
    case DType::bfloat16: return f(bfloat16{});
    default: return f(double{});
  }
}

/// A stored array. Without a shape it has one axis.
Array<> array_of(DType type, const Values& values);
Array<> array_of(DType type, const Values& values, const Shape& shape);

Values values_of(const Array<>& array);

/// The limits of the type, and the values at which operators and casts change their ways.
Values edge_values(DType type);

/// Integers over the type's whole range, or floats of either sign from 2^-8 to 2^8.
Values random_values(DType type, std::int64_t count, unsigned seed);

/// The values over and over, to this length.
Values repeated(const Values& values, std::int64_t length);

}  // namespace onepass::test
