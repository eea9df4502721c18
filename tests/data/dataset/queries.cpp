// Each call on a dataset, against the same call on all its rows as one table.
#include <future>

#include "files.hpp"
#include "thread_cluster.hpp"

namespace onepass::test {
namespace {

/// Three files, of which one has no rows, and with blanks in `v`, `desk` and `at`.
void save_trades() {
  int id = 0;
  for (const auto& [path, rows] : {std::pair{"a.csv", 500}, {"b.csv", 0}, {"c.csv", 203}}) {
    std::string text = "id,k,v,desk,at\n";
    for (int row = 0; row < rows; ++row, ++id) {
      text += fmt::format("{},{},{},{},{}\n", id, id * 37 % 101,
                          id % 11 == 3 ? "" : fmt::format("{}.5", id * 13 % 50),
                          id % 17 == 5 ? "" : fmt::format("d{}", id % 10 < 7 ? 0 : id % 4),
                          id % 19 == 7 ? "" : fmt::format("2024-03-{:02} 09:00", 1 + id * 5 % 28));
    }
    save(path, text);
  }
}

/// One that cuts nothing, and one that spills everything.
constexpr std::array<std::int64_t, 2> budgets{1 << 30, 80 << 10};

Table rows_of(const Table& table) { return table; }
Table rows_of(const Dataset& dataset) { return dataset.collect(); }

Verdict nearly_same(const Table& actual, const Table& expected) {
  const Comparison comparison = compare(actual, expected, {.rtol = 1e-9, .atol = 1e-9});
  return {comparison.equal() ? "" : comparison.to_string()};
}

/// `query` takes a table or a dataset.
template <class Query>
void check_query(const Query& query) {
  const Table expected = query(scan_csv("?.csv").collect());
  for (const std::int64_t budget : budgets) {
    CAPTURE(budget);
    const auto result = query(scan_csv("?.csv").with_memory_budget(budget));
    CHECK(result.names() == expected.names());
    CHECK(nearly_same(rows_of(result), expected));
  }
}

Table racks() {
  Table table;
  table.set("k", Array<int>{3, 3, 50, 200, 7});
  table.set("rack", Array<int>{1, 2, 3, 4, 5});
  table.set("v", Text{"a", "b", "c", "d", "e"});
  return table;
}

TEST_CASE("a formula on a dataset means what it means on one table") {
  const EmptyFolder folder;
  save_trades();
  CHECK(count_partitions(scan_csv("?.csv").with_memory_budget(budgets[1] / 2)) > 4);
  for (const char* formula : {"k * pi",
                              "'text'",
                              "cumsum(k > 50)",
                              "nancumsum(v) / nansum(v)",
                              "cummax(at)",
                              "ffill(desk)",
                              "ffill(v)",
                              "rolling_mean(k, 3)",
                              "rolling_max(k, window=300)",
                              "shift(desk, 2)",
                              "shift(k, -150)",
                              "shift(v, periods=-1, fill_value=k)",
                              "diff(at)",
                              "diff(k, 2)",
                              "cumsum(k - mean(k)) / count()",
                              "at - min(at)",
                              "desk == last(desk)",
                              "k - median(k)",
                              "rank(v) + cumsum(k)",
                              "bfill(v)",
                              "sum(1)",
                              "cumsum(1)",
                              "shift(1)"}) {
    CAPTURE(std::string(formula));
    check_query([&](const auto& rows) { return rows.with_column("k", formula); });
  }
}

TEST_CASE("filters and the choice of columns on a dataset") {
  const EmptyFolder folder;
  save_trades();
  for (const char* formula :
       {"v > 20 and desk in ['d0', 'd1']", "k > mean(k)", "id > 600", "id < 0"}) {
    CAPTURE(std::string(formula));
    check_query(
        [&](const auto& rows) { return rows.filter(formula).with_column("n", "cumsum(k)"); });
  }
  check_query([](const auto& rows) {
    return rows.with_column("a", "k + 1").rename({{"k", "id"}, {"id", "k"}}).drop({"v", "k"});
  });
  for (const int count : {0, 250, 1000, -600})
    check_query([&](const auto& rows) { return rows.tail(count); });
  check_query([](const auto& rows) {
    return concatenate({rows.with_column("k", "k / 2").tail(300), rows});
  });

  const Dataset data = scan_csv("?.csv");
  CHECK_RAISES(KeyError, R"(the nearest is "desk")", data.filter("dsk == 'a'"));
  CHECK_RAISES(KeyError, "no column", data.drop({"k"}).sort_by("k"));
  CHECK_RAISES(KeyError, "no column", concatenate({data, data.drop({"k"})}));
  CHECK_RAISES(SyntaxError, "", data.with_column("a", "k +"));
  CHECK_RAISES(ValueError, "window is 0", data.with_column("a", "rolling_sum(k, 0)").collect());
}

TEST_CASE("aggregates of a dataset are those of one table") {
  const EmptyFolder folder;
  save_trades();
  for (const std::vector<std::string>& keys : {std::vector<std::string>{}, {"desk"}, {"at", "k"}}) {
    CAPTURE(keys.size());
    check_query([&](const auto& rows) {
      return rows.group_by(keys).aggregate({{"n", "count()"},
                                            {"total", "sum(k)"},
                                            {"spread", "nanvar(v)"},
                                            {"latest", "last(desk)"},
                                            {"range", "max(id) - min(id)"}});
    });
    check_query([&](const auto& rows) {
      return rows.group_by(keys).aggregate({{"middle", "median(id)"}, {"days", "nunique(v)"}});
    });
    check_query([&](const auto& rows) {
      return rows.filter("id < 0").group_by(keys).aggregate({{"total", "sum(v)"}});
    });
  }
  check_query([](const auto& rows) { return rows.describe(); });
  const Dataset running = scan_csv("?.csv").with_column("n", "cumsum(k >= 0)");
  const auto [most, rows] = compute(running.max("n"), running.count());
  CHECK(holds(most, {703}));
  CHECK(holds(rows, {703}));
}

TEST_CASE("formulas within the groups of a dataset") {
  const EmptyFolder folder;
  save_trades();
  // The groups of `k` are small, and one of `desk` is too large to be held.
  for (const char* key : {"k", "desk"}) {
    CAPTURE(key);
    check_query([&](const auto& rows) {
      return rows.group_by({key}).with_column("a", "cumsum(id) - nanmean(v) + shift(id)");
    });
    check_query([&](const auto& rows) { return rows.group_by({key}).filter("rank(id) <= 2"); });
  }
}

TEST_CASE("a dataset is sorted as one table is") {
  const EmptyFolder folder;
  save_trades();
  check_query([](const auto& rows) { return rows.sort_by("v", {.descending = true}); });
  check_query(
      [](const auto& rows) { return rows.sort_by({"desk", "at"}, {.descending = {false, true}}); });
  check_query([](const auto& rows) { return rows.filter("id < 0").sort_by("k"); });
  check_query([](const auto& rows) { return rows.select({"desk", "v"}).drop_duplicates(); });
  check_query([](const auto& rows) { return rows.drop_duplicates({"k"}, {.keep_last = true}); });

  const Dataset sorted = scan_csv("?.csv").with_memory_budget(budgets[1]).sort_by("k");
  std::vector<Table> parts;
  for (const Table& part : sorted.partitions()) parts.push_back(part);
  CHECK(same(concatenate(parts), sorted.collect()));
  write_csv("sorted.csv", sorted);
  CHECK(same(read_csv("sorted.csv"), concatenate(parts)));
}

TEST_CASE("a dataset is joined as one table is") {
  const EmptyFolder folder;
  save_trades();
  for (const Join how :
       {Join::inner, Join::left, Join::outer, Join::semi, Join::anti, Join::asof}) {
    CAPTURE(static_cast<int>(how));
    check_query([&](const auto& rows) { return rows.join(racks(), {"k"}, {.how = how}); });
  }
  // Integers stay so where all rows have a match.
  check_query([](const auto& rows) {
    return rows.filter("k == 3").join(racks(), {"k"}, {.how = Join::left});
  });
  check_query(
      [](const auto& rows) { return rows.join(racks().tail(3), {"k"}).select({"v_right"}); });
}

TEST_CASE("queries read only the columns that they need") {
  const EmptyFolder folder;
  save("1.csv", "a,b,only_here\n1,2,3\n");
  save("2.csv", "a,b\n4,5\n");
  // Reading `only_here` is an error.
  const Dataset data = scan_csv("?.csv")
                           .rename({{"a", "c"}})
                           .with_column("unused", "cumsum(only_here)")
                           .with_column("d", "cumsum(c)")
                           .sort_by("b");
  CHECK(holds(data.sum("d").compute(), {6}));
  CHECK(holds(data.count().compute(), {2}));
  CHECK(holds(data.select({"d"}).collect()["d"], {1, 5}));
  CHECK_RAISES(KeyError, "only_here", data.collect());
}

TEST_CASE("a query starts again when a type widens") {
  const EmptyFolder folder;
  save("1.csv", "k,v\n1,1\n1,2\n");
  save("2.csv", "k,v\n1,0.5\n");
  check_query([](const auto& rows) { return rows.with_column("a", "cumsum(v)"); });
  check_query([](const auto& rows) { return rows.group_by({"k"}).aggregate({{"a", "sum(v)"}}); });
}

TEST_CASE("map_partitions refuses what would change with the budget") {
  const EmptyFolder folder;
  save_trades();
  const Dataset whole = scan_csv("?.csv"), cut = whole.with_memory_budget(budgets[1] / 2);
  const auto running = [](Table t) {
    t.set("a", cumsum(t["k"]));
    return t;
  };
  const auto share = [](Table t) {
    t.set("a", t["k"] - mean(t["k"]));
    return t;
  };
  CHECK_RAISES(ValueError, "with_column", cut.map_partitions(running).collect());
  CHECK_RAISES(ValueError, "with_column", cut.map_partitions(share).sum("a").compute());
  CHECK_RAISES(ValueError, "with_column", cut.sort_by("v").map_partitions(running).collect());
  CHECK(whole.map_partitions(running).collect().rows() == 703);
  const Dataset counts =
      cut.map_partitions([](const Table& t) { return t.aggregate({{"n", "count()"}}); });
  CHECK(holds(counts.sum("n").compute(), {703}));
  CHECK(cut.map_partitions([](const Table& t) { return t.sort_by("k"); }).collect().rows() == 703);
}

TEST_CASE("queries give every rank the result, or the failure") {
  const EmptyFolder folder;
  save_trades();
  const auto totals = [](const auto& rows) {
    return rows.group_by({"desk"}).aggregate({{"total", "nansum(v / 3)"}, {"first", "first(at)"}});
  };
  const auto running = [](const auto& rows) {
    return rows.with_column("a", "cumsum(k) / sum(k)").sort_by("k");
  };
  const Dataset alone = scan_csv("?.csv").with_memory_budget(budgets[1]);
  const Table expected_totals = totals(alone), expected_rows = running(alone).collect();

  Meeting meeting{3};
  std::vector<std::future<std::int64_t>> ranks(meeting.size);
  for (int rank = 0; rank < meeting.size; ++rank) {
    ranks[rank] = std::async(std::launch::async, [&, rank] {
      const Dataset data =
          detail::spread(scan_csv("?.csv").with_memory_budget(budgets[1]),
                         std::make_shared<Thread>(meeting, rank), default_target());
      CHECK(same(totals(data), expected_totals));
      CHECK(same(running(data).collect(), expected_rows));
      CHECK_RAISES(IoError, "", write_csv("no/such/folder.csv", running(data)));
      const Dataset failing = data.tail(-1).map_partitions([rank](const Table& table) {
        if (rank == 1) throw ValueError("only here");
        return table;
      });
      CHECK_RAISES(ValueError, "only here", failing.collect());
      std::int64_t rows = 0;
      for (const Table& part : running(data).partitions()) rows += part.rows();
      return rows;
    });
  }
  std::int64_t rows = 0;
  for (std::future<std::int64_t>& rank : ranks) rows += rank.get();
  CHECK(rows == 703);
  for (const auto& said : meeting.said) CHECK(said.size() == meeting.said[0].size());
}

TEST_CASE("totals of totals, the first rows and windows of halves are those of one table") {
  const EmptyFolder folder;
  save_trades();
  check_query(
      [](const auto& rows) { return rows.with_column("x", "sum(max(k)) + cumsum(min(id) + 1)"); });
  check_query(
      [](const auto& rows) { return rows.with_column("x", "rolling_max(bfloat16(k), 300)"); });
  check_query(
      [](const auto& rows) { return rows.group_by("desk").with_column("x", "sum(median(k))"); });
  for (const int count : {0, 150, -150, 10'000})
    check_query([&](const auto& rows) { return rows.head(count); });
}

TEST_CASE("all passes over a function's summaries cut the files alike") {
  const EmptyFolder folder;
  Table table;
  table.set("x", arange(20'000));
  write_csv("x.csv", table);
  const Table found =
      scan_csv("x.csv")
          .with_memory_budget(256 << 10)
          .map_partitions([](const Table& part) { return part.aggregate({{"total", "sum(x)"}}); })
          .with_column("most", "max(total)")
          .collect();
  CHECK(found.rows() > 1);
  CHECK(all(found["most"] == max(found["total"])).item());
}

TEST_CASE("a column that is read only to count the rows does not stand in for its successor") {
  const EmptyFolder folder;
  save("x.csv", "s,i\na,1\nb,2\n");
  const Dataset rows = scan_csv("x.csv").with_column("s", "i").with_column("c", "s + 1");
  CHECK(rows.count().compute().item<std::int64_t>() == 2);
  CHECK(holds(rows.drop({"i"}).tail(1).collect()["c"], {3}));
}

TEST_CASE("a concatenation of concatenations does not double its passes with each level") {
  const EmptyFolder folder;
  save("x.csv", "i\n1\n");
  const Dataset one = scan_csv("x.csv");
  Dataset all = one;
  for (int i = 0; i < 9; ++i) all = concatenate({all, one});
  int passes = 0;
  const auto count = [&](const Progress& now) { passes += now.partitions_done == 0 ? 1 : 0; };
  CHECK(all.with_progress(count).collect().rows() == 10);
  CHECK(passes < 40);
}

TEST_CASE("a function that adds many columns after a scan gets smaller partitions") {
  const EmptyFolder folder;
  Table table;
  table.set("x", arange(50'000));
  write_csv("x.csv", table);
  constexpr std::int64_t budget = 4 << 20;
  const Dataset wide = scan_csv("x.csv")
                           .with_memory_budget(budget)
                           .with_column("x", "cumsum(x)")
                           .map_partitions([](Table part) {
                             for (int i = 0; i < 30; ++i)
                               part.set(fmt::format("x{}", i), part["x"] + i);
                             return part;
                           });
  for (const Table& part : wide.partitions()) CHECK(part.rows() * 31 * 8 <= budget / 2);
}

TEST_CASE("a function that scans is refused even if it then drops rows") {
  const EmptyFolder folder;
  save_trades();
  const auto running = [](const Table& part) {
    return part.with_column("so_far", "cumsum(k)").filter("k > 50");
  };
  const Dataset rows = scan_csv("?.csv").with_memory_budget(budgets[1] / 2);
  CHECK_RAISES(ValueError, "with_column", rows.map_partitions(running).collect());
}

}  // namespace
}  // namespace onepass::test
