#include "files.hpp"

namespace onepass::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

Table doubled(Table table) {
  table.set("twice", table["id"] * 2);
  return table;
}

/// Notes the work done so far after each partition, which leaves out the merging at the end.
Dataset watched(const Dataset& data, const Work& work, std::int64_t& launches,
                std::int64_t& compilations) {
  return data.with_progress([&](const Progress&) {
    launches = work.launches();
    compilations = work.compilations();
  });
}

TEST_CASE("aggregates do not depend on the partitioning" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  write_hdf5("all.h5", save_samples({4000, 0, 2001}));
  long double total = 0;
  double least = 0;
  for (int id = 0; id < 6001; ++id) {
    total += sample_x(id);
    least = std::min(least, sample_x(id));
  }
  for (const Dataset& whole : {scan_csv("*.csv"), scan_hdf5("all.h5")}) {
    const Dataset cut = whole.with_memory_budget(small_budget);
    CHECK(count_partitions(cut) > count_partitions(whole));
    for (const Dataset& data : {whole, cut}) {
      const auto [ids, middle, last, sum, low, rows] =
          compute(data.sum("id"), data.mean("id"), data.max("id"), data.sum("x"), data.min("x"),
                  data.count());
      CHECK(holds(ids, DType::int64, {3000 * 6001}));
      CHECK(holds(middle, DType::float64, {3000}));
      CHECK(holds(last, DType::int64, {6000}));
      CHECK(sum.item<double>() == doctest::Approx(total).epsilon(1e-11));
      CHECK(holds(low, {least}));
      CHECK(holds(rows, DType::int64, {6001}));
      CHECK(sum.shape() == Shape{});
      CHECK(sum.target() == default_target());
    }
  }
}

TEST_CASE("narrow columns are added up in 64 bits" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  Table table;
  table.set("byte", Array<std::uint8_t>{200});
  table.set("huge", Array<std::int64_t>{std::int64_t{1} << 62});
  table.set("complex", Array<std::complex<float>>{{1, 2}});
  table.set("float", Array<float>{16777216});
  write_hdf5("big.h5", table);
  table.set("float", Array<float>{1});
  write_hdf5("one.h5", table);
  const Dataset data = scan_hdf5({"big.h5", "one.h5", "one.h5"});
  const auto [bytes, huge, complex, floats] =
      compute(data.sum("byte"), data.mean("huge"), data.sum("complex"), data.sum("float"));
  CHECK(holds(bytes, DType::uint64, {600}));
  CHECK(holds(huge, {0x1p62}));
  CHECK(complex.item<std::complex<float>>() == std::complex<float>(3, 6));
  CHECK(holds(floats, DType::float32, {16777218}));
}

TEST_CASE("missing values spread unless they are skipped") {
  const EmptyFolder folder;
  save("1.csv", "k,v,day,name\n1,,,\n");
  save("2.csv", "k,v,day,name\n1,2.5,1970-01-02,a\n1,,,\n1,-1.5,1970-01-03,b\n");
  save("3.csv", "k,v,day,name\n1,5,1970-01-04,\n");
  const Dataset data = scan_csv("*.csv");
  constexpr std::int64_t day = 86'400'000'000'000;
  for (const bool skips : {false, true}) {
    const auto [sum, mean, low, high, first, last] =
        compute(data.sum("v", {.skip_missing = skips}), data.mean("v", {.skip_missing = skips}),
                data.min("v", {.skip_missing = skips}), data.max("v", {.skip_missing = skips}),
                data.min("day", {.skip_missing = skips}), data.max("day", {.skip_missing = skips}));
    CHECK(holds(sum, {skips ? 6 : nan}));
    CHECK(holds(mean, {skips ? 2 : nan}));
    CHECK(holds(low, {skips ? -1.5 : nan}));
    CHECK(holds(high, {skips ? 5 : nan}));
    CHECK(first.item<std::int64_t>() == (skips ? day : INT64_MIN));
    CHECK(last.item<std::int64_t>() == (skips ? 3 * day : INT64_MIN));
  }
  std::vector<std::int64_t> counts;
  for (const Array<>& count :
       compute(data.count("k"), data.count("v"), data.count("day"), data.count("name"))) {
    counts.push_back(count.item<std::int64_t>());
  }
  CHECK(counts == std::vector<std::int64_t>{5, 3, 3, 2});
  CHECK_RAISES(TypeError, R"("name" is text)", data.max("name").compute());
  CHECK_RAISES(TypeError, "CsvOptions::types", data.sum("name").compute());
  CHECK_RAISES(TypeError, R"("day" is time)", data.sum("day").compute());
}

TEST_CASE("partitions without rows are harmless") {
  const EmptyFolder folder;
  save_samples({0, 5, 5});
  const auto from = [](int first) {
    return scan_csv("*.csv").map_partitions(
        [first](const Table& table) { return table.filter(table["id"] >= first); });
  };
  // `max` of no rows would throw.
  const Dataset below_top = from(7).map_partitions([](Table table) {
    table.set("gap", max(table["id"]) - table["id"]);
    return table;
  });
  CHECK(holds(below_top.max("gap").compute(), {2}));
  CHECK(holds(from(7).min("id").compute(), {7}));

  const Dataset none = from(10).map_partitions(doubled);
  const auto [sum, mean, rows] = compute(none.sum("twice"), none.mean("id"), none.count());
  CHECK(holds(sum, DType::int64, {0}));
  CHECK(holds(mean, {nan}));
  CHECK(holds(rows, {0}));
  CHECK_RAISES(ShapeError, "has no rows", none.max("id").compute());
  CHECK_RAISES(KeyError, R"(the nearest is "twice")", none.sum("twic").compute());
  CHECK(none.collect().names() == std::vector<std::string>{"id", "x", "tag", "twice"});
  CHECK(count_partitions(none) == 0);
}

