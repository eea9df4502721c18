#pragma once

#include <fstream>

#include "support/folder.hpp"
#include "support/test.hpp"

namespace onepass::test {

/// A file in a folder of its own.
class CsvFile {
 public:
  explicit CsvFile(std::string_view bytes = "") {
    std::ofstream(path(), std::ios::binary) << bytes;
  }

  [[nodiscard]] std::string path() const { return "data.csv"; }
  [[nodiscard]] std::string bytes() const {
    return (std::ostringstream() << std::ifstream(path(), std::ios::binary).rdbuf()).str();
  }

 private:
  EmptyFolder folder_;
};

inline Table parse(std::string_view bytes, const CsvOptions& options = {}) {
  return read_csv(CsvFile(bytes).path(), options);
}

/// Names, types and exact values, as in `a:int64[1|2] b:text[x|y]`. Times are in nanoseconds.
inline std::string contents(const Table& table) {
  std::string all;
  for (const std::string& name : table.names()) {
    all += (all.empty() ? "" : " ") + name + ":";
    const auto add = [&](std::string_view type, const auto& values) {
      all += fmt::format("{}[{}]", type, fmt::join(values, "|"));
    };
    if (table.kind(name) == ColumnKind::text) {
      add("text", table.text(name).to_vector());
      continue;
    }
    const Array<> column = table[name];
    const std::string_view type = table.kind(name) == ColumnKind::time ? "time"
                                  : table.kind(name) == ColumnKind::duration
                                      ? "duration"
                                      : detail::name_of(column.dtype());
    switch (column.dtype()) {
      case DType::float32:
      case DType::float64: add(type, column.to_vector<double>()); break;
      case DType::uint64: add(type, column.to_vector<std::uint64_t>()); break;
      default: add(type, column.to_vector<std::int64_t>());
    }
  }
  return all;
}

inline std::string read(std::string_view bytes, const CsvOptions& options = {}) {
  return contents(parse(bytes, options));
}

inline std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

}  // namespace onepass::test
