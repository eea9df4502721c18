#include "support/values.hpp"

#include <cmath>
#include <random>

namespace onepass::test {
namespace {

template <class T>
Array<> complex_array_of(const Values& parts, const Shape& shape) {
  std::vector<std::complex<T>> numbers;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    numbers.emplace_back(static_cast<T>(parts[i]), static_cast<T>(parts[i + 1]));
  }
  return Array(numbers, shape);
}

template <class T>
Values parts_of(const Array<>& array) {
  const auto numbers = array.to_vector<std::complex<T>>();
  const auto* parts = reinterpret_cast<const T*>(numbers.data());
  return {parts, parts + 2 * numbers.size()};
}

template <std::integral T>
Values edges_of(T /*zero*/) {
  const Exact lowest = std::numeric_limits<T>::lowest();
  const Exact highest = std::numeric_limits<T>::max();
  Values values{0, 1, 2, 7, 31, 32, 63, 64, 0x1p24 + 1, 0x1p32, 0x1p53L + 1, highest};
  if (std::is_signed_v<T>) values.insert(values.end(), {-1, -9, lowest, lowest + 1});
  if (std::is_unsigned_v<T> && highest > 1) values.push_back((highest + 1) / 2);
  std::erase_if(values, [&](Exact value) { return value > highest; });
  return values;
}

template <detail::Floating T>
Values edges_of(T /*zero*/) {
  using Limits = std::numeric_limits<T>;
  Values values{0, -0.0, 1, -1, 0.5, -2.5, 7, 255.5, -129, 0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64};
  values.insert(values.end(), {static_cast<T>(0.1), 1 + Limits::epsilon(), Limits::denorm_min(),
                               -Limits::min(), Limits::max(), inf, -inf, not_a_number});
  for (Exact& value : values) value = static_cast<T>(value);
  return values;
}

}  // namespace

Array<> array_of(DType type, const Values& values) {
  return array_of(type, values, {values.size() / (detail::is_complex(type) ? 2 : 1)});
}

Array<> array_of(DType type, const Values& values, const Shape& shape) {
  if (type == DType::complex64) return complex_array_of<float>(values, shape);
  if (type == DType::complex128) return complex_array_of<double>(values, shape);
  return with_type(type, [&]<class T>(T) -> Array<> {
    return Array(std::vector<T>(values.begin(), values.end()), shape);
  });
}

Values values_of(const Array<>& array) {
  if (array.dtype() == DType::complex64) return parts_of<float>(array);
  if (array.dtype() == DType::complex128) return parts_of<double>(array);
  return with_type(array.dtype(), [&]<class T>(T) {
    const std::vector<T> values = array.to_vector<T>();
    return Values(values.begin(), values.end());
  });
}

Values edge_values(DType type) {
  return with_type(type, [](auto zero) { return edges_of(zero); });
}

// The standard fixes an engine's output, but not a distribution's.
Values random_values(DType type, std::int64_t count, unsigned seed) {
  std::mt19937_64 engine(seed);
  Values values(count);
  with_type(type, [&]<class T>(T) {
    for (Exact& value : values) {
      const auto bits = static_cast<std::int64_t>(engine());
      if constexpr (detail::Floating<T>) {
        value = static_cast<T>(std::ldexp(Exact(bits), static_cast<int>(engine() % 16) - 70));
      } else {
        value = static_cast<T>(std::is_same_v<T, bool> ? bits & 1 : bits);
      }
    }
  });
  return values;
}

Values repeated(const Values& values, std::int64_t length) {
  Values result(length);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = values[i % values.size()];
  return result;
}

}  // namespace onepass::test
