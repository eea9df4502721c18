// How a test inspects and steers the stand-in driver. Needs no linking: see find_control.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::cuda_sim {

struct Counters {
  // Counted when the call is made.
  std::uint64_t driver_calls = 0;
  std::uint64_t launches = 0;  // By cuLaunchKernel.
  std::uint64_t modules_loaded = 0;
  std::uint64_t bytes_host_to_device = 0;
  std::uint64_t bytes_uploaded_early =
      0;  // By copies that come after no kernel, and so may overlap.
  std::uint64_t bytes_device_to_host = 0;
  std::uint64_t bytes_device_to_device = 0;
  std::uint64_t host_waits = 0;  // Calls that would block the host on a card.

  // Counted when the kernel runs, which is at the wait that orders it.
  std::uint64_t kernels_run = 0;
  std::uint64_t global_bytes_loaded = 0;
  std::uint64_t global_bytes_stored = 0;
  std::uint64_t load_sectors = 0;  // Distinct 32-byte sectors of each warp-level access.
  std::uint64_t store_sectors = 0;
  std::uint64_t block_load_sectors = 0;  // Distinct ones of each block, as if it had a cache.
  std::uint64_t local_accesses = 0;
  std::uint64_t thread_instructions = 0;
  std::uint64_t double_instructions = 0;  // Of those: arithmetic and conversions in double.
  std::uint64_t integer_divisions = 0;
  std::uint64_t global_atomics = 0;

  // Levels, which a reset leaves alone.
  std::uint64_t live_modules = 0;
  std::uint64_t live_allocations = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t live_pinned_allocations = 0;
  std::uint64_t live_pinned_bytes = 0;
};

struct LoadedModule {
  std::string ptx;
  bool is_cubin = false;
  // Known only for a cubin. Spills and local arrays both go on the stack.
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
};

enum class Repeat { once, from_then_on };

// Safe to use from any thread. Driver functions are named as exported, such as "cuMemAlloc_v2";
// an unknown name or device throws std::out_of_range.
class Control {
 public:
  virtual Counters counters() = 0;
  virtual std::uint64_t calls(std::string_view function) = 0;
  virtual void reset_counters() = 0;

  // The nth call from now returns `code` and does nothing. A sticky code also ruins the context.
  virtual void fail_call(std::string_view function, int code, int nth = 1,
                         Repeat repeat = Repeat::once) = 0;
  virtual void cancel_failures() = 0;
  // The next call first runs `action`, which may call the driver. That makes a race repeatable.
  virtual void before_call(std::string_view function, std::function<void()> action) = 0;

  virtual void set_capability(int device, int major, int minor) = 0;
  virtual void set_memory_size(int device, std::uint64_t bytes) = 0;
  virtual void set_pool_support(int device, bool supported) = 0;
  virtual void set_driver_version(int version) = 0;
  // A block whose warps go round loops more often than this is taken to hang.
  virtual void set_loop_limit(std::uint64_t iterations) = 0;
  // Kernels loaded from now on allow only this many threads in a block, as if for lack of
  // registers, unless they have launch bounds.
  virtual void set_unbounded_block_threads(std::uint64_t threads) = 0;
  virtual void set_quiet(bool quiet) = 0;

  virtual std::string last_fault() = 0;
  virtual LoadedModule last_module() = 0;
  // Those that were launched since the counters were reset, oldest first, unless unloaded by now.
  virtual std::vector<LoadedModule> launched_modules() = 0;
  // What kernels have printed since the last call.
  virtual std::string take_printed() = 0;
  // Revives ruined contexts, dropping their queued work, and forgets the last fault.
  virtual void clear_sticky_error() = 0;

 protected:
  ~Control() = default;
};

// Null unless the library at this path is already loaded and is the stand-in.
inline Control* find_control(const char* library_path) {
  void* library = dlopen(library_path, RTLD_NOW | RTLD_NOLOAD);
  void* entry = library != nullptr ? dlsym(library, "onepass_cuda_sim_control") : nullptr;
  return entry != nullptr ? reinterpret_cast<Control* (*)()>(entry)() : nullptr;
}

}  // namespace onepass::cuda_sim
