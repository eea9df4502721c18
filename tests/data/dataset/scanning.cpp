// Finding the files, and one schema for them all.
#include "files.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a pattern's files come in natural order, and a list's as given" *
          doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  for (const int n : {10, 2, 1, 100}) save(fmt::format("day{}.csv", n), fmt::format("n\n{}\n", n));
  save("day009.csv", "n\n9\n");
  save("odd[1].txt", "n\n7\n");
  std::filesystem::create_directory("day3.csv");
  CHECK(holds(scan_csv("day*.csv").collect()["n"], {1, 2, 9, 10, 100}));
  CHECK(holds(scan_csv({"day2.csv", "day1*.csv"}).collect()["n"], {2, 1, 10, 100}));
  CHECK(holds(scan_csv({"odd[1].txt", "odd[1].txt"}).collect()["n"], {7, 7}));

  CHECK_RAISES(IoError, "no file matches night*.csv", scan_csv({"day*.csv", "night*.csv"}));
  CHECK_RAISES(IoError, "night.h5", scan_hdf5("night.h5"));
  CHECK_RAISES(IoError, "is a folder", scan_csv("day3.csv"));
  CHECK_RAISES(ValueError, "list of files is empty", scan_csv(std::vector<std::string>()));
  CHECK_RAISES(ValueError, "512 bytes", scan_csv("day1.csv").with_memory_budget(512));
}

TEST_CASE("columns are matched by name, and one that a file lacks is never dropped") {
  const EmptyFolder folder;
  save("1.csv", "a,b\n1,2\n");
  save("2.csv", "b;a\n4;3\n");
  const Table both = scan_csv("*.csv").collect();
  CHECK(both.names() == std::vector<std::string>{"a", "b"});
  CHECK(holds(both["a"], {1, 3}));

  save("3.csv", "c,b\n0,6\n");
  const Dataset all = scan_csv("*.csv");
  CHECK(all.names() == std::vector<std::string>{"a", "b", "c"});
  CHECK_RAISES(KeyError, R"(1.csv has no column "c", which 3.csv has)", all.collect());
  CHECK_RAISES(KeyError, R"(3.csv has no column "a")", all.sum("a"));
  CHECK(holds(all.select({"b"}).collect()["b"], {2, 4, 6}));
  CHECK(holds(all.count().compute(), {3}));
  CHECK_RAISES(KeyError, R"(the nearest is "b")", all.select({"b"}).max("bb"));
  CHECK_RAISES(KeyError, "named twice", all.select({"b", "b"}));
}

TEST_CASE("a file that has changed since the scan is refused") {
  const EmptyFolder folder;
  save("1.csv", "a\n1\n");
  const Dataset dataset = scan_csv("1.csv");
  save("1.csv", "b,a\n5,1\n");
  CHECK_RAISES(IoError, "1.csv: it has changed", dataset.collect());
  if (!has_hdf5) return;

  write_hdf5("1.h5", save_samples({1}));
  const Dataset binary = scan_hdf5("1.h5");
  write_hdf5("1.h5", save_samples({2}));
  CHECK_RAISES(IoError, "1.h5: it changed", binary.collect());
}

TEST_CASE("a dataset keeps its files when the working folder changes" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const Table expected = save_samples({3});
  write_hdf5("0.h5", expected);
  const std::array datasets{scan_csv("0.csv"), scan_hdf5("0.h5")};
  const EmptyFolder elsewhere;
  for (const Dataset& dataset : datasets) CHECK(same(dataset.collect(), expected));
}

