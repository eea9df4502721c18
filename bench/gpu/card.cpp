#include "bench/gpu/card.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace onepass::bench {
namespace {

template <class... Parameters, class... Arguments>
void call(const detail::Symbol<Parameters...>& function, Arguments... arguments) {
  if (const int status = function(arguments...); status != 0)
    throw std::runtime_error(fmt::format("{} failed with {}", function.name, status));
}

}  // namespace

Card::Card() {
  Handle context = nullptr;
  call(driver_.cuInit, 0U);
  call(driver_.cuDeviceGet, &device_, 0);
  call(driver_.cuDevicePrimaryCtxRetain, &context, device_);
  call(driver_.cuCtxPushCurrent_v2, context);
  for (Handle* event : {&start_, &end_}) call(driver_.cuEventCreate, event, 0U);
}

std::string Card::name() const {
  std::array<char, 256> text{};
  call(driver_.cuDeviceGetName, text.data(), static_cast<int>(text.size()), device_);
  return text.data();
}

std::string Card::cuda_version() const {
  int version = 0;
  call(driver_.cuDriverGetVersion, &version);
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

Card::Handle Card::new_stream() const {
  Handle stream = nullptr;
  call(driver_.cuStreamCreate, &stream, detail::cuda::stream_non_blocking);
  return stream;
}

std::function<void()> Card::new_copy(std::size_t bytes) const {
  Address from = 0;
  Address to = 0;
  for (Address* address : {&from, &to}) call(driver_.cuMemAlloc_v2, address, bytes);
  return [=, this] { call(driver_.cuMemcpyDtoDAsync_v2, to, from, bytes, nullptr); };
}

double Card::milliseconds_of(const std::function<void()>& work) const {
  float milliseconds = 0;
  call(driver_.cuEventRecord, start_, nullptr);
  work();
  call(driver_.cuEventRecord, end_, nullptr);
  call(driver_.cuEventSynchronize, end_);
  call(driver_.cuEventElapsedTime, &milliseconds, start_, end_);
  return milliseconds;
}

}  // namespace onepass::bench
