// The application's cap on threads. It holds for all work together, nested or side by side.
#pragma once

#include <utility>

namespace onepass::detail::inline runtime {

/// As given to `set_max_threads`, or else the process's quota of cores, which may be very large.
int max_threads();

/// Reserves threads besides the calling one, for as long as this object lives. It never waits: past
/// the cap, it gets fewer than were wanted.
class Helpers {
 public:
  explicit Helpers(int wanted);
  Helpers(Helpers&& other) noexcept : count_(std::exchange(other.count_, 0)) {}
  Helpers& operator=(Helpers&&) = delete;
  ~Helpers();

  [[nodiscard]] int count() const { return count_; }

 private:
  int count_;
};

}  // namespace onepass::detail::inline runtime
