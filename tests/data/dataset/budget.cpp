// Datasets far larger than their budget.
#include <cstdlib>

#include "files.hpp"
#include "support/process.hpp"

namespace onepass::test {
namespace {

/// A line of /proc/self/status, in bytes.
std::int64_t process_bytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return 1024 * std::stoll(line.substr(field.size() + 1));
  }
  return 0;
}

/// How far the resident memory rises during `work`.
std::int64_t peak_during(const std::function<void()>& work) {
  release_pool();
  std::ofstream("/proc/self/clear_refs") << "5";
  const std::int64_t before = process_bytes("VmHWM");
  work();
  return process_bytes("VmHWM") - before;
}

class SpillFolder {
 public:
  explicit SpillFolder(const std::string& path) {
    if (const char* const old = std::getenv("TMPDIR")) old_ = old;
    setenv("TMPDIR", path.c_str(), 1);
  }
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder() { old_ ? setenv("TMPDIR", old_->c_str(), 1) : unsetenv("TMPDIR"); }

 private:
  std::optional<std::string> old_;
};

TEST_CASE("a dataset ten times its budget stays within it" * doctest::skip(!has_hdf5)) {
  if (is_sanitized() || default_target() != Target::cpu) return;
  const EmptyFolder folder;
  constexpr std::int64_t budget = 16 << 20, files = 10, rows = budget / 32;
  {
    const Array<std::int64_t> id = arange(rows);
    Table table;
    table.set("k", id * 7919 % 1000);
    for (const char* name : {"a", "b", "c"}) table.set(name, id * 0.5);
    write_hdf5("part.h5", table);
  }
  Table twice;
  twice.set("k", arange(2000) % 1000);

  const auto query = [&](std::string_view name) {
    const Dataset data =
        scan_hdf5(std::vector<std::string>(files, "part.h5")).with_memory_budget(budget);
    if (name == "sort_by") {
      std::int64_t count = 0, previous = 0;
      for (const Table& part : data.sort_by("k").partitions()) {
        CHECK(part["k"].item<std::int64_t>(0) >= previous);
        previous = part["k"].item<std::int64_t>(part.rows() - 1);
        count += part.rows();
      }
      CHECK(count == files * rows);
    } else if (name == "aggregate") {
      CHECK(data.group_by({"k"}).aggregate({{"x", "sum(a + b + c)"}}).rows() == 1000);
    } else if (name == "with_column") {
      const Dataset centred = data.group_by({"k"}).with_column("x", "a - mean(a)");
      CHECK(centred.max("x").compute().item<double>() > 0);
    } else {
      CHECK(data.join(twice, {"k"}).count("a").compute().item<std::int64_t>() == 2 * files * rows);
    }
  };
  for (const std::string_view name : {"sort_by", "aggregate", "with_column", "join"}) {
    CAPTURE(name);
    // The budget does not cover compiling, which the first run is there to do.
    query(name);
    CHECK(peak_during([&] { query(name); }) < budget);
  }
}

TEST_CASE("spilled rows leave nothing behind, also after an error") {
  const EmptyFolder folder;
  save_samples({1000});
  const Dataset sorted = scan_csv("0.csv").with_memory_budget(small_budget).sort_by("x");
  const SpillFolder spills("spills");
  CHECK_RAISES(IoError, "TMPDIR", sorted.collect());
  std::filesystem::create_directory("spills");
  CHECK(sorted.collect().rows() == 1000);
  const auto before = open_descriptors();
  const auto failing = [](const Table&) -> Table { throw ValueError("stop"); };
  CHECK_RAISES(ValueError, "stop", sorted.map_partitions(failing).collect());
  CHECK(open_descriptors() == before);
  CHECK(std::filesystem::is_empty("spills"));
}

}  // namespace
}  // namespace onepass::test
