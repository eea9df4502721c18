#include "runtime/cuda/staging.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace onepass::detail::inline runtime::cuda {
namespace {

/// Up to this size, the driver's own staging is as fast.
constexpr std::size_t small_bytes = std::size_t{256} << 10;
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

}  // namespace

std::unique_ptr<Staging::Buffers, Staging::GiveBack> Staging::borrow() {
  if (const auto spare = spares_.take()) return {*spare, {&spares_}};
  auto buffers = std::make_unique<Buffers>(context_);
  void* pinned = nullptr;
  const auto& pin = context_.driver.cuMemHostAlloc;
  const int result = pin(&pinned, 2 * chunk_bytes, 0);
  if (result == status::out_of_memory) return {nullptr, {&spares_}};
  context_.check(result, pin.name);
  buffers->halves[0].data = static_cast<std::byte*>(pinned);
  buffers->halves[1].data = buffers->halves[0].data + chunk_bytes;
  return {buffers.release(), {&spares_}};
}

std::byte* Staging::wait_for(Half& half) {
  if (half.is_busy) half.copied.wait();
  half.is_busy = false;
  return half.data;
}

void Staging::mark_busy(Half& half, Stream stream) {
  half.copied.record(stream);
  half.is_busy = true;
}

void Staging::upload(Address to, const void* from, std::size_t bytes, Stream stream) {
  // The driver reads pageable memory during the call, but pinned memory later, and the caller's
  // may be either.
  const auto& copy = context_.driver.cuMemcpyHtoDAsync_v2;
  const auto* source = static_cast<const std::byte*>(from);
  if (bytes <= small_bytes) {
    const std::vector<std::byte> pageable(source, source + bytes);
    return context_.call(copy, to, pageable.data(), bytes, stream);
  }
  const auto buffers = borrow();
  if (buffers == nullptr) {
    context_.call(copy, to, from, bytes, stream);
    return context_.call(context_.driver.cuStreamSynchronize, stream);
  }
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    Half& half = buffers->halves[buffers->uploads++ % 2];
    const std::size_t length = std::min(chunk_bytes, bytes - done);
    std::memcpy(wait_for(half), source + done, length);
    context_.call(copy, to + done, half.data, length, stream);
    mark_busy(half, stream);
  }
}

void Staging::download(void* to, Address from, std::size_t bytes, Stream stream) {
  const auto& copy = context_.driver.cuMemcpyDtoHAsync_v2;
  const auto buffers = bytes > small_bytes ? borrow() : nullptr;
  if (buffers == nullptr) {
    context_.call(copy, to, from, bytes, stream);
    return context_.call(context_.driver.cuStreamSynchronize, stream);
  }
  const auto half_at = [&](std::size_t at) -> Half& {
    return buffers->halves[at / chunk_bytes % 2];
  };
  const auto length_at = [&](std::size_t at) { return std::min(chunk_bytes, bytes - at); };
  const auto request = [&](std::size_t at) {
    context_.call(copy, wait_for(half_at(at)), from + at, length_at(at), stream);
    mark_busy(half_at(at), stream);
  };
  request(0);
  for (std::size_t at = 0; at < bytes; at += chunk_bytes) {
    if (at + chunk_bytes < bytes) request(at + chunk_bytes);
    std::memcpy(static_cast<std::byte*>(to) + at, wait_for(half_at(at)), length_at(at));
  }
}

}  // namespace onepass::detail::inline runtime::cuda
