// Device memory, pools and pinned host memory.
#include <algorithm>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

using Kind = Allocation::Kind;

// The start of CUmemPoolProps.
struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  int device;
};

constexpr int pinned_allocation = 1;
constexpr int device_location = 1;
constexpr int release_threshold_attribute = 4;

void require_room(Driver& driver, std::uint64_t size) {
  const std::uint64_t room = driver.free_bytes(driver.current_device());
  if (size > room) fail(Status::out_of_memory, "{} bytes are wanted, and {} are free", size, room);
}

std::uint64_t busy_bytes(const Pool& pool) {
  std::uint64_t bytes = pool.used;
  for (const auto& [stream, freed] : pool.being_freed) bytes += freed;
  return bytes;
}

void trim(Pool& pool, std::uint64_t keep) {
  pool.reserved = std::min(pool.reserved, std::max(busy_bytes(pool), keep));
}

Allocation& reserve(Driver& driver, std::size_t size, Kind kind) {
  require(size > 0, "an allocation of zero bytes");
  Allocation& allocation = driver.memory.reserve(size, driver.current_device().ordinal, kind);
  Counters& counters = driver.counters;
  ++(kind == Kind::pinned ? counters.live_pinned_allocations : counters.live_allocations);
  (kind == Kind::pinned ? counters.live_pinned_bytes : counters.live_bytes) += size;
  if (kind == Kind::plain) driver.current_device().unpooled_bytes += size;
  return allocation;
}

// Takes an allocation off the books. Its bytes last until the work before the free has run.
void release(Driver& driver, Allocation& allocation, Handle stream = 0) {
  allocation.free_requested = true;
  if (allocation.kind == Kind::module) return;
  Counters& counters = driver.counters;
  const bool pinned = allocation.kind == Kind::pinned;
  --(pinned ? counters.live_pinned_allocations : counters.live_allocations);
  (pinned ? counters.live_pinned_bytes : counters.live_bytes) -= allocation.size;
  if (allocation.kind == Kind::plain)
    driver.devices[allocation.device].unpooled_bytes -= allocation.size;
  if (const auto pool = driver.pools.find(allocation.pool); pool != driver.pools.end()) {
    pool->second.used -= allocation.size;
    pool->second.being_freed[stream] += allocation.size;
  }
}

void destroy(Driver& driver, Allocation& allocation, Handle stream = 0) {
  driver.memory.destroy(allocation);
  if (const auto pool = driver.pools.find(allocation.pool); pool != driver.pools.end()) {
    std::uint64_t& freed = pool->second.being_freed[stream];
    freed -= std::min<std::uint64_t>(freed, allocation.size);
  }
}

Allocation& freeable(Driver& driver, std::uint64_t address, bool pinned) {
  Allocation* allocation = driver.memory.find(address);
  require(allocation != nullptr && allocation->address == address &&
              (allocation->kind == Kind::pinned) == pinned,
          "the address is not the start of such an allocation");
  require(!allocation->free_requested, "the allocation is freed twice");
  if (!pinned) driver.require_current(allocation->device);
  return *allocation;
}

// Like the real driver, this first waits for the whole device.
void free_now(Driver& driver, std::uint64_t address, bool pinned) {
  Allocation& allocation = freeable(driver, address, pinned);
  driver.wait(driver.device_clock(driver.current_device().ordinal));
  release(driver, allocation);
  destroy(driver, allocation);
}

}  // namespace

std::uint64_t Driver::free_bytes(const Device& device) const {
  std::uint64_t taken = device.unpooled_bytes;
  for (const auto& [handle, pool] : pools) {
    if (pool.device == device.ordinal) taken += pool.reserved;
  }
  return device.memory_size - std::min(taken, device.memory_size);
}

void Driver::trim_pools_to_thresholds() {
  for (auto& [handle, pool] : pools) trim(pool, pool.release_threshold);
}

void Driver::free_all(int ordinal) {
  for (auto& [address, allocation] : memory.allocations()) {
    if (allocation.device != ordinal || allocation.free_requested) continue;
    release(*this, allocation);
    destroy(*this, allocation);
  }
}

