// Collecting, walking through and writing a dataset, within its budget.
#include <thread>

#include "files.hpp"

namespace onepass::test {
namespace {

Table thirds(const Table& table) {
  Table kept = table.filter(table["id"] % 3 == 0);
  kept.set("is_first", kept.text("tag") == "t0");
  return kept;
}

TEST_CASE("a function gives the same rows on a dataset as on one table" *
          doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const Table expected = thirds(save_samples({3000, 0, 500}));
  const Dataset data = scan_csv("?.csv").with_memory_budget(small_budget).map_partitions(thirds);
  CHECK(data.names() == expected.names());
  CHECK(same(data.collect(), expected));
  CHECK(same(data.select({"tag", "id"}).collect(), expected.select({"tag", "id"})));
  CHECK_RAISES(KeyError, "no column", data.select({"tag", "id"}).sum("x"));

  std::vector<std::int64_t> ids;
  for (const Table& part : data.partitions()) {
    for (const std::int64_t id : part["id"].to_vector<std::int64_t>()) ids.push_back(id);
  }
  CHECK(ids == expected["id"].to_vector<std::int64_t>());
  CHECK(data.partitions().begin()->rows() < expected.rows());

  write_csv("out.csv", data);
  write_hdf5("out.h5", data);
  CHECK(same(read_csv("out.csv"), expected));
  CHECK(same(read_hdf5("out.h5"), expected));
}

TEST_CASE("a write may replace its own input, and one that fails leaves the old file" *
          doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const Table all = save_samples({5, 5});
  const Dataset failing = scan_csv("?.csv").map_partitions([](Table table) {
    if (table["id"].item<std::int64_t>(0) > 0) throw std::out_of_range("too far");
    return table;
  });
  CHECK_THROWS_AS(write_csv("0.csv", failing), std::out_of_range);
  CHECK_THROWS_AS(write_hdf5("new.h5", failing), std::out_of_range);
  CHECK(folder.files() == 2);
  write_csv("0.csv", scan_csv("?.csv"));
  CHECK(same(read_csv("0.csv"), all));
}

TEST_CASE("results that differ between partitions are refused") {
  const EmptyFolder folder;
  save_samples({1, 2});
  const auto with_second = [](const char* name, const Array<>& values) {
    return scan_csv("*.csv").map_partitions([=](Table table) {
      if (table.rows() == 2) table.set(name, values);
      return table;
    });
  };
  const Array<float> floats{1, 2};
  CHECK_RAISES(KeyError, R"(a column "extra")", with_second("extra", floats).collect());
  CHECK_RAISES(TypeError, "int64 in one partition", with_second("id", floats).collect());
  CHECK_RAISES(TypeError, "int64 in one partition", with_second("id", floats).max("id").compute());
}

TEST_CASE("partitions shrink to leave room for what a function adds" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  Table ids;
  ids.set("id", arange<std::int64_t>(20'000));
  write_hdf5("ids.h5", ids);
  constexpr int added = 15;
  const Dataset wide =
      scan_hdf5("ids.h5").with_memory_budget(4 * small_budget).map_partitions([](Table table) {
        for (int i = 0; i < added; ++i) table.set(std::to_string(i), table["id"] + i);
        return table;
      });
  std::int64_t rows = 0;
  for (const Table& part : wide.partitions()) {
    CHECK(part.rows() * (added + 1) * 8 <= 4 * small_budget * 6 / 10);
    rows += part.rows();
  }
  CHECK(rows == 20'000);
}

TEST_CASE("progress rises to the end, and throwing from it stops the pass") {
  const EmptyFolder folder;
  save_samples({100, 300, 100});
  std::vector<Progress> reports;
  const Dataset data = scan_csv("*.csv");
  static_cast<void>(
      data.with_progress([&](const Progress& now) { reports.push_back(now); }).count().compute());
  REQUIRE(reports.size() == 4);
  for (int i = 1; i < 4; ++i) {
    CHECK(reports[i].partitions_done == i);
    CHECK(reports[i].partitions == 3);
    CHECK(reports[i].bytes_done > reports[i - 1].bytes_done);
  }
  CHECK(reports[3].bytes_done == reports[3].bytes);

  const auto cancel = [](const Progress& now) {
    if (now.partitions_done == 1) throw std::domain_error("cancelled");
  };
  CHECK_RAISES(std::domain_error, "cancelled", data.with_progress(cancel).collect());

  std::ostringstream screen;
  static_cast<void>(data.with_progress(progress_bar(screen)).collect());
  CHECK(screen.str().starts_with("\r[                        ]   0% of "));
  CHECK(screen.str().find("\r[########################] 100% of ") != std::string::npos);
  CHECK(std::ranges::count(screen.str(), '\n') == 1);
}

TEST_CASE("the next partition is read and sent to a GPU while this one is worked on" *
          doctest::skip(default_target() != Target::cuda)) {
  const EmptyFolder folder;
  save_samples({100, 100});
  const std::int64_t before = stats().bytes_to_device;
  const Dataset data = scan_csv("*.csv").select({"id"}).map_partitions([&](Table table) {
    for (int tries = 0; tries < 60'000 && stats().bytes_to_device - before < 1600; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(stats().bytes_to_device - before == 1600);
    return table;
  });
  CHECK(holds(data.sum("id").compute(), {199 * 100}));
  // Each partition's count of rows goes there too.
  CHECK(stats().bytes_to_device - before == 1600 + 2 * 8);
}

TEST_CASE("the texts that a function makes count towards the budget") {
  const EmptyFolder folder;
  std::string text = "name\n";
  for (int row = 0; row < 20'000; ++row) text += fmt::format("n{}\n", row);
  save("names.csv", text);
  constexpr std::int64_t budget = 2 << 20;
  constexpr int length = 1000;
  const Dataset padded =
      scan_csv("names.csv").with_memory_budget(budget).map_partitions([](Table t) {
        t.set("long", t.text("name").map(
                          [](const std::string& name) { return name + std::string(length, '.'); }));
        return t;
      });
  std::int64_t most_rows = 0;
  for (const Table& part : padded.partitions()) most_rows = std::max(most_rows, part.rows());
  CHECK(most_rows * length <= budget / 2);
}

}  // namespace
}  // namespace onepass::test
