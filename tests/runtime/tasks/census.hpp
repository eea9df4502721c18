#pragma once

#include <algorithm>
#include <memory>
#include <mutex>

namespace onepass::test {

/// Counts how many of its tokens exist at once.
class Census {
 public:
  using Token = std::shared_ptr<void>;

  Token token() {
    change(1);
    return {this, [](Census* census) { census->change(-1); }};
  }

  int alive = 0;
  int peak = 0;

 private:
  void change(int by) {
    const std::lock_guard lock(mutex_);
    peak = std::max(peak, alive += by);
  }

  std::mutex mutex_;
};

}  // namespace onepass::test
