#pragma once

#include <onepass/stats.hpp>
#include <onepass/target.hpp>

namespace onepass::test {

/// False on the interpreter, which gives each operation a launch of its own.
inline bool fuses() { return default_target() != Target::interpreter; }

/// Counts what the library does from its construction on.
class Work {
 public:
  [[nodiscard]] std::int64_t launches() const { return stats().launches - start_.launches; }
  [[nodiscard]] std::int64_t compilations() const {
    return stats().compilations - start_.compilations;
  }
  /// One launch, or on a target that does not fuse, at least one.
  [[nodiscard]] bool is_one_launch() const { return fuses() ? launches() == 1 : launches() >= 1; }

 private:
  Stats start_ = stats();
};

}  // namespace onepass::test
