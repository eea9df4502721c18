#include "runtime/support/allowance.hpp"

#include <fstream>
#include <map>

#include "support/folder.hpp"
#include "support/test.hpp"

namespace onepass::detail {
namespace {

Allowance allowance_from(const char* groups, const std::map<std::string, std::string>& files) {
  const test::EmptyFolder folder;
  const auto write = [](const std::filesystem::path& path, std::string_view text) {
    create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  return read_control_groups(".");
}

TEST_CASE("the tightest limit of a control group and its ancestors counts") {
  const Allowance limits = allowance_from("0::/slice/job", {{"slice/memory.max", "1000"},
                                                            {"slice/cpu.max", "max 100000"},
                                                            {"slice/job/memory.max", "max"},
                                                            {"slice/job/memory.swap.max", "0"},
                                                            {"slice/job/cpu.max", "150000 100000"},
                                                            {"other/memory.max", "10"}});
  CHECK(limits.memory == 1000);
  CHECK(limits.swap == 0);
  CHECK(limits.cores == 1.5);
}

TEST_CASE("version 1 is read too, also where a container has its own group mounted as the root") {
  const Allowance limits = allowance_from("4:memory:/docker/abc\n2:cpu,cpuacct:/job\n0::/",
                                          {{"memory/memory.limit_in_bytes", "2048"},
                                           {"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                                           {"cpu,cpuacct/job/cpu.cfs_quota_us", "200000"},
                                           {"cpu,cpuacct/job/cpu.cfs_period_us", "50000"}});
  CHECK(limits.memory == 2048);
  CHECK(limits.cores == 4);
}

TEST_CASE("without limits, the machine's memory is the limit") {
  CHECK(allowance_from("0::/", {}).memory == Allowance::unlimited);
  CHECK(allowance_from("", {}).cores == Allowance::unlimited);
  CHECK(allowance().memory < Allowance::unlimited);
}

}  // namespace
}  // namespace onepass::detail
