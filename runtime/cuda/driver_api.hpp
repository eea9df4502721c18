// The part of the CUDA driver API that is used. A test compares it with cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "codegen/cuda/shared_library.hpp"

namespace onepass::detail::inline runtime::cuda {

/// A context, stream, event, pool, module, function, graph or node.
using Handle = void*;
using Address = std::uint64_t;

namespace status {
inline constexpr int success = 0;
inline constexpr int out_of_memory = 2;
inline constexpr int capture_implicit = 906;
inline constexpr int deinitialized = 4;
inline constexpr int stub_library = 34;
inline constexpr int no_device = 100;
inline constexpr int unsupported_ptx_version = 222;
inline constexpr int invalid_handle = 400;
inline constexpr int not_ready = 600;
inline constexpr int driver_mismatch = 803;
/// These errors make the context unusable, and can come from any later call.
inline constexpr std::array sticky{214, 226, 700, 702, 710, 714, 715,
                                   716, 717, 718, 719, 721, 810, 911};
}  // namespace status

namespace device_attribute {
inline constexpr int max_block_threads = 1;
/// The attributes for y and z follow each of these two.
inline constexpr int max_block_x = 2;
inline constexpr int max_grid_x = 5;
inline constexpr int max_shared_bytes = 8;
inline constexpr int multiprocessors = 16;
inline constexpr int multiprocessor_threads = 39;
inline constexpr int capability_major = 75;
inline constexpr int capability_minor = 76;
inline constexpr int max_shared_bytes_opt_in = 97;
inline constexpr int has_memory_pools = 115;
}  // namespace device_attribute

namespace function_attribute {
inline constexpr int max_block_threads = 0;
inline constexpr int max_dynamic_shared_bytes = 8;
}  // namespace function_attribute

inline constexpr std::uintptr_t legacy_stream = 1;
inline constexpr std::uintptr_t per_thread_stream = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr unsigned host_alloc_device_map = 2;
inline constexpr int pool_release_threshold = 4;
inline constexpr int jit_error_log = 5;
inline constexpr int jit_error_log_size = 6;

inline constexpr int capture_status_none = 0;
inline constexpr int capture_status_active = 1;
inline constexpr int capture_mode_relaxed = 2;
inline constexpr unsigned set_capture_dependencies = 1;
inline constexpr unsigned user_object_no_destructor_sync = 1;
inline constexpr unsigned user_object_move = 1;

struct KernelNodeParameters {
  Handle function = nullptr;
  std::array<unsigned, 3> blocks{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  std::array<void*, 3> unused{};
};

/// Of a conditional node that repeats its one body.
struct WhileNodeParameters {
  int node_type = 13;
  std::array<int, 3> reserved{};
  std::uint64_t condition = 0;
  int conditional_type = 1;
  unsigned body_count = 1;
  Handle* bodies = nullptr;
  Handle context = nullptr;
  std::array<std::uint64_t, 26> unused{};
};

struct PoolProperties {
  /// Pinned, not for export, and on a device.
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  std::array<std::uint64_t, 9> unused{};
};

// Some have older namesakes without the suffix, which take 32-bit sizes.
#define ONEPASS_DRIVER_FUNCTIONS(X)                                                               \
  X(cuInit, unsigned)                                                                             \
  X(cuDriverGetVersion, int*)                                                                     \
  X(cuGetErrorName, int, const char**)                                                            \
  X(cuGetErrorString, int, const char**)                                                          \
  X(cuDeviceGetCount, int*)                                                                       \
  X(cuDeviceGet, int*, int)                                                                       \
  X(cuDeviceGetAttribute, int*, int, int)                                                         \
  X(cuDeviceTotalMem_v2, std::size_t*, int)                                                       \
  X(cuDevicePrimaryCtxRetain, Handle*, int)                                                       \
  X(cuCtxGetCurrent, Handle*)                                                                     \
  X(cuCtxPushCurrent_v2, Handle)                                                                  \
  X(cuCtxPopCurrent_v2, Handle*)                                                                  \
  X(cuCtxSynchronize)                                                                             \
  X(cuStreamCreate, Handle*, unsigned)                                                            \
  X(cuStreamGetId, Handle, std::uint64_t*)                                                        \
  X(cuStreamSynchronize, Handle)                                                                  \
  X(cuStreamWaitEvent, Handle, Handle, unsigned)                                                  \
  X(cuStreamGetCaptureInfo_v2, Handle, int*, std::uint64_t*, Handle*, const Handle**,             \
    std::size_t*)                                                                                 \
  X(cuStreamUpdateCaptureDependencies, Handle, Handle*, std::size_t, unsigned)                    \
  X(cuThreadExchangeStreamCaptureMode, int*)                                                      \
  X(cuEventCreate, Handle*, unsigned)                                                             \
  X(cuEventRecord, Handle, Handle)                                                                \
  X(cuEventQuery, Handle)                                                                         \
  X(cuEventSynchronize, Handle)                                                                   \
  X(cuEventElapsedTime, float*, Handle, Handle)                                                   \
  X(cuMemGetInfo_v2, std::size_t*, std::size_t*)                                                  \
  X(cuMemPoolCreate, Handle*, const PoolProperties*)                                              \
  X(cuMemPoolSetAttribute, Handle, int, void*)                                                    \
  X(cuMemPoolTrimTo, Handle, std::size_t)                                                         \
  X(cuMemAllocFromPoolAsync, Address*, std::size_t, Handle, Handle)                               \
  X(cuMemFreeAsync, Address, Handle)                                                              \
  X(cuMemAlloc_v2, Address*, std::size_t)                                                         \
  X(cuMemFree_v2, Address)                                                                        \
  X(cuMemHostAlloc, void**, std::size_t, unsigned)                                                \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, std::size_t, Handle)                              \
  X(cuMemcpyDtoHAsync_v2, void*, Address, std::size_t, Handle)                                    \
  X(cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Handle)                                  \
  X(cuMemsetD8Async, Address, unsigned char, std::size_t, Handle)                                 \
  X(cuUserObjectCreate, Handle*, void*, void (*)(void*), unsigned, unsigned)                      \
  X(cuGraphRetainUserObject, Handle, Handle, unsigned, unsigned)                                  \
  X(cuGraphCreate, Handle*, unsigned)                                                             \
  X(cuGraphDestroy, Handle)                                                                       \
  X(cuGraphAddKernelNode_v2, Handle*, Handle, const Handle*, std::size_t,                         \
    const KernelNodeParameters*)                                                                  \
  X(cuGraphInstantiateWithFlags, Handle*, Handle, unsigned long long)                             \
  X(cuGraphExecKernelNodeSetParams_v2, Handle, Handle, const KernelNodeParameters*)               \
  X(cuGraphExecDestroy, Handle)                                                                   \
  X(cuGraphLaunch, Handle, Handle)                                                                \
  X(cuModuleLoadDataEx, Handle*, const void*, unsigned, int*, void**)                             \
  X(cuModuleGetFunction, Handle*, Handle, const char*)                                            \
  X(cuModuleUnload, Handle)                                                                       \
  X(cuFuncGetAttribute, int*, int, Handle)                                                        \
  X(cuFuncSetAttribute, Handle, int, int)                                                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Handle, int, std::size_t)                  \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    Handle, void**, void**)

// Drivers have these from CUDA 12.3 on.
#define ONEPASS_CONDITIONAL_FUNCTIONS(X)                                                \
  X(cuGraphConditionalHandleCreate, std::uint64_t*, Handle, Handle, unsigned, unsigned) \
  X(cuGraphAddNode_v2, Handle*, Handle, const Handle*, const void*, std::size_t,        \
    WhileNodeParameters*)

struct ConditionalApi {
  const SharedLibrary& library;
  ONEPASS_CONDITIONAL_FUNCTIONS(ONEPASS_SYMBOL_MEMBER)
};

struct DriverApi {
  SharedLibrary library{{"the NVIDIA driver", "install NVIDIA's driver 525 or newer",
                         "ONEPASS_CUDA_DRIVER", std::array<std::string_view, 1>{"libcuda.so.1"}}};
  ONEPASS_DRIVER_FUNCTIONS(ONEPASS_SYMBOL_MEMBER)
};

}  // namespace onepass::detail::inline runtime::cuda
