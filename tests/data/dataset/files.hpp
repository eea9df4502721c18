// Sample files for datasets.
#pragma once

#include <cmath>
#include <filesystem>
#include <fstream>

#include "support/folder.hpp"
#include "support/test.hpp"

namespace onepass::test {

inline constexpr bool has_hdf5 = HAS_HDF5;

inline void save(const std::string& path, const std::string& text) { std::ofstream(path) << text; }

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

/// Small enough to cut a few thousand rows into several partitions.
inline constexpr std::int64_t small_budget = 256 << 10;

/// Values of such different sizes that the order of adding them shows in their sum.
inline double sample_x(std::int64_t id) {
  return std::sin(static_cast<double>(id)) * std::pow(10.0, static_cast<double>(id % 9));
}

/// Writes 0.csv, 1.csv and so on with these numbers of rows, and gives all the rows: a running
/// `id`, a float `x` and a text `tag`.
inline Table save_samples(const std::vector<int>& lengths) {
  std::vector<std::int64_t> ids;
  std::vector<double> xs;
  std::vector<std::string> tags;
  for (std::size_t file = 0; file < lengths.size(); ++file) {
    std::string text = "id,x,tag\n";
    for (int row = 0; row < lengths[file]; ++row) {
      const std::int64_t id = ids.emplace_back(std::ssize(ids));
      text += fmt::format("{},{:.17e},{}\n", id, xs.emplace_back(sample_x(id)),
                          tags.emplace_back(fmt::format("t{}", id / 700 + id % 3)));
    }
    save(fmt::format("{}.csv", file), text);
  }
  Table all;
  all.set("id", Array(ids));
  all.set("x", Array(xs));
  all.set("tag", Text(tags));
  return all;
}

inline Verdict same(const Table& actual, const Table& expected) {
  const Comparison comparison = compare(actual, expected, {.rtol = 0});
  return {comparison.equal() ? "" : comparison.to_string()};
}

inline std::int64_t count_partitions(const Dataset& dataset) {
  std::int64_t count = 0;
  for ([[maybe_unused]] const Table& part : dataset.partitions()) ++count;
  return count;
}

}  // namespace onepass::test
