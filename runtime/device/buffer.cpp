#include "runtime/device/buffer.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/device/host_memory.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/counters.hpp"
#include "runtime/support/is_unique.hpp"

namespace onepass::detail::inline runtime {
namespace {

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
  return !is_borrowed() && is_sole(home_) && std::ranges::all_of(mirrors_, is_sole);
}

std::shared_ptr<Memory> Buffer::find(const DeviceMemorySpace* space) const {
  const auto mirror = std::ranges::find(mirrors_, space, &Memory::space);
  return mirror != mirrors_.end() ? *mirror : nullptr;
}

std::shared_ptr<Memory> Buffer::mirror_in(DeviceMemorySpace* space, Stream stream) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Memory> mirror = find(space);
  if (mirror != nullptr) return mirror;

  mirror = allocate(space, home_->bytes, stream);
  const std::shared_ptr<Memory> on_host = find(nullptr);
  copy_memory(*mirror, stream, on_host != nullptr ? *on_host : *home_, nullptr);
  if (space == nullptr) throw_late_errors();
  // The user may change borrowed memory between evaluations.
  if (!is_borrowed()) mirrors_.push_back(mirror);
  return mirror;
}

void Buffer::read(void* to, std::size_t offset, std::size_t bytes, Stream stream) {
  // Small arrays are often read element by element, and each wait costs more than copying it all.
  constexpr std::size_t small = std::size_t{64} << 10;
  std::shared_ptr<Memory> source = home_;
  if (home_->space != nullptr && home_->bytes <= small) {
    source = in(nullptr, stream);
  } else if (home_->space != nullptr) {
    const std::lock_guard lock(mutex_);
    if (auto on_host = find(nullptr)) source = std::move(on_host);
  }
  download(to, *source, offset, bytes, stream);
  if (home_->space != nullptr) throw_late_errors();
}

void Buffer::throw_late_errors() const {
  late_errors.wait_and_throw();
  LateErrors::of_this_thread().throw_known();
}

}  // namespace onepass::detail::inline runtime
