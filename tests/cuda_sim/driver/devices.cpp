// Devices and their primary contexts.
#include <cstdio>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr Handle first_context = 0x100;

// The numbers are those of CU_DEVICE_ATTRIBUTE_<comment>.
int attribute_of(const Device& device, int attribute) {
  switch (attribute) {
    case 1: return limits::block_threads;            // MAX_THREADS_PER_BLOCK
    case 2: return limits::block_size[0];            // MAX_BLOCK_DIM_X
    case 3: return limits::block_size[1];            // MAX_BLOCK_DIM_Y
    case 4: return limits::block_size[2];            // MAX_BLOCK_DIM_Z
    case 5: return limits::grid_size[0];             // MAX_GRID_DIM_X
    case 6: return limits::grid_size[1];             // MAX_GRID_DIM_Y
    case 7: return limits::grid_size[2];             // MAX_GRID_DIM_Z
    case 8: return limits::default_shared;           // MAX_SHARED_MEMORY_PER_BLOCK
    case 10: return warp_size;                       // WARP_SIZE
    case 12: return 65'536;                          // MAX_REGISTERS_PER_BLOCK
    case 13: return 1'980'000;                       // CLOCK_RATE
    case 16: return limits::multiprocessors;         // MULTIPROCESSOR_COUNT
    case 18: return 0;                               // INTEGRATED
    case 19: return 1;                               // CAN_MAP_HOST_MEMORY
    case 20: return 0;                               // COMPUTE_MODE
    case 36: return 2'619'000;                       // MEMORY_CLOCK_RATE
    case 37: return 5120;                            // GLOBAL_MEMORY_BUS_WIDTH
    case 38: return 50 << 20;                        // L2_CACHE_SIZE
    case 39: return limits::multiprocessor_threads;  // MAX_THREADS_PER_MULTIPROCESSOR
    case 41: return 1;                               // UNIFIED_ADDRESSING
    case 75: return device.major;                    // COMPUTE_CAPABILITY_MAJOR
    case 76: return device.minor;                    // COMPUTE_CAPABILITY_MINOR
    case 81: return limits::multiprocessor_shared;   // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
    case 97: return limits::opt_in_shared;           // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    case 106: return limits::multiprocessor_blocks;  // MAX_BLOCKS_PER_MULTIPROCESSOR
    case 111: return limits::reserved_shared;        // RESERVED_SHARED_MEMORY_PER_BLOCK
    case 115: return device.supports_pools ? 1 : 0;  // MEMORY_POOLS_SUPPORTED
    default: fail(Status::invalid_value, "the stand-in lacks device attribute {}", attribute);
  }
}

void reset(Driver& driver, Device& device) {
  driver.run_until(driver.device_clock(device.ordinal));
  const auto belongs = [&](const auto& entry) { return entry.second.device == device.ordinal; };
  std::erase_if(driver.streams, belongs);
  std::erase_if(driver.events, belongs);
  std::erase_if(driver.executables, belongs);
  std::erase_if(driver.graphs, belongs);
  std::erase_if(driver.functions, belongs);
  std::erase_if(driver.modules, belongs);
  driver.free_all(device.ordinal);
  device.sticky.reset();
}

}  // namespace

CUDA_SIM_EXPORT Status cuDeviceGetCount(int* count) {
  return serve(__func__, Needs::initialization,
               [&](Driver& driver) { output(count) = static_cast<int>(driver.devices.size()); });
}

CUDA_SIM_EXPORT Status cuDeviceGet(int* device, int ordinal) {
  return serve(__func__, Needs::initialization,
               [&](Driver& driver) { output(device) = driver.device(ordinal).ordinal; });
}

CUDA_SIM_EXPORT Status cuDeviceGetName(char* name, int capacity, int device) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    require(capacity > 0, "there is no room for the name");
    std::snprintf(&output(name), capacity, "onepass stand-in %d", driver.device(device).ordinal);
  });
}

CUDA_SIM_EXPORT Status cuDeviceGetAttribute(int* value, int attribute, int device) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    output(value) = attribute_of(driver.device(device), attribute);
  });
}

CUDA_SIM_EXPORT Status cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return serve(__func__, Needs::initialization,
               [&](Driver& driver) { output(bytes) = driver.device(device).memory_size; });
}

CUDA_SIM_EXPORT Status cuDevicePrimaryCtxRetain(Handle* context, int ordinal) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    Device& device = driver.device(ordinal);
    output(context) = first_context + ordinal;
    if (device.retains++ == 0) device.null_stream = driver.add(driver.streams, Stream{ordinal});
  });
}

CUDA_SIM_EXPORT Status cuDevicePrimaryCtxRelease_v2(int ordinal) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    Device& device = driver.device(ordinal);
    if (device.retains == 0) fail(Status::invalid_context, "the context is not retained");
    if (--device.retains == 0) reset(driver, device);
  });
}

CUDA_SIM_EXPORT Status cuCtxGetCurrent(Handle* context) {
  return serve(__func__, Needs::initialization, [&](Driver&) {
    output(context) = context_stack().empty() ? 0 : first_context + context_stack().back();
  });
}

CUDA_SIM_EXPORT Status cuCtxPushCurrent_v2(Handle context) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    const Handle ordinal = context - first_context;
    if (ordinal >= driver.devices.size() || driver.devices[ordinal].retains == 0) {
      fail(Status::invalid_context, "{:#x} is not a retained context", context);
    }
    context_stack().push_back(static_cast<int>(ordinal));
  });
}

CUDA_SIM_EXPORT Status cuCtxPopCurrent_v2(Handle* context) {
  return serve(__func__, Needs::initialization, [&](Driver&) {
    if (context_stack().empty()) fail(Status::invalid_context, "there is no context to pop");
    if (context != nullptr) *context = first_context + context_stack().back();
    context_stack().pop_back();
  });
}

}  // namespace onepass::cuda_sim
