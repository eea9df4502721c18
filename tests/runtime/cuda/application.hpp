// What an application does with CUDA by itself, beside the library.
#pragma once

#include "runtime/cuda/driver_api.hpp"
#include "support/test.hpp"

namespace onepass::test {

using detail::cuda::Handle;

struct ApplicationDriver : detail::cuda::DriverApi {
  ONEPASS_SYMBOL_MEMBER(cuStreamBeginCapture_v2, Handle, int)
  ONEPASS_SYMBOL_MEMBER(cuStreamEndCapture, Handle, Handle*)
  ONEPASS_SYMBOL_MEMBER(cuStreamDestroy_v2, Handle)
  ONEPASS_SYMBOL_MEMBER(cuMemFreeHost, void*)
};

const ApplicationDriver& driver();
Handle current_context();

/// Makes a device's primary context current while it lives, and owns what it makes. Its streams do
/// not synchronise with the default one, so they hide no missing wait.
class Application {
 public:
  explicit Application(int device = 0);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  Target new_stream(unsigned flags = detail::cuda::stream_non_blocking);
  void destroy_stream(Target target);

  void* allocate(std::size_t bytes);
  /// Device memory that the target's stream fills with the values, without any wait.
  Span<int> upload(const std::vector<int>& values, Target target);
  /// Waits for the span's stream alone.
  static std::vector<int> download(const Span<const int>& span);
  std::span<int> pinned(const std::vector<int>& values);

 private:
  int device_;
  std::vector<Handle> streams_;
  std::vector<detail::cuda::Address> allocations_;
  std::vector<void*> pinned_;
};

/// `first`, `first + step`, ...
template <class T = int>
std::vector<T> counting(std::size_t count, T first = 0, T step = 1) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = first + static_cast<T>(i) * step;
  return values;
}

}  // namespace onepass::test