TEST_CASE("50,000 ones and then 2.5, in the same file or a later one, are float64" *
          doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const std::string ones = "v\n" + repeated("1\n", 50'000);
  save("same.csv", ones + "2.5\n");
  save("1.csv", ones);
  save("2.csv", "v\n2.5\n");
  for (const char* pattern : {"same.csv", "?.csv"}) {
    CAPTURE(pattern);
    const auto scan = [&] { return scan_csv(pattern).with_memory_budget(4 * small_budget); };
    CHECK(holds(scan().sum("v").compute(), DType::float64, {50002.5}));
    CHECK(same(scan().collect(), read_csv("same.csv")));
    for (const Table& part : scan().partitions()) CHECK(part["v"].dtype() == DType::float64);
    write_hdf5("out.h5", scan());
    CHECK(same(read_hdf5("out.h5"), read_csv("same.csv")));
  }

  // This would be a TypeError on the integers that the first file seems to hold.
  const Dataset squared = scan_csv("?.csv").map_partitions([](Table table) {
    table.set("v", table["v"] / table["v"]);
    return table;
  });
  CHECK(holds(squared.sum("v").compute(), {50001}));
}

TEST_CASE("cells get the type that they would in one file, in whichever order the files come") {
  const EmptyFolder folder;
  const std::string blank_rows = "\"\"\n1,NA\n1,";
  const std::vector<std::pair<std::string, std::string>> pairs{{"1", "18446744073709551615"},
                                                               {"1.50", "x"},
                                                               {"7", ""},
                                                               {"", "2020-04-03"},
                                                               {"5", "2020-04-03"},
                                                               {"9007199254740993", "2.5"},
                                                               {"-1", "18446744073709551615"},
                                                               {"true", ""},
                                                               {"true", "3"},
                                                               {"", "name"},
                                                               {R"("")", "7"},
                                                               {R"("")", "2.5"},
                                                               {R"("")", "true"},
                                                               {R"("")", "2020-04-03"},
                                                               {R"("")", "name"},
                                                               {R"("")", R"("")"},
                                                               {blank_rows, "7"},
                                                               {blank_rows, "true"},
                                                               {blank_rows, "2020-04-03"},
                                                               {blank_rows, "name"},
                                                               {blank_rows, blank_rows}};
  for (auto [first, second] : pairs) {
    for (int order = 0; order < 2; ++order, std::swap(first, second)) {
      CAPTURE(first);
      CAPTURE(second);
      save("1.csv", fmt::format("k,v\n1,{}\n", first));
      save("2.csv", "k,v\n");
      save("3.csv", fmt::format("k,v\n2,{}\n", second));
      save("whole.txt", fmt::format("k,v\n1,{}\n2,{}\n", first, second));
      CHECK(same(scan_csv("*.csv").collect(), read_csv("whole.txt")));
    }
  }
}

TEST_CASE("types that widen in every file cost a few passes, not one each") {
  const EmptyFolder folder;
  constexpr int files = 16;
  for (int file = 0; file < files; ++file) {
    std::string names = "k";
    std::string cells = "0";
    for (int column = 0; column < files; ++column) {
      names += fmt::format(",c{}", column);
      cells += column == file ? ",0.5" : ",1";
    }
    save(fmt::format("{}.csv", file), fmt::format("{}\n{}\n", names, cells));
  }
  int calls = 0;
  const Dataset counted = scan_csv("*.csv").map_partitions([&](Table table) {
    ++calls;
    return table;
  });
  CHECK(holds(counted.sum("c15").compute(), {15.5}));
  CHECK(calls <= 3 * files);
  // The types are known now.
  calls = 0;
  CHECK(holds(counted.sum("c15").compute(), {15.5}));
  CHECK(calls == files);
}

TEST_CASE("HDF5 files of different types widen, but never lose digits" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const auto save_column = [](const char* path, const auto& values) {
    Table table;
    table.set("v", values);
    write_hdf5(path, table);
  };
  save_column("bytes.h5", Array<std::uint8_t>{200});
  save_column("signed.h5", Array<std::int8_t>{-3});
  save_column("floats.h5", Array<float>{0.5F});
  save_column("long.h5", Array<std::int64_t>{9007199254740993});
  save_column("text.h5", Text{"a"});
  CHECK(holds(scan_hdf5({"bytes.h5", "signed.h5"}).collect()["v"], DType::int16, {200, -3}));
  CHECK(holds(scan_hdf5({"floats.h5", "bytes.h5"}).max("v").compute(), DType::float32, {200}));
  CHECK_RAISES(TypeError, "long.h5", scan_hdf5({"floats.h5", "long.h5"}).collect());
  CHECK_RAISES(TypeError, "text in text.h5", scan_hdf5({"bytes.h5", "text.h5"}).collect());
}

TEST_CASE("only the columns that are needed are read") {
  const EmptyFolder folder;
  save("1.csv", "good,bad\n1,2\n3,oops\n");
  const Dataset dataset = scan_csv("1.csv", {.types = {{"bad", DType::int32}}});
  const auto unchanged = [](Table table) { return table; };
  CHECK(holds(dataset.sum("good").compute(), {4}));
  CHECK(holds(dataset.select({"good"}).map_partitions(unchanged).sum("good").compute(), {4}));
  CHECK_RAISES(Error, "oops", dataset.map_partitions(unchanged).sum("good").compute());
}

}  // namespace
}  // namespace onepass::test
