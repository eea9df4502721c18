#include "capped.hpp"

#include <sys/resource.h>

#include <fstream>

#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

rlim_t data_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmData:";) {
  }
  rlim_t kilobytes = 0;
  status >> kilobytes;
  return kilobytes << 10;
}

void cap(decltype(RLIMIT_CPU) resource, rlim_t most) {
  const rlimit limit{most, most};
  REQUIRE(setrlimit(resource, &limit) == 0);
}

std::string with_resident_cap(const char* variable, int megabytes) {
  const char* options = std::getenv(variable);
  return fmt::format("{}={}:hard_rss_limit_mb={}", variable, options != nullptr ? options : "",
                     megabytes);
}

}  // namespace

void capped(Caps caps, const std::function<void()>& body) {
  if (std::getenv("IS_CAPPED") == nullptr) {
    // The parent has the folder, since the child may be killed.
    const EmptyFolder folder;
    run_skipped_case(doctest::getContextOptions()->currentTest->m_name,
                     {"IS_CAPPED=1", with_resident_cap("ASAN_OPTIONS", 4 * caps.megabytes),
                      with_resident_cap("TSAN_OPTIONS", 8 * caps.megabytes)});
    return;
  }
  // Neither the number of cores nor what a driver maps at its start may count.
  set_max_threads(2);
  eval(zeros<int>({1}));
  cap(RLIMIT_CORE, 0);
  cap(RLIMIT_CPU, static_cast<rlim_t>(caps.cpu_seconds) * (is_sanitized() ? 10 : 1));
  // Unlike RLIMIT_AS, it leaves out the addresses that a GPU's driver only reserves.
  if (!is_sanitized()) cap(RLIMIT_DATA, data_bytes() + (static_cast<rlim_t>(caps.megabytes) << 20));
  body();
}

}  // namespace onepass::test
