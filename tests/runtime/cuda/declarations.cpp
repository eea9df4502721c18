// The library's own declarations against NVIDIA's headers. Most of it is checked while compiling.
#include <cuda.h>
#include <doctest/doctest.h>
#include <nvrtc.h>

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "codegen/cuda/nvrtc_api.hpp"
#include "runtime/cuda/driver_api.hpp"

// Its successor takes the same, but only drivers from 570 on have it. They keep the old one too.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

// Likewise, but these take less. The header declares them only for the driver's own build.
#undef cuStreamUpdateCaptureDependencies
extern "C" {
CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                   const CUgraphNode**, size_t*);
#if CUDA_VERSION >= 13000
CUresult cuStreamUpdateCaptureDependencies(CUstream, CUgraphNode*, size_t, unsigned);
#endif
}

namespace onepass::detail::inline runtime::cuda {
namespace {

template <class T>
constexpr std::tuple layout_of{sizeof(T), std::is_pointer_v<T>, std::is_floating_point_v<T>};

/// Whether a call cannot tell the two apart. Our handles are `void*`, and our enumerations `int`.
template <class Ours, class Theirs>
constexpr bool passes_as() {
  if constexpr (std::is_void_v<Ours>) {
    return std::is_void_v<Theirs> || std::is_class_v<Theirs>;
  } else if constexpr (std::is_function_v<Ours>) {
    return std::is_same_v<Ours, Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passes_as<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return layout_of<Ours> == layout_of<Theirs>;
  }
}

template <class Ours, class Theirs>
constexpr bool matches = false;
template <class... Ours, class Status, class... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
constexpr bool matches<Symbol<Ours...>, Status(Theirs...)> =
    std::ranges::min({passes_as<int, Status>(), passes_as<Ours, Theirs>()...});

static_assert(!matches<Symbol<Address*, unsigned>, decltype(::cuMemAlloc_v2)>);
static_assert(!matches<Symbol<int*, std::size_t>, decltype(::cuMemAlloc_v2)>);
static_assert(!matches<Symbol<Address*>, decltype(::cuMemAlloc_v2)>);

// A header that has moved on to a newer symbol renames ours by a macro, and so fails the second.
#define SPELLING(name) #name
#define COMPARE(name, ...)                                       \
  static_assert(matches<Symbol<__VA_ARGS__>, decltype(::name)>); \
  static_assert(std::string_view(#name) == SPELLING(name));
ONEPASS_DRIVER_FUNCTIONS(COMPARE)
ONEPASS_CONDITIONAL_FUNCTIONS(COMPARE)
ONEPASS_NVRTC_FUNCTIONS(COMPARE)

static_assert(NvrtcApi::out_of_memory == NVRTC_ERROR_OUT_OF_MEMORY);
static_assert(NvrtcApi::builtins_missing == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE);

static_assert(status::success == CUDA_SUCCESS);
static_assert(status::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(status::capture_implicit == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
static_assert(status::deinitialized == CUDA_ERROR_DEINITIALIZED);
static_assert(status::stub_library == CUDA_ERROR_STUB_LIBRARY);
static_assert(status::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(status::unsupported_ptx_version == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
static_assert(status::invalid_handle == CUDA_ERROR_INVALID_HANDLE);
static_assert(status::not_ready == CUDA_ERROR_NOT_READY);
static_assert(status::driver_mismatch == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
static_assert(std::ranges::includes(
    status::sticky,
    std::to_array<int>(
        {CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
         CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
         CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
         CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_EXTERNAL_DEVICE})));

namespace of_device = device_attribute;
static_assert(of_device::max_block_threads == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(of_device::max_block_x == CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
static_assert(of_device::max_block_x + 2 == CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
static_assert(of_device::max_grid_x == CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
static_assert(of_device::max_grid_x + 2 == CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
static_assert(of_device::max_shared_bytes == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
static_assert(of_device::multiprocessors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(of_device::multiprocessor_threads ==
              CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
static_assert(of_device::capability_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(of_device::capability_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(of_device::max_shared_bytes_opt_in ==
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
static_assert(of_device::has_memory_pools == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
static_assert(function_attribute::max_block_threads == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(function_attribute::max_dynamic_shared_bytes ==
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

static_assert(stream_non_blocking == CU_STREAM_NON_BLOCKING);
static_assert(event_disable_timing == CU_EVENT_DISABLE_TIMING);
static_assert(host_alloc_device_map == CU_MEMHOSTALLOC_DEVICEMAP);
static_assert(pool_release_threshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(jit_error_log == CU_JIT_ERROR_LOG_BUFFER);
static_assert(jit_error_log_size == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);

static_assert(PoolProperties{}.allocation_type == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(PoolProperties{}.handle_types == CU_MEM_HANDLE_TYPE_NONE);
static_assert(PoolProperties{}.location_type == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(offsetof(PoolProperties, handle_types) == offsetof(CUmemPoolProps, handleTypes));
static_assert(offsetof(PoolProperties, location_type) == offsetof(CUmemPoolProps, location.type));
static_assert(offsetof(PoolProperties, device) == offsetof(CUmemPoolProps, location.id));

static_assert(capture_status_none == CU_STREAM_CAPTURE_STATUS_NONE);
static_assert(capture_status_active == CU_STREAM_CAPTURE_STATUS_ACTIVE);
static_assert(capture_mode_relaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(set_capture_dependencies == CU_STREAM_SET_CAPTURE_DEPENDENCIES);
static_assert(user_object_no_destructor_sync == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
static_assert(user_object_move == CU_GRAPH_USER_OBJECT_MOVE);

static_assert(offsetof(KernelNodeParameters, blocks) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, gridDimX));
static_assert(offsetof(KernelNodeParameters, block) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX));
static_assert(offsetof(KernelNodeParameters, shared_bytes) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes));
static_assert(offsetof(KernelNodeParameters, parameters) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));

static_assert(WhileNodeParameters{}.node_type == CU_GRAPH_NODE_TYPE_CONDITIONAL);
static_assert(WhileNodeParameters{}.conditional_type == CU_GRAPH_COND_TYPE_WHILE);
static_assert(offsetof(WhileNodeParameters, condition) ==
              offsetof(CUgraphNodeParams, conditional.handle));
static_assert(offsetof(WhileNodeParameters, conditional_type) ==
              offsetof(CUgraphNodeParams, conditional.type));
static_assert(offsetof(WhileNodeParameters, body_count) ==
              offsetof(CUgraphNodeParams, conditional.size));
static_assert(offsetof(WhileNodeParameters, bodies) ==
              offsetof(CUgraphNodeParams, conditional.phGraph_out));
static_assert(offsetof(WhileNodeParameters, context) ==
              offsetof(CUgraphNodeParams, conditional.ctx));

TEST_CASE("the default streams have the handles that cuda.h gives them") {
  CHECK(per_thread_stream == reinterpret_cast<std::uintptr_t>(CU_STREAM_PER_THREAD));
  CHECK(legacy_stream == reinterpret_cast<std::uintptr_t>(CU_STREAM_LEGACY));
}

}  // namespace
}  // namespace onepass::detail::inline runtime::cuda
