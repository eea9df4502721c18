#pragma once

#include <fstream>

#include "support/folder.hpp"
#include "support/test.hpp"

namespace onepass::test {

inline std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

inline std::vector<DType> all_types() {
  std::vector<DType> types(real_types.begin(), real_types.end());
  types.insert(types.end(), {DType::complex64, DType::complex128});
  return types;
}

/// The type's edge values, over and over.
inline Array<> edges(DType type, const Shape& shape) {
  const std::int64_t count =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{detail::is_complex(type) ? 2 : 1},
                      std::multiplies());
  return array_of(type, repeated(edge_values(detail::part_of(type)), count), shape);
}

/// The same names, kinds, types and bits. It runs no kernel, unlike `compare`.
inline Verdict same(const Table& actual, const Table& expected) {
  if (actual.names() != expected.names())
    return {fmt::format("the columns are {}", fmt::join(actual.names(), ", "))};
  for (const std::string& name : expected.names()) {
    if (actual.kind(name) != expected.kind(name)) return {name + " is of another kind"};
    if (expected.kind(name) == ColumnKind::text) {
      if (actual.text(name).to_vector() != expected.text(name).to_vector())
        return {name + " has other texts"};
    } else if (const Verdict verdict =
                   holds(actual[name], expected[name].dtype(), values_of(expected[name]));
               !verdict) {
      return {name + ": " + verdict.difference};
    }
  }
  return {};
}

}  // namespace onepass::test
