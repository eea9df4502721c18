#include "runtime/support/helpers.hpp"

#include <algorithm>
#include <atomic>
#include <climits>
#include <onepass/settings.hpp>

#include "ir/core/types.hpp"

namespace onepass {
namespace {

constinit std::atomic<int> cap = INT_MAX;
constinit std::atomic<int> helping = 0;

}  // namespace

void set_max_threads(int count) {
  if (count < 0)
    detail::raise<ValueError>("set_max_threads: {} is negative; 0 lifts the cap", count);
  cap = count > 0 ? count : INT_MAX;
}

namespace detail::inline runtime {

int max_threads() { return cap; }

Helpers::Helpers(int wanted) {
  int before = helping;
  do {
    count_ = std::clamp(cap - 1 - before, 0, wanted);
  } while (!helping.compare_exchange_weak(before, before + count_));
}

Helpers::~Helpers() { helping -= count_; }

}  // namespace detail::inline runtime
}  // namespace onepass
