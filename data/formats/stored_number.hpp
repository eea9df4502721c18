#pragma once

#include <cstddef>
#include <cstdint>
#include <onepass/dtype.hpp>

namespace onepass::detail::inline data {

/// How a binary file holds a number.
struct StoredNumber {
  /// The type that the number is read as.
  DType type = DType::float64;
  /// Whether the byte order is the opposite of this machine's.
  bool is_swapped = false;
  /// A float16, which is read as float32.
  bool is_half = false;

  bool operator==(const StoredNumber&) const = default;

  /// The same, but a float16 is read as one.
  [[nodiscard]] StoredNumber keeping_float16() const {
    return is_half ? StoredNumber{DType::float16, is_swapped} : *this;
  }

  [[nodiscard]] int bytes() const { return is_half ? 2 : size_of(type); }
  /// Whether its bytes can be used as they are. A stored bool may be any byte.
  [[nodiscard]] bool is_native() const { return !is_swapped && !is_half && type != DType::bool_; }

  /// Decodes `count` numbers that lie `stride` bytes apart, aligned or not, into a contiguous
  /// array.
  void decode(const std::byte* from, std::int64_t stride, std::int64_t count, std::byte* to) const;
};

}  // namespace onepass::detail::inline data
