#include "bench/gpu/card.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace onepass::bench {
namespace {

template <class... Parameters, class... Arguments>
void call(const detail::Symbol<Parameters...>& function, Arguments... arguments) {
  if (const int status = function(arguments...); status != 0)
    throw std::runtime_error(fmt::format("{} failed with {}", function.name, status));
}

}  // namespace

Card::Card(std::size_t copy_bytes) : copy_bytes_(copy_bytes) {
  Handle context = nullptr;
  call(driver_.cuInit, 0U);
  call(driver_.cuDeviceGet, &device_, 0);
  call(driver_.cuDevicePrimaryCtxRetain, &context, device_);
  call(driver_.cuCtxPushCurrent_v2, context);
  for (Address* address : {&from_, &to_}) call(driver_.cuMemAlloc_v2, address, copy_bytes);
  for (Handle* event : {&start_, &end_}) call(driver_.cuEventCreate, event, 0U);
}

std::string Card::name() const {
  std::array<char, 256> text{};
  call(driver_.cuDeviceGetName, text.data(), static_cast<int>(text.size()), device_);
  return text.data();
}

void Card::copy() const { call(driver_.cuMemcpyDtoDAsync_v2, to_, from_, copy_bytes_, nullptr); }

double Card::time(const std::function<void()>& work, int runs, int copies_ahead) const {
  work();
  std::vector<float> times(runs);
  for (float& milliseconds : times) {
    call(driver_.cuCtxSynchronize);
    for (int i = 0; i < copies_ahead; ++i) copy();
    call(driver_.cuEventRecord, start_, nullptr);
    work();
    call(driver_.cuEventRecord, end_, nullptr);
    call(driver_.cuEventSynchronize, end_);
    call(driver_.cuEventElapsedTime, &milliseconds, start_, end_);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace onepass::bench
