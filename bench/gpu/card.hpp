// Timing with CUDA events, on the default stream of device 0.
#pragma once

#include <functional>
#include <string>

#include "runtime/cuda/driver_api.hpp"

namespace onepass::bench {

class Card {
 public:
  /// Sets memory aside for copies of this size. It is the process's until that ends.
  explicit Card(std::size_t copy_bytes);

  [[nodiscard]] std::string name() const;

  /// Queues a copy within the card, which is the yardstick for its bandwidth.
  void copy() const;

  /// The median time in milliseconds. Copies that are queued ahead of each run keep the card busy,
  /// and so hide the time that the host takes to queue the work.
  [[nodiscard]] double time(const std::function<void()>& work, int runs,
                            int copies_ahead = 0) const;

 private:
  using Address = detail::cuda::Address;
  using Handle = detail::cuda::Handle;

  struct Driver : detail::cuda::DriverApi {
    ONEPASS_SYMBOL_MEMBER(cuDeviceGetName, char*, int, int)
    ONEPASS_SYMBOL_MEMBER(cuEventElapsedTime, float*, Handle, Handle)
  };

  Driver driver_{};
  int device_ = 0;
  std::size_t copy_bytes_;
  Address from_ = 0;
  Address to_ = 0;
  Handle start_ = nullptr;
  Handle end_ = nullptr;
};

}  // namespace onepass::bench