CUDA_SIM_EXPORT Status cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    output(free) = driver.free_bytes(driver.current_device());
    output(total) = driver.current_device().memory_size;
  });
}

CUDA_SIM_EXPORT Status cuMemAlloc_v2(std::uint64_t* address, std::size_t size) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require_room(driver, size);
    Allocation& allocation = reserve(driver, size, Kind::plain);
    driver.memory.create(allocation);
    output(address) = allocation.address;
  });
}

CUDA_SIM_EXPORT Status cuMemFree_v2(std::uint64_t address) {
  return serve(__func__, Needs::context, [&](Driver& driver) { free_now(driver, address, false); });
}

CUDA_SIM_EXPORT Status cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags < 8, "unknown flags");
    Allocation& allocation = reserve(driver, size, Kind::pinned);
    driver.memory.create(allocation);
    output(pointer) = allocation.bytes;
  });
}

CUDA_SIM_EXPORT Status cuMemFreeHost(void* pointer) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    free_now(driver, reinterpret_cast<std::uint64_t>(pointer), true);
  });
}

CUDA_SIM_EXPORT Status cuMemPoolCreate(Handle* pool, const void* pool_properties) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    const auto* properties = static_cast<const PoolProperties*>(pool_properties);
    require(properties != nullptr && properties->allocation_type == pinned_allocation &&
                properties->location_type == device_location,
            "the properties do not describe a pool of device memory");
    if (!driver.device(properties->device).supports_pools) {
      fail(Status::not_supported, "device {} has no memory pools", properties->device);
    }
    output(pool) = driver.add(driver.pools, Pool{properties->device});
  });
}

CUDA_SIM_EXPORT Status cuMemPoolSetAttribute(Handle pool, int attribute, void* value) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    require(attribute == release_threshold_attribute && value != nullptr,
            "the stand-in can set only the release threshold");
    driver.find(driver.pools, pool, "pool").release_threshold = *static_cast<std::uint64_t*>(value);
  });
}

CUDA_SIM_EXPORT Status cuMemPoolTrimTo(Handle pool, std::size_t keep) {
  return serve(__func__, Needs::initialization,
               [&](Driver& driver) { trim(driver.find(driver.pools, pool, "pool"), keep); });
}

CUDA_SIM_EXPORT Status cuMemPoolDestroy(Handle pool) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    driver.find(driver.pools, pool, "pool");
    driver.pools.erase(pool);
  });
}

CUDA_SIM_EXPORT Status cuMemAllocFromPoolAsync(std::uint64_t* address, std::size_t size,
                                               Handle pool_handle, Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Pool& pool = driver.find_current(driver.pools, pool_handle, "pool");
    stream = driver.resolve_stream(stream);
    const std::uint64_t reused = std::min<std::uint64_t>(size, pool.being_freed[stream]);
    const std::uint64_t growth =
        size - reused - std::min(size - reused, pool.reserved - busy_bytes(pool));
    require_room(driver, growth);
    pool.being_freed[stream] -= reused;
    Allocation& allocation = reserve(driver, size, Kind::pooled);
    allocation.pool = pool_handle;
    pool.reserved += growth;
    pool.used += size;
    driver.enqueue(stream, Work::Kind::bookkeeping, [&driver, &allocation] {
      if (allocation.stage == Allocation::Stage::queued) driver.memory.create(allocation);
    });
    output(address) = allocation.address;
  });
}

CUDA_SIM_EXPORT Status cuMemFreeAsync(std::uint64_t address, Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Allocation& allocation = freeable(driver, address, false);
    stream = driver.resolve_stream(stream);
    release(driver, allocation, stream);
    driver.enqueue(stream, Work::Kind::operation,
                   [&driver, &allocation] { driver.memory.check_uses_are_over(allocation); });
    driver.enqueue(stream, Work::Kind::bookkeeping,
                   [&driver, &allocation, stream] { destroy(driver, allocation, stream); });
  });
}

}  // namespace onepass::cuda_sim
