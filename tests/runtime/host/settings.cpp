#include <onepass/onepass.h>

#include "support/folder.hpp"
#include "support/memory.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

std::ptrdiff_t threads_alive() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST_CASE("work on one thread" * doctest::skip()) {
  const EmptyFolder folder;
  const std::ptrdiff_t before = threads_alive();
  set_max_threads(1);
  const std::int64_t size = default_target() == Target::cpu ? 2'000'000 : 20'000;
  Table table;
  table.set("x", arange(size));
  CHECK(sum(sort(table["x"])).item<std::int64_t>() == size * (size - 1) / 2);
  for (const char* name : {"a.csv", "b.csv"}) write_csv(name, table);

  std::ptrdiff_t most = 0;
  const Dataset rows = scan_csv("*.csv").map_partitions([&](const Table& part) {
    most = std::max(most, threads_alive());
    return part;
  });
  CHECK(rows.collect().rows() == 2 * size);
  const auto count = delayed(threads_alive);
  const auto [first, second] = compute(count(), count());
  CHECK(std::max({most, first, second, threads_alive()}) == before);
}

TEST_CASE("with a cap of one, no thread is ever started") {
  run_skipped_case("work on one thread", {});
  CHECK_RAISES(ValueError, "-1 is negative", set_max_threads(-1));
}

TEST_CASE("the pool keeps memory until it is limited or released") {
  if (is_sanitized()) return;  // The sanitizer keeps its own notes on that memory.
  constexpr std::int64_t bytes = 64 << 20;
  const std::vector<std::uint8_t> values(bytes, 1);
  const auto use_and_drop = [&] { CHECK(Array(values).size() == bytes); };
  release_pool();
  const std::int64_t before = process_memory().resident;
  use_and_drop();
  CHECK(process_memory().resident - before > bytes * 3 / 4);
  release_pool();
  CHECK(process_memory().resident - before < bytes / 4);

  use_and_drop();
  set_pool_limit(bytes / 8);
  CHECK(process_memory().resident - before < bytes / 4);
  use_and_drop();
  CHECK(process_memory().resident - before < bytes / 4);

  const Array<int> kept = Array(std::vector(100'000, 3)) * 2;
  eval(kept);
  set_pool_limit(0);
  release_pool();
  CHECK(sum(kept).item() == 600'000);
  set_pool_limit(std::size_t{1} << 30);
}

TEST_CASE("the log callback hears of compilations until it is taken away, and may throw") {
  const auto compile = [](int constant) {
    CHECK(vectorize<int(int)>([=](auto x) { return x * constant; })(Array{1}).item() == constant);
  };
  std::vector<std::string> lines;
  set_log_callback([&](LogLevel level, std::string_view line) {
    CHECK(level == LogLevel::info);
    lines.emplace_back(line);
    throw std::logic_error("from the callback");
  });
  compile(31'337);
  set_log_callback({});
  compile(31'339);
  REQUIRE(lines.size() == (fuses() ? 1 : 0));
  if (fuses()) CHECK(lines[0].find("compiled a kernel in") != std::string::npos);
}

TEST_CASE("C has the same settings") {
  CHECK(onepass_set_max_threads(-1) == ONEPASS_VALUE_ERROR);
  CHECK(onepass_set_max_threads(0) == ONEPASS_OK);
  CHECK(onepass_set_pool_limit(1 << 30) == ONEPASS_OK);
  CHECK(onepass_release_pool() == ONEPASS_OK);
  std::string heard;
  const auto append = [](void* text, int is_warning, const char* line) {
    if (is_warning == 0) *static_cast<std::string*>(text) += line;
  };
  CHECK(onepass_set_log_callback(append, &heard) == ONEPASS_OK);
  eval(vectorize<int(int)>([](auto x) { return x * 31'341; })(Array{1}));
  CHECK(onepass_set_log_callback(nullptr, nullptr) == ONEPASS_OK);
  CHECK((heard.find("compiled a kernel") != std::string::npos) == fuses());
}

}  // namespace
}  // namespace onepass::test
