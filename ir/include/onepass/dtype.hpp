// Element types, as run-time values and as C++ types.
#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <onepass/detail/export.hpp>
#include <onepass/half.hpp>
#include <string_view>
#include <type_traits>

namespace onepass {

enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,
  complex128,
  float16,
  bfloat16,
};

ONEPASS_API std::ostream& operator<<(std::ostream& out, DType type);

namespace detail::inline ir {

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex };

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int size;
};

inline constexpr DTypeInfo dtype_table[] = {
    {"bool", Kind::boolean, 1},
    {"int8", Kind::signed_integer, 1},
    {"int16", Kind::signed_integer, 2},
    {"int32", Kind::signed_integer, 4},
    {"int64", Kind::signed_integer, 8},
    {"uint8", Kind::unsigned_integer, 1},
    {"uint16", Kind::unsigned_integer, 2},
    {"uint32", Kind::unsigned_integer, 4},
    {"uint64", Kind::unsigned_integer, 8},
    {"float32", Kind::floating, 4},
    {"float64", Kind::floating, 8},
    {"complex64", Kind::complex, 8},
    {"complex128", Kind::complex, 16},
    {"float16", Kind::floating, 2},
    {"bfloat16", Kind::floating, 2},
};

constexpr std::string_view name_of(DType type) { return dtype_table[static_cast<int>(type)].name; }
constexpr Kind kind_of(DType type) { return dtype_table[static_cast<int>(type)].kind; }
constexpr int size_of(DType type) { return dtype_table[static_cast<int>(type)].size; }

constexpr bool is_signed(DType type) { return kind_of(type) == Kind::signed_integer; }
constexpr bool is_unsigned(DType type) { return kind_of(type) == Kind::unsigned_integer; }
constexpr bool is_floating(DType type) { return kind_of(type) == Kind::floating; }
constexpr bool is_complex(DType type) { return kind_of(type) == Kind::complex; }
/// As `std::is_integral`, this includes bool.
constexpr bool is_integral(DType type) { return kind_of(type) < Kind::floating; }
constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }

/// What is computed from halves is `float32`.
constexpr DType computed_type(DType type) { return is_half(type) ? DType::float32 : type; }

/// Of the two halves, this finds `float16`.
constexpr DType dtype_with(Kind kind, int size) {
  int index = 0;
  while (dtype_table[index].kind != kind || dtype_table[index].size != size) ++index;
  return static_cast<DType>(index);
}

/// The type of a complex number's parts; any other type is its own.
constexpr DType part_of(DType type) {
  return is_complex(type) ? dtype_with(Kind::floating, size_of(type) / 2) : type;
}

constexpr DType complex_of(DType part) { return dtype_with(Kind::complex, 2 * size_of(part)); }

/// Whether an array may change type unasked: NumPy's "safe" casting.
constexpr bool widens(DType from, DType to) {
  if (from == to || from == DType::bool_) return true;
  if (is_complex(to)) return widens(part_of(from), part_of(to));
  if (is_complex(from)) return false;
  if (to == DType::float64) return true;
  const bool holds_kind =
      kind_of(from) == kind_of(to) || is_floating(to) || (is_unsigned(from) && is_signed(to));
  return holds_kind && size_of(to) > size_of(from);
}

/// The smallest type that all of `types` widen to, as in NumPy.
template <class Types>
constexpr DType common_type(const Types& types) {
  for (const DType wide : {DType::bool_, DType::uint8, DType::int8, DType::uint16, DType::int16,
                           DType::uint32, DType::int32, DType::uint64, DType::int64, DType::float16,
                           DType::bfloat16, DType::float32, DType::float64, DType::complex64}) {
    bool holds_all = true;
    for (const DType type : types) holds_all = holds_all && widens(type, wide);
    if (holds_all) return wide;
  }
  return DType::complex128;
}

template <class T>
concept AnyHalf = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

template <class T>
concept Floating = std::is_same_v<T, float> || std::is_same_v<T, double> || AnyHalf<T>;

template <class T>
concept Real = (std::is_integral_v<T> && sizeof(T) <= 8) || Floating<T>;

template <class T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <class T>
concept Number = Real<T> || Complex<T>;

template <Number T>
inline constexpr DType dtype_of = dtype_with(std::is_same_v<T, bool> ? Kind::boolean
                                             : Complex<T>            ? Kind::complex
                                             : Floating<T>           ? Kind::floating
                                             : std::is_signed_v<T>   ? Kind::signed_integer
                                                                     : Kind::unsigned_integer,
                                             sizeof(T));
template <>
inline constexpr DType dtype_of<bfloat16> = DType::bfloat16;

template <DType type>
constexpr auto zero_of() {
  if constexpr (type == DType::bool_) return false;
  if constexpr (type == DType::int8) return std::int8_t{};
  if constexpr (type == DType::int16) return std::int16_t{};
  if constexpr (type == DType::int32) return std::int32_t{};
  if constexpr (type == DType::int64) return std::int64_t{};
  if constexpr (type == DType::uint8) return std::uint8_t{};
  if constexpr (type == DType::uint16) return std::uint16_t{};
  if constexpr (type == DType::uint32) return std::uint32_t{};
  if constexpr (type == DType::uint64) return std::uint64_t{};
  if constexpr (type == DType::float32) return float{};
  if constexpr (type == DType::float64) return double{};
  if constexpr (type == DType::complex64) return std::complex<float>{};
  if constexpr (type == DType::complex128) return std::complex<double>{};
  if constexpr (type == DType::float16) return float16{};
  if constexpr (type == DType::bfloat16) return bfloat16{};
}

template <DType type>
using TypeOf = decltype(zero_of<type>());

}  // namespace detail::inline ir
}  // namespace onepass
