#include "runtime/support/helpers.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <onepass/settings.hpp>

#include "ir/core/types.hpp"
#include "runtime/support/allowance.hpp"

namespace onepass {
namespace {

/// 0 unless the application has set one.
constinit std::atomic<int> cap = 0;
constinit std::atomic<int> helping = 0;

}  // namespace

void set_max_threads(int count) {
  if (count < 0)
    detail::raise<ValueError>("set_max_threads: {} is negative; 0 restores the default", count);
  cap = count;
}

namespace detail::inline runtime {

int max_threads() {
  const int given = cap;
  return given > 0 ? given : std::max(convert<int>(std::ceil(allowance().cores)), 1);
}

Helpers::Helpers(int wanted) {
  int before = helping;
  do {
    count_ = std::clamp(max_threads() - 1 - before, 0, wanted);
  } while (!helping.compare_exchange_weak(before, before + count_));
}

Helpers::~Helpers() { helping -= count_; }

}  // namespace detail::inline runtime
}  // namespace onepass
