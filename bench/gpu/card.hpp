// What the benchmarks and checks ask of device 0 through the driver, without onepass.
#pragma once

#include <functional>
#include <string>

#include "runtime/cuda/driver_api.hpp"

namespace onepass::bench {

/// Makes the device's primary context current. What a card hands out lasts until the process ends.
class Card {
 public:
  using Address = detail::cuda::Address;
  using Handle = detail::cuda::Handle;

  Card();

  [[nodiscard]] std::string name() const;
  /// The newest CUDA that the driver supports, as in "13.0".
  [[nodiscard]] std::string cuda_version() const;
  [[nodiscard]] std::string driver_file() const { return driver_.library.path(); }

  /// The stream does not synchronise with the default stream, so it hides no missing wait.
  [[nodiscard]] Handle new_stream() const;
  /// Allocates two buffers, and gives a function that queues a copy from one to the other.
  [[nodiscard]] std::function<void()> new_copy(std::size_t bytes) const;

  /// The time between events around the work, on the default stream.
  [[nodiscard]] double milliseconds_of(const std::function<void()>& work) const;

 private:
  struct Driver : detail::cuda::DriverApi {
    ONEPASS_SYMBOL_MEMBER(cuDeviceGetName, char*, int, int)
  };

  Driver driver_{};
  int device_ = 0;
  Handle start_ = nullptr;
  Handle end_ = nullptr;
};

}  // namespace onepass::bench
