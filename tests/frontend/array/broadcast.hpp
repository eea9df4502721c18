// Broadcasting in plain C++.
#pragma once

#include "support/test.hpp"

namespace onepass::test {

inline std::int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

/// The values of an array of shape `from`, repeated to fill the shape `to`.
inline Values broadcast(const Values& values, const Shape& from, const Shape& to) {
  Values result(count_of(to));
  for (std::int64_t position = 0; position < std::ssize(result); ++position) {
    std::int64_t rest = position;
    std::int64_t source = 0;
    std::int64_t stride = 1;
    for (std::size_t back = 1; back <= from.size(); ++back) {
      const std::int64_t extent = from[from.size() - back];
      source += rest % extent * stride;
      stride *= extent;
      rest /= to[to.size() - back];
    }
    result[position] = values[source];
  }
  return result;
}

}  // namespace onepass::test
