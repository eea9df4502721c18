#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace onepass::detail::inline ir {

/// Multiplying by this mixes all of a number's bits into the highest ones (Fibonacci hashing).
inline constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;

/// A hash of 128 bits, so that equal hashes may stand for equal contents.
struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void add_bytes(const void* data, std::size_t size);

  template <class Range>
  void add(const Range& range) {
    using Element = typename Range::value_type;
    static_assert(std::has_unique_object_representations_v<Element>, "padding would be hashed");
    add_bytes(std::data(range), std::size(range) * sizeof(Element));
  }

  bool operator==(const Hash&) const = default;

  struct Hasher {
    std::size_t operator()(const Hash& hash) const { return hash.low; }
  };
};

}  // namespace onepass::detail::inline ir
