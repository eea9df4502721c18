#include "runtime/cuda/application.hpp"

namespace onepass::test {

using detail::cuda::Address;

const ApplicationDriver& driver() {
  static const ApplicationDriver opened{};
  return opened;
}

Handle current_context() {
  Handle context = nullptr;
  REQUIRE(driver().cuCtxGetCurrent(&context) == 0);
  return context;
}

Application::Application(int device) : device_(device) {
  Handle context = nullptr;
  REQUIRE(driver().cuInit(0) == 0);
  REQUIRE(driver().cuDevicePrimaryCtxRetain(&context, device) == 0);
  REQUIRE(driver().cuCtxPushCurrent_v2(context) == 0);
}

Application::~Application() {
  driver().cuCtxSynchronize();
  for (Handle stream : streams_) driver().cuStreamDestroy_v2(stream);
  for (const Address address : allocations_) driver().cuMemFree_v2(address);
  for (void* memory : pinned_) driver().cuMemFreeHost(memory);
  Handle popped = nullptr;
  driver().cuCtxPopCurrent_v2(&popped);
}

Target Application::new_stream(unsigned flags) {
  REQUIRE(driver().cuStreamCreate(&streams_.emplace_back(), flags) == 0);
  return Target::cuda.device(device_).stream(streams_.back());
}

void Application::destroy_stream(Target target) {
  std::erase(streams_, target.stream());
  REQUIRE(driver().cuStreamDestroy_v2(target.stream()) == 0);
}

std::span<int> Application::pinned(const std::vector<int>& values) {
  REQUIRE(driver().cuMemHostAlloc(&pinned_.emplace_back(), values.size() * sizeof(int), 0) == 0);
  const std::span memory(static_cast<int*>(pinned_.back()), values.size());
  std::ranges::copy(values, memory.begin());
  return memory;
}

void* Application::allocate(std::size_t bytes) {
  REQUIRE(driver().cuMemAlloc_v2(&allocations_.emplace_back(), bytes) == 0);
  return reinterpret_cast<void*>(allocations_.back());
}

Span<int> Application::upload(const std::vector<int>& values, Target target) {
  const std::size_t bytes = values.size() * sizeof(int);
  const auto address = reinterpret_cast<Address>(allocate(bytes));
  REQUIRE(driver().cuMemcpyHtoDAsync_v2(address, pinned(values).data(), bytes, target.stream()) ==
          0);
  return {reinterpret_cast<int*>(address), Shape{values.size()}, target};
}

std::vector<int> Application::download(const Span<const int>& span) {
  std::vector<int> values(span.shape()[0]);
  Handle stream = span.target().stream();
  REQUIRE(driver().cuMemcpyDtoHAsync_v2(values.data(), reinterpret_cast<Address>(span.data()),
                                        values.size() * sizeof(int), stream) == 0);
  REQUIRE(driver().cuStreamSynchronize(stream) == 0);
  return values;
}

}  // namespace onepass::test
