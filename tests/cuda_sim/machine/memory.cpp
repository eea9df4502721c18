#include "machine/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "fault.hpp"

namespace onepass::cuda_sim {
namespace {

// A multiple of any host's page size.
constexpr std::size_t guard_size = std::size_t{64} << 10;
constexpr std::size_t range_size = std::size_t{16} << 30;
// All that the driver promises, so device addresses are given no more.
constexpr std::size_t device_alignment = 256;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

std::uint8_t* map(std::uint64_t address, std::size_t size, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != 0 ? MAP_FIXED : 0);
  void* mapped = mmap(reinterpret_cast<void*>(address), size, protection, flags, -1, 0);
  if (mapped == MAP_FAILED) fail(Status::out_of_memory, "the host cannot map {} bytes", size);
  return static_cast<std::uint8_t*>(mapped);
}

}  // namespace

void Allocation::begin_launch(std::size_t page, std::uint64_t launch) {
  page_launches[page] = launch;
  std::uint8_t* first = marks + page * page_size;
  if (kind == Kind::pinned) {
    std::memset(first, written, page_size);  // The host's writes cannot be seen.
  } else {
    for (std::size_t i = 0; i < page_size; ++i) first[i] &= written;
  }
}

Allocation& Memory::reserve(std::size_t size, int device, Allocation::Kind kind) {
  const std::size_t span = round_up(size, guard_size) + 2 * guard_size;
  if (span > range_end_ - next_address_) {
    const std::size_t length = std::max(span, range_size);
    next_address_ = reinterpret_cast<std::uint64_t>(map(0, length, PROT_NONE));
    range_end_ = next_address_ + length;
  }
  const std::uint64_t address =
      next_address_ + (kind == Allocation::Kind::pinned ? 0 : device_alignment);
  next_address_ += span;
  Allocation& allocation = allocations_[address];
  allocation.address = address;
  allocation.size = size;
  allocation.device = device;
  allocation.kind = kind;
  return allocation;
}

void Memory::create(Allocation& allocation) {
  const bool pinned = allocation.kind == Allocation::Kind::pinned;
  const std::size_t padded = round_up(allocation.size, Allocation::page_size);
  const std::size_t pages = padded / Allocation::page_size;
  // calloc leaves large blocks unbacked until they are touched.
  allocation.storage.reset(
      std::calloc(pages * sizeof(std::uint64_t) + padded * (pinned ? 1 : 2), 1));
  if (!allocation.storage) {
    fail(Status::out_of_memory, "the host cannot back {} bytes", allocation.size);
  }
  allocation.page_launches = static_cast<std::uint64_t*>(allocation.storage.get());
  allocation.marks = reinterpret_cast<std::uint8_t*>(allocation.page_launches + pages);
  if (pinned) {
    allocation.bytes = map(allocation.address, padded, PROT_READ | PROT_WRITE);
    std::memset(allocation.bytes, poison, padded);
  } else {
    allocation.bytes = allocation.marks + padded;
  }
  if (allocation.kind == Allocation::Kind::pooled) allocation.created = now_;
  allocation.stage = Allocation::Stage::live;
}

void Memory::destroy(Allocation& allocation) {
  if (allocation.kind == Allocation::Kind::pinned) {
    map(allocation.address, allocation.size, PROT_NONE);
  }
  allocation.storage.reset();
  allocation.last_uses.clear();
  allocation.stage = Allocation::Stage::freed;
}

void Memory::begin_work(Moment moment, Clock after) {
  now_ = moment;
  after_ = std::move(after);
}

bool Memory::is_over(Moment moment) const {
  const bool ran_before_this_was_queued = moment.next_work <= now_.work;
  if (ran_before_this_was_queued || moment.stream == now_.stream) return true;
  const auto ordered = after_.find(moment.stream);
  return ordered != after_.end() && ordered->second >= moment.work;
}

void Memory::check_uses_are_over(const Allocation& allocation) const {
  bool over = allocation.stage == Allocation::Stage::live && is_over(allocation.created);
  for (const auto& [stream, use] : allocation.last_uses) over = over && is_over(use);
  if (!over) {
    fail(Status::illegal_address, "{:#x} is freed without waiting for its use on another stream",
         allocation.address);
  }
}

Allocation* Memory::find(std::uint64_t address) {
  const auto above = allocations_.upper_bound(address);
  if (above == allocations_.begin()) return nullptr;
  Allocation& allocation = std::prev(above)->second;
  return address - allocation.address < allocation.size + guard_size ? &allocation : nullptr;
}

Allocation& Memory::use(std::uint64_t address, std::size_t size) {
  Allocation* found = find(address);
  if (found == nullptr) fail(Status::illegal_address, "{:#x} is in no allocation", address);
  const std::size_t offset = address - found->address;
  if (offset + size > found->size) {
    fail(Status::illegal_address, "out of range: {} bytes at offset {} of a {}-byte allocation",
         size, offset, found->size);
  }
  if (found->stage == Allocation::Stage::freed) {
    fail(Status::illegal_address, "use after free of the {} bytes at {:#x}", found->size,
         found->address);
  }
  if (found->stage == Allocation::Stage::queued || !is_over(found->created)) {
    fail(Status::illegal_address,
         "{:#x} is used without waiting for its allocation on another stream", address);
  }
  found->last_uses[now_.stream] = now_;
  return *found;
}

void Memory::write(std::uint64_t address, const void* source, std::size_t size) {
  const Allocation& to = use(address, size);
  std::memcpy(to.bytes + (address - to.address), source, size);
  std::memset(to.marks + (address - to.address), Allocation::written, size);
}

void Memory::read(void* destination, std::uint64_t address, std::size_t size) {
  const Allocation& from = use(address, size);
  const std::uint8_t* bytes = from.bytes + (address - from.address);
  const std::uint8_t* marks = from.marks + (address - from.address);
  std::transform(bytes, bytes + size, marks, static_cast<std::uint8_t*>(destination),
                 [](std::uint8_t byte, std::uint8_t mark) { return mark != 0 ? byte : poison; });
}

void Memory::copy(std::uint64_t destination, std::uint64_t source, std::size_t size) {
  const Allocation& from = use(source, size);
  const Allocation& to = use(destination, size);
  const std::size_t from_offset = source - from.address;
  const std::size_t to_offset = destination - to.address;
  std::memcpy(to.bytes + to_offset, from.bytes + from_offset, size);
  std::memcpy(to.marks + to_offset, from.marks + from_offset, size);
}

void Memory::fill(std::uint64_t address, std::uint8_t value, std::size_t size) {
  const Allocation& to = use(address, size);
  std::memset(to.bytes + (address - to.address), value, size);
  std::memset(to.marks + (address - to.address), Allocation::written, size);
}

}  // namespace onepass::cuda_sim
