// Copies and fills. A copy to pageable memory is done when the call returns. All other memory is
// touched when the copy runs.
#include <algorithm>
#include <cstring>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

void check_range(const Allocation& allocation, std::uint64_t address, std::size_t size) {
  require(size > 0, "a copy or fill of zero bytes");
  require(!allocation.free_requested, "use after free");
  const std::size_t offset = address - allocation.address;
  if (size > allocation.size || offset > allocation.size - size) {
    fail(Status::invalid_value, "out of range: {} bytes at offset {} of a {}-byte allocation", size,
         offset, allocation.size);
  }
}

void check_device_range(Driver& driver, std::uint64_t address, std::size_t size) {
  const Allocation* allocation = driver.memory.find(address);
  if (allocation == nullptr) fail(Status::invalid_value, "{:#x} is not device memory", address);
  check_range(*allocation, address, size);
}

// Returns whether the memory is pinned.
bool check_host_range(Driver& driver, const void* pointer, std::size_t size) {
  require(pointer != nullptr, "the host pointer is null");
  const auto address = reinterpret_cast<std::uint64_t>(pointer);
  const Allocation* allocation = driver.memory.find(address);
  if (allocation == nullptr) return false;
  require(allocation->kind == Allocation::Kind::pinned, "the host pointer is a device address");
  check_range(*allocation, address, size);
  return true;
}

}  // namespace

CUDA_SIM_EXPORT Status cuMemcpyHtoDAsync_v2(std::uint64_t to, const void* from, std::size_t size,
                                            Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Memory& memory = driver.memory;
    stream = driver.resolve_stream(stream);
    check_device_range(driver, to, size);
    if (check_host_range(driver, from, size)) {
      driver.enqueue(stream, Work::Kind::operation, [=, &memory] {
        memory.use(reinterpret_cast<std::uint64_t>(from), size);
        memory.write(to, from, size);
      });
    } else {
      driver.enqueue(stream, Work::Kind::operation,
                     [=, &memory, at_call = std::string(static_cast<const char*>(from), size)] {
                       // The driver only might stage it during the call.
                       if (std::memcmp(from, at_call.data(), size) != 0)
                         fail(Status::launch_failed,
                              "the source of a copy changed before the copy ran");
                       memory.write(to, from, size);
                     });
    }
    driver.counters.bytes_host_to_device += size;
    const auto has_kernels = [&](const auto& at) {
      return driver.streams.contains(at.first) && driver.streams.at(at.first).has_kernels;
    };
    if (std::ranges::none_of(driver.streams.at(stream).clock, has_kernels))
      driver.counters.bytes_uploaded_early += size;
  });
}

CUDA_SIM_EXPORT Status cuMemcpyDtoHAsync_v2(void* to, std::uint64_t from, std::size_t size,
                                            Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Memory& memory = driver.memory;
    stream = driver.resolve_stream(stream);
    check_device_range(driver, from, size);
    const bool pinned = check_host_range(driver, to, size);
    if (Stream& own = driver.streams.at(stream); own.graph != 0 && !pinned)
      driver.invalidate(own, Status::capture_unsupported, "a copy to pageable memory waits");
    driver.enqueue(stream, Work::Kind::operation, [=, &memory] {
      if (pinned) memory.use(reinterpret_cast<std::uint64_t>(to), size);
      memory.read(to, from, size);
    });
    driver.counters.bytes_device_to_host += size;
    if (!pinned) driver.wait(Clock(driver.streams.at(stream).clock));
  });
}

CUDA_SIM_EXPORT Status cuMemcpyDtoDAsync_v2(std::uint64_t to, std::uint64_t from, std::size_t size,
                                            Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    check_device_range(driver, to, size);
    check_device_range(driver, from, size);
    require(to + size <= from || from + size <= to, "the source and destination overlap");
    driver.enqueue(driver.resolve_stream(stream), Work::Kind::operation,
                   [=, &driver] { driver.memory.copy(to, from, size); });
    driver.counters.bytes_device_to_device += size;
  });
}

CUDA_SIM_EXPORT Status cuMemsetD8Async(std::uint64_t address, std::uint8_t value, std::size_t size,
                                       Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    check_device_range(driver, address, size);
    driver.enqueue(driver.resolve_stream(stream), Work::Kind::operation,
                   [=, &driver] { driver.memory.fill(address, value, size); });
  });
}

}  // namespace onepass::cuda_sim
