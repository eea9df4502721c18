// Datasets over several ranks, here threads.
#include <future>

#include "files.hpp"
#include "thread_cluster.hpp"

namespace onepass::test {
namespace {

/// Each rank scans for itself, as processes would.
void on_ranks(int size, const std::string& pattern,
              const std::function<void(int, const Dataset&)>& work) {
  Meeting meeting{size};
  std::vector<std::future<void>> ranks(size);
  for (int rank = 0; rank < size; ++rank) {
    ranks[rank] = std::async(std::launch::async, [&, rank] {
      const Dataset files = pattern.ends_with("h5") ? scan_hdf5(pattern) : scan_csv(pattern);
      work(rank, detail::spread(files.with_memory_budget(small_budget),
                                std::make_shared<Thread>(meeting, rank), default_target()));
    });
  }
  for (std::future<void>& rank : ranks) rank.get();
  for (const auto& said : meeting.said) CHECK(said.size() == meeting.said[0].size());
}

Table with_square(Table table) {
  table.set("square", table["x"] * table["x"]);
  return table;
}

TEST_CASE("any number of ranks gives the same bits, rows and files" * doctest::skip(!has_hdf5)) {
  const EmptyFolder folder;
  const Table expected = with_square(save_samples({2500, 0, 40, 900, 3}));
  write_hdf5("in.h5", expected.select({"id", "x", "tag"}));
  for (const char* pattern : {"?.csv", "in.h5"}) {
    std::vector<double> sums;
    for (const int size : {1, 2, 3}) {
      std::vector<double> of_rank(size);
      on_ranks(size, pattern, [&](int rank, const Dataset& files) {
        const Dataset data = files.map_partitions(with_square);
        of_rank[rank] = data.sum("x").compute().item<double>();
        CHECK(same(data.collect(), expected));
        write_csv("out.csv", data);
        CHECK(same(read_csv("out.csv"), expected));
        write_hdf5("out.h5", data);
        CHECK(same(read_hdf5("out.h5"), expected));
      });
      sums.insert(sums.end(), of_rank.begin(), of_rank.end());
    }
    CHECK(std::ranges::count(sums, sums[0]) == 6);
  }
}

TEST_CASE("ranks get about equal bytes, and each row once") {
  const EmptyFolder folder;
  // Dealing these in turn would give one rank nearly all.
  save_samples({200, 10, 200, 10, 200, 10, 200, 10});
  std::vector<std::int64_t> rows(2);
  on_ranks(2, "*.csv", [&](int rank, const Dataset& data) {
    for (const Table& part : data.partitions()) rows[rank] += part.rows();
  });
  CHECK(rows[0] + rows[1] == 840);
  CHECK(std::abs(rows[0] - rows[1]) <= 40);
}

TEST_CASE("ranks agree on types, also those that have no rows") {
  const EmptyFolder folder;
  save("1.csv", "v,w\n1,1.50\n");
  save("2.csv", "v,w\n2.5,7\n");
  save("3.csv", "v,w\n3,x\n");
  for (const int size : {2, 5}) {
    on_ranks(size, "*.csv", [](int, const Dataset& data) {
      CHECK(holds(data.sum("v").compute(), DType::float64, {6.5}));
      CHECK(data.collect().text("w").to_vector() == std::vector<std::string>{"1.50", "7", "x"});
      const Dataset none = data.map_partitions([](const Table& table) { return table.head(0); });
      CHECK(holds(none.sum("v").compute(), DType::float64, {0}));
      CHECK(none.collect().names().size() == 2);
    });
    on_ranks(size, "*.csv", [](int, const Dataset& data) {
      for (const Table& part : data.partitions()) CHECK(part["v"].dtype() == DType::float64);
    });
  }
}

TEST_CASE("a rank that sees only empty texts takes the others' type") {
  const EmptyFolder folder;
  save("1.csv", "k,v,w\n1,\"\",\"\"\n");
  save("2.csv", "k,v,w\n2,7,\"\"\n");
  for (const int size : {1, 2, 3}) {
    on_ranks(size, "*.csv", [](int, const Dataset& data) {
      CHECK(holds(data.sum("v", {.skip_missing = true}).compute(), DType::float64, {7}));
    });
    on_ranks(size, "*.csv", [](int, const Dataset& data) {
      const Table all = data.collect();
      CHECK(all.kind("v") == ColumnKind::number);
      CHECK(all.kind("w") == ColumnKind::text);
    });
  }
}

template <class E>
Dataset failing_at_50(const Dataset& data) {
  return data.map_partitions([](Table table) {
    if (table["id"].item<std::int64_t>(0) == 50) throw E("bad luck");
    return table;
  });
}

TEST_CASE("a failure on one rank is the same exception on all, and they can go on") {
  const EmptyFolder folder;
  save_samples(std::vector(9, 10));
  on_ranks(3, "*.csv", [](int rank, const Dataset& data) {
    CHECK_RAISES(IndexError, "bad luck", failing_at_50<IndexError>(data).sum("x").compute());
    CHECK_RAISES(TypeError, "bad luck", failing_at_50<TypeError>(data).collect());
    CHECK_RAISES(std::out_of_range, "bad luck",
                 count_partitions(failing_at_50<std::out_of_range>(data)));
    CHECK_RAISES(KeyError, "bad luck", (write_csv("out.txt", failing_at_50<KeyError>(data)), 0));
    CHECK_RAISES(IoError, "nowhere", (write_csv("nowhere/out.txt", data), 0));
    const auto cancel = [](const Progress& now) {
      if (now.partitions_done > 0) throw LimitError("cancelled");
    };
    CHECK_RAISES(LimitError, "cancelled", data.with_progress(cancel).count().compute());
    CHECK_RAISES(DeviceError, "cuda",
                 (rank == 1 ? data.to(Target::cuda.device(99)) : data).count().compute());
    CHECK_RAISES(ValueError, "all ranks must",
                 (rank == 2 ? data.min("x") : data.max("x")).compute());

    const auto leave_on_rank_1 = [&] {
      for ([[maybe_unused]] const Table& part : data.partitions()) {
        if (rank == 1) throw Error("left the loop");
      }
    };
    CHECK_THROWS_AS(leave_on_rank_1(), Error);
    CHECK(data.partitions().begin()->rows() == 10);
    CHECK(holds(data.count().compute(), {90}));
  });
  CHECK(folder.files() == 9);
}

}  // namespace
}  // namespace onepass::test
