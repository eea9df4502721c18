// The started driver, and whether the process may still call it.
#pragma once

#include <atomic>
#include <string>

#include "runtime/cuda/driver_api.hpp"

namespace onepass::detail::inline runtime::cuda {

class Driver : public DriverApi {
 public:
  /// Throws `DeviceError`, and then tries again at the next call.
  static const Driver& get();

  /// A child cannot use the CUDA state that it inherits.
  static bool is_forked() { return is_forked_.load(std::memory_order_relaxed); }
  static bool is_exiting() { return is_exiting_; }
  /// Whether destructors may call the driver: not in a forked child, nor once it may have shut
  /// down.
  static bool may_release() { return !is_forked() && !is_exiting_; }

  /// The status's name and meaning.
  [[nodiscard]] std::string describe(int result) const;

  int version = 0;
  int device_count = 0;

 private:
  Driver();
  [[noreturn]] void fail_to_start(int result) const;

  static inline std::atomic<bool> is_forked_ = false;
  static inline std::atomic<bool> is_exiting_ = false;
};

}  // namespace onepass::detail::inline runtime::cuda
