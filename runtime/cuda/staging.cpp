#include "runtime/cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime::cuda {
namespace {

constexpr std::size_t small_bytes = std::size_t{256} << 10;

/// One thread copies far more slowly than the bus does.
void copy_on_threads(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t part = std::size_t{128} << 10;
  const auto copy_parts = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    const std::size_t start = begin * part;
    std::memcpy(to + start, from + start, std::min(end * part, bytes) - start);
  };
  parallel_for(static_cast<std::int64_t>((bytes + part - 1) / part),
               threads_for(static_cast<double>(bytes)), std::cref(copy_parts));
}

}  // namespace

template <class T>
std::unique_ptr<T, Staging::GiveBack<T>> Staging::borrow(Spares<T*>& spares) {
  if (const auto spare = spares.take()) return {*spare, {&spares}};
  auto made = std::make_unique<T>(context_);
  void* pinned = nullptr;
  const auto& allocate = context_.driver.cuMemHostAlloc;
  const int result = context_.status_of(Needs::relaxed_mode, allocate, &pinned, T::bytes, 0U);
  if (result == status::out_of_memory) return {nullptr, {&spares}};
  context_.check(result, allocate.name);
  made->place_at(static_cast<std::byte*>(pinned));
  return {made.release(), {&spares}};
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

bool Staging::upload_small(Address to, const void* from, std::size_t bytes, Stream stream) {
  constexpr std::size_t alignment = 256;
  const auto ring = borrow(rings_);
  if (ring == nullptr) return false;
  const bool wraps = ring->end % Ring::bytes + bytes > Ring::bytes;
  const std::uint64_t start = wraps ? round_up(ring->end, Ring::bytes) : ring->end;
  for (; ring->oldest_upload < ring->next_upload; ++ring->oldest_upload) {
    Ring::Queued& oldest = ring->upload(ring->oldest_upload);
    const bool is_full = ring->next_upload - ring->oldest_upload == ring->queued.size();
    if (!is_full && start + bytes - oldest.start <= Ring::bytes) break;
    oldest.copied(context_).wait();
  }
  Ring::Queued& upload = ring->upload(ring->next_upload);
  Event& copied = upload.copied(context_);
  upload.start = start;
  ++ring->next_upload;
  ring->end = start + round_up(bytes, alignment);
  std::byte* const staged = ring->data + start % Ring::bytes;
  std::memcpy(staged, from, bytes);
  context_.call(context_.driver.cuMemcpyHtoDAsync_v2, to, staged, bytes, stream);
  copied.record(stream);
  return true;
}

bool Staging::upload_large(Address to, const std::byte* from, std::size_t bytes, Stream stream) {
  const auto buffers = borrow(buffers_);
  if (buffers == nullptr) return false;
  for (std::size_t done = 0; done < bytes; done += chunk_bytes) {
    Half& half = buffers->halves[buffers->uploads++ % 2];
    const std::size_t length = std::min(chunk_bytes, bytes - done);
    copy_on_threads(wait_for(half), from + done, length);
    context_.call(context_.driver.cuMemcpyHtoDAsync_v2, to + done, half.data, length, stream);
    mark_busy(half, stream);
  }
  return true;
}

void Staging::upload(Address to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes <= small_bytes ? upload_small(to, from, bytes, stream)
                           : upload_large(to, static_cast<const std::byte*>(from), bytes, stream))
    return;
  context_.call(context_.driver.cuMemcpyHtoDAsync_v2, to, from, bytes, stream);
  context_.call(context_.driver.cuStreamSynchronize, stream);
}

void Staging::download(void* to, Address from, std::size_t bytes, Stream stream) {
  const auto& copy = context_.driver.cuMemcpyDtoHAsync_v2;
  const auto buffers = bytes > small_bytes ? borrow(buffers_) : nullptr;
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
    copy_on_threads(static_cast<std::byte*>(to) + at, wait_for(half_at(at)), length_at(at));
  }
}

}  // namespace onepass::detail::inline runtime::cuda
