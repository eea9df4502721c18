#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace onepass::test {

/// How far the process's peak has risen since construction. Earlier peaks and pooled memory hide
/// some hundred megabytes, so the mistake that a test looks for should cost gigabytes.
class PeakMemory {
 public:
  [[nodiscard]] std::int64_t megabytes() const { return now() - start_; }

 private:
  static std::int64_t now() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
  }

  std::int64_t start_ = now();
};

}  // namespace onepass::test
