// Work that several of the tests explain.
#pragma once

#include "support/test.hpp"

namespace onepass::test {

template <class T = float>
Array<T> stored(const Shape& shape) {
  return ones<T>(shape).copy();
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// Three pending sums for each group of eight columns.
inline Table counters(int groups) {
  Table table;
  for (int group = 0; group < groups; ++group) {
    std::vector<std::string> names(8);
    for (int i = 0; i < 8; ++i) {
      names[i] = fmt::format("g{}_vc{}", group, i);
      table.set(names[i], Array(std::vector<std::int64_t>(100, i)));
    }
    const auto add = [&](const char* name, int first, int end) {
      const std::vector<std::string> terms(names.begin() + first, names.begin() + end);
      table.set(fmt::format("g{}_{}", group, name), row_sum(table.select(terms)));
    };
    add("req", 0, 4);
    add("resp", 4, 8);
    add("all", 0, 8);
  }
  return table;
}

inline Array<float> softmax(const Array<float>& x, int axis) {
  const auto e = exp(x - max(x, axis, keepdims));
  return e / sum(e, axis, keepdims);
}

inline Array<float> stencil(const Array<float>& x) {
  const auto inner = slice(1, -1);
  return 0.25F * (x(slice(0, -2), inner) + x(slice(2, {}), inner) + x(inner, slice(0, -2)) +
                  x(inner, slice(2, {})));
}

}  // namespace onepass::test
