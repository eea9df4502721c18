// Finds the longest track in many CSV files. Each file gets a task that reads it and one that takes
// its maximum. They run in parallel, and each table is freed as soon as its maximum is known.
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <onepass/onepass.hpp>
#include <random>
#include <string>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

Delayed<std::int64_t> longest_track(const std::vector<std::string>& files, Target target) {
  const auto read = delayed(
      [](const std::string& path) { return read_csv(path, {.columns = {"duration_ms"}}); }, "read");
  const auto longest_in = delayed(
      [target](const Table& tracks) {
        // Blank cells are NaN, which is not greater than 0.
        const Array<> duration = tracks["duration_ms"].to(target);
        if (duration.size() == 0) return std::int64_t{0};
        return max(cast<std::int64_t>(where(duration > 0, duration, 0))).item();
      },
      "longest");
  const auto longest_of_all =
      delayed([](const std::vector<std::int64_t>& each) { return std::ranges::max(each); },
              "longest of all");

  std::vector<Delayed<std::int64_t>> each;
  each.reserve(files.size());
  for (const std::string& file : files) each.push_back(longest_in(read(file)));
  return longest_of_all(each);  // Nothing has been read yet.
}

void write_text(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw IoError("cannot write " + path);
}

/// Gives the longest duration in the file.
std::int64_t write_sample(const std::string& path, int year, int rows) {
  std::minstd_rand random(year);
  std::string text = "id,title,released,duration_ms\n";
  std::int64_t longest = 0;
  for (int row = 0; row < rows; ++row) {
    const auto duration = static_cast<std::int64_t>(30'000 + random() % 3'000'000);
    longest = std::max(longest, duration);
    text += fmt::format("{0},\"Étude, no. {0}\",{1}-{2:02}-15,{3}\n", row, year, 1 + row % 12,
                        duration);
  }
  write_text(path, text);
  return longest;
}

std::optional<bool> run(std::vector<std::string> files, const std::string& graph, int rows,
                        Target target) {
  std::optional<std::int64_t> expected;
  if (files.empty()) {
    for (int year = 2005; year < 2021; ++year) {
      files.push_back(fmt::format("{}.sample{}.csv", graph, year));
      expected = std::max(expected.value_or(0), write_sample(files.back(), year, rows));
    }
  }

  const Delayed<std::int64_t> longest = longest_track(files, target);
  write_text(graph, to_dot(longest));
  fmt::print("Wrote the task graph; to draw it: dot -Tsvg -O {}\n", graph);

  const std::int64_t result = longest.compute();
  fmt::print("The longest track in {} files lasts {} ms\n", files.size(), result);
  if (!expected) return std::nullopt;
  return result == *expected;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> files;
  std::string graph = "tracks.dot";
  int rows = 25'000;
  return run_example(argc, argv,
                     {"Finds the largest duration_ms in CSV files, with a graph of delayed tasks.\n"
                      "With no files, it writes 16 samples beside the graph.",
                      {{"--graph", &graph, "the Graphviz file to write"},
                       {"--rows", &rows, "rows of each sample"}},
                      [&](Target target) { return run(files, graph, rows, target); },
                      &files});
}
