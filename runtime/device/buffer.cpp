#include "runtime/device/buffer.hpp"

#include <cstring>

#include "runtime/device/host_memory.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/counters.hpp"
#include "runtime/support/is_unique.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t small_buffer_bytes = std::size_t{64} << 10;

void download(void* to, Memory& from, std::size_t offset, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const Timed timed(Activity::copying,
                    from.space == nullptr ? "copy on the host" : "copy to the host", {},
                    static_cast<std::int64_t>(bytes));
  if (from.space == nullptr) {
    std::memmove(to, static_cast<const char*>(from.data) + offset, bytes);
    return;
  }
  from.space->download(to, from, offset, bytes, stream);
  counters.bytes_to_host += static_cast<std::int64_t>(bytes);
}

}  // namespace

std::shared_ptr<Memory> allocate(DeviceMemorySpace* space, std::size_t bytes, Stream stream) {
  if (space == nullptr) return allocate_host(bytes);
  return bytes == 0 ? std::make_shared<Memory>(nullptr, 0, space) : space->allocate(bytes, stream);
}

void copy_memory(Memory& to, Stream to_stream, Memory& from, Stream from_stream) {
  if (to.bytes == 0) return;
  if (to.space == nullptr) return download(to.data, from, 0, to.bytes, from_stream);
  if (to.space == from.space) {
    const Timed timed(Activity::copying, "copy on the GPU");
    return to.space->copy(to, from, 0, to_stream);
  }

  std::shared_ptr<Memory> on_host;
  if (from.space != nullptr) {
    on_host = allocate_host(to.bytes);
    download(on_host->data, from, 0, to.bytes, from_stream);
  }
  const Timed timed(Activity::copying, "copy to the GPU", {}, static_cast<std::int64_t>(to.bytes));
  to.space->upload(to, on_host != nullptr ? on_host->data : from.data, to_stream);
  counters.bytes_to_device += static_cast<std::int64_t>(to.bytes);
}

bool Buffer::is_sole_owner() const {
  const auto is_sole = [](const std::shared_ptr<Memory>& memory) {
    return is_unique(memory) && memory->owner == nullptr;
  };
  for (const Mirror* mirror = mirrors_; mirror != nullptr; mirror = mirror->next) {
    if (!is_sole(mirror->memory)) return false;
  }
  return !is_borrowed() && is_sole(home_);
}

std::shared_ptr<Memory> Buffer::find(const DeviceMemorySpace* space) const {
  for (const Mirror* mirror = mirrors_; mirror != nullptr; mirror = mirror->next) {
    if (mirror->memory->space == space) return mirror->memory;
  }
  return nullptr;
}

std::shared_ptr<Memory> Buffer::mirror_in(DeviceMemorySpace* space, Stream stream) {
  if (auto found = find(space)) return found;
  // Threads that want the same large mirror make it once. A small one is not worth a wait.
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!is_borrowed() && home_->bytes > small_buffer_bytes) {
    lock.lock();
    if (auto found = find(space)) return found;
  }

  auto mirror = std::make_unique<Mirror>();
  mirror->memory = allocate(space, home_->bytes, stream);
  const std::shared_ptr<Memory> on_host = find(nullptr);
  copy_memory(*mirror->memory, stream, on_host != nullptr ? *on_host : *home_, nullptr);
  if (space == nullptr) throw_late_errors();
  // The user may change borrowed memory between evaluations.
  if (is_borrowed()) return mirror->memory;
  for (const Mirror* first = mirrors_;;) {
    if (auto found = find(space)) return found;
    mirror->next = first;
    if (mirrors_.compare_exchange_weak(first, mirror.get())) return mirror.release()->memory;
  }
}

void Buffer::read(void* to, std::size_t offset, std::size_t bytes, Stream stream) {
  // Small arrays are often read element by element, and each wait costs more than copying it all.
  std::shared_ptr<Memory> source =
      home_->bytes <= small_buffer_bytes ? in(nullptr, stream) : find(nullptr);
  if (source == nullptr) source = home_;
  download(to, *source, offset, bytes, stream);
  if (home_->space != nullptr) throw_late_errors();
}

void Buffer::throw_late_errors() const {
  late_errors.wait_and_throw();
  LateErrors::of_this_thread().throw_known();
}

}  // namespace onepass::detail::inline runtime