TEST_CASE("aggregates of one scan share a pass, and the steps that they have in common") {
  const EmptyFolder folder;
  save_samples({3, 3});
  int passes = 0;
  int calls = 0;
  const Dataset plain = scan_csv("*.csv").with_progress(
      [&](const Progress& progress) { passes += progress.partitions_done == 0 ? 1 : 0; });
  const Dataset mapped = plain.select({"id"}).map_partitions([&](const Table& table) {
    ++calls;
    CHECK(table.names().size() == 1);
    return doubled(table);
  });
  const Dataset heads = mapped.map_partitions([](const Table& table) { return table.head(1); });
  const auto [all, other, first, tags] = compute(mapped.sum("twice"), scan_csv("0.csv").count(),
                                                 heads.sum("twice"), plain.count("tag"));
  CHECK(holds(all, {30}));
  CHECK(holds(other, {3}));
  CHECK(holds(first, {6}));
  CHECK(holds(tags, {6}));
  CHECK(passes == 1);
  CHECK(calls == 2);
}

TEST_CASE("aggregates of durations are durations, and missing ones count as NaN does") {
  const EmptyFolder folder;
  std::ofstream("a.csv") << "start,end\n2024-03-01 09:00,2024-03-01 09:01\n2024-03-01 09:00,\n";
  std::ofstream("b.csv") << "start,end\n2024-03-01 09:00,2024-03-01 09:03\n";
  const Dataset jobs = scan_csv("*.csv").map_partitions([](Table table) {
    table.set("took", table["end"] - table["start"]);
    return table;
  });
  const auto [spoilt, total, middle, least, count] =
      compute(jobs.sum("took"), jobs.sum("took", {.skip_missing = true}),
              jobs.mean("took", {.skip_missing = true}), jobs.min("took", {.skip_missing = true}),
              jobs.count("took"));
  CHECK(std::isnan(spoilt.item<double>()));
  CHECK(total.item<std::int64_t>() == 240'000'000'000);
  CHECK(middle.item<double>() == 120e9);
  CHECK(least.item<std::int64_t>() == 60'000'000'000);
  CHECK(count.item<std::int64_t>() == 2);
}

TEST_CASE("integers made from times stay missing in aggregates and files") {
  const EmptyFolder folder;
  std::ofstream("a.csv") << "day\n1970-01-04\n1970-01-03\n";
  std::ofstream("b.csv") << "day\n1970-01-02\nNaT\n";
  const Dataset days = scan_csv("?.csv").map_partitions([](Table table) {
    table.set("n", floor_divide(table["day"], 86'400'000'000'000));
    return table;
  });
  const auto check = [](const Dataset& data) {
    for (const Array<>& spoilt : compute({data.sum("n"), data.min("n"), data.max("n")}))
      CHECK(std::isnan(spoilt.item<double>()));
    CHECK(data.sum("n", {.skip_missing = true}).compute().item<double>() == 6);
    CHECK(data.min("n", {.skip_missing = true}).compute().item<double>() == 1);
    CHECK(data.mean("n", {.skip_missing = true}).compute().item<double>() == 2);
    CHECK(data.count("n").compute().item<std::int64_t>() == 3);
    CHECK(holds(data.collect()["n"] < 3, {0, 1, 1, 0}));
  };
  check(days);
  write_csv("out.csv", days);
  check(scan_csv("out.csv"));
  if (!has_hdf5) return;
  write_hdf5("out.h5", days);
  check(scan_hdf5("out.h5"));
}

TEST_CASE("a run-time list of 240 sums is one launch for each partition" *
          doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  Table table;
  for (int i = 0; i < 240; ++i) table.set(fmt::format("c{}", i), Array(std::vector(9, i)));
  write_hdf5("wide.h5", table);
  const Work work;
  std::int64_t launches = 0, compilations = 0;
  const Dataset data =
      watched(scan_hdf5({"wide.h5", "wide.h5", "wide.h5"}), work, launches, compilations);
  std::vector<Aggregate> sums;
  for (const std::string& name : data.names()) sums.push_back(data.sum(name));
  const std::vector<Array<>> totals = compute(sums);
  if (fuses()) CHECK(launches == 3);
  REQUIRE(totals.size() == 240);
  for (int i = 0; i < 240; ++i) CHECK(totals[i].item<std::int64_t>() == 27 * i);
}

TEST_CASE("one compiled kernel serves partitions of different lengths" * doctest::skip(!fuses())) {
  const EmptyFolder folder;
  std::vector<int> lengths(12);
  for (int i = 0; i < 12; ++i) lengths[i] = 300 + 37 * i;
  save_samples(lengths);
  const Dataset data = scan_csv("*.csv").map_partitions([](Table table) {
    table.set("mixed", (table["id"] ^ 77) * table["id"] % 1009 - table["id"]);
    return table;
  });
  const Work summing;
  std::int64_t launches = 0, compilations = 0;
  static_cast<void>(watched(data, summing, launches, compilations).sum("mixed").compute());
  CHECK(compilations == 1);
  CHECK(launches == 12);
  const Work mapping;
  CHECK(count_partitions(data) == 12);
  CHECK(mapping.compilations() == 1);
  CHECK(mapping.launches() == 12);
}

}  // namespace
}  // namespace onepass::test
