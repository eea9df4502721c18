#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace onepass::test {

struct ProcessMemory {
  std::int64_t mapped = 0;
  std::int64_t resident = 0;
};

inline ProcessMemory process_memory() {
  ProcessMemory pages;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident;
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  return {pages.mapped * page, pages.resident * page};
}

}  // namespace onepass::test
