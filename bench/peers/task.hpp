// What a peer is given, and how its answer is checked.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace onepass::bench {

using Bytes = std::span<const std::byte>;

struct Input {
  /// As NumPy names it.
  std::string type;
  std::vector<std::int64_t> shape;
  /// The elements in row-major order, where they lie.
  std::vector<Bytes> pieces;
};

/// Is given all results, one after the other.
using Check = std::function<bool(Bytes)>;

struct Task {
  std::string name;
  std::vector<Input> inputs;
  Check is_right;
};

template <class T>
Check check_as(std::function<bool(std::span<const T>)> is_right) {
  return [is_right = std::move(is_right)](Bytes bytes) {
    return bytes.size() % sizeof(T) == 0 &&
           is_right({reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)});
  };
}

template <class T>
Check check_equal(std::vector<T> expected) {
  return check_as<T>([expected = std::move(expected)](std::span<const T> values) {
    return std::ranges::equal(values, expected);
  });
}

}  // namespace onepass::bench
