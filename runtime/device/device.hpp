// The one interface behind which all targets sit: allocate, copy, compile, launch and wait.
#pragma once

#include <array>
#include <memory>
#include <onepass/target.hpp>
#include <span>
#include <string>

#include "ir/kernel/grid.hpp"
#include "ir/kernel/watched_memory.hpp"
#include "ir/planner/plan.hpp"

namespace onepass::detail::inline runtime {

class DeviceMemorySpace;

/// Work on one stream happens in order. Null is the default stream; the host has no other.
using Stream = void*;

/// A range of bytes on the host or on one device. This base class does not own it.
struct Memory {
  Memory(void* data, std::size_t bytes, DeviceMemorySpace* space)
      : data(data), bytes(bytes), space(space) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  void* data;
  std::size_t bytes;
  /// Null on the host.
  DeviceMemorySpace* space;
  /// Set if another library owns the bytes, and keeps them alive until this `Memory` is destroyed.
  /// Such bytes are never written.
  std::shared_ptr<const void> owner;
  /// Unless 0, it was allocated while the application captured this graph, and belongs to that.
  std::uint64_t capture = 0;
};

/// Memory that the host cannot address. A space orders all uses of the `Memory` objects that it
/// made, across streams too. No size is ever zero.
class DeviceMemorySpace {
 public:
  virtual ~DeviceMemorySpace() = default;

  /// While the result lives, the calling thread gives work to this stream. That spares each call
  /// its own set-up, and decides `is_capturing`.
  [[nodiscard]] virtual std::shared_ptr<void> enter(Stream stream) = 0;

  /// Aligned for any access. Throws `MemoryError`.
  virtual std::shared_ptr<Memory> allocate(std::size_t bytes, Stream stream) = 0;
  /// The application's own memory, which is ready in the order of `stream`. Work that uses it on
  /// another stream starts after what `stream` holds by then, and `stream` waits for that work.
  virtual std::shared_ptr<Memory> wrap(void* data, std::size_t bytes, Stream stream) = 0;
  /// Memory that another library owns, which is ready after the work that `stream` holds now. Its
  /// destructor waits for its last use, since the owner may then reuse it on any stream.
  virtual std::shared_ptr<Memory> adopt(void* data, std::size_t bytes, Stream stream) = 0;
  /// Later work on `stream`, the application's too, starts after the memory's last use.
  virtual void hand_over(Memory& memory, Stream stream) = 0;

  /// A stream that no kernel runs on, so that uploads on it overlap with kernels.
  [[nodiscard]] virtual Stream upload_stream() const = 0;

  /// Fills `to`, and is done with `from` when it returns.
  virtual void upload(Memory& to, const void* from, Stream stream) = 0;
  /// Returns when the bytes have arrived.
  virtual void download(void* to, Memory& from, std::size_t offset, std::size_t bytes,
                        Stream stream) = 0;
  /// Fills `to` from memory of this space, which is read from `offset` on.
  virtual void copy(Memory& to, Memory& from, std::size_t offset, Stream stream) = 0;
  /// Fills it with zeros.
  virtual void clear(Memory& memory, Stream stream) = 0;
};

struct Call {
  std::span<const std::uint64_t> arguments;
  /// All device memory that the arguments point into.
  std::span<const std::shared_ptr<Memory>> memories;
  Stream stream = nullptr;
  /// For a grid kernel on a target that finds races.
  const ElementNamer* name_element = nullptr;
};

/// How a launch ends, for a device that may not know yet when `run` returns.
class Outcome {
 public:
  virtual ~Outcome() = default;

  [[nodiscard]] virtual bool is_known() = 0;
  virtual Fault wait() = 0;
  /// After `wait`: the tag that the failed launch was given in a `CommandList`.
  [[nodiscard]] virtual std::int64_t tag() const { return 0; }
  /// Whether the launch is part of a graph that the application may still run. `wait` then only
  /// gives what has gone wrong since the last one.
  [[nodiscard]] virtual bool may_recur() const { return false; }
};

/// The compiled form of one `Launch`'s kernel.
class StagesProgram {
 public:
  virtual ~StagesProgram() = default;

  /// `in_place` says that some result is the very memory of an input. On the host the work is done
  /// on return. If this throws, no memory has been written. Null means that the launch has not
  /// failed and will not.
  virtual std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                                       bool in_place) const = 0;

  /// For a launch that has lines, which only the CPU's have: runs those from `first` to `end` on
  /// this thread, with scratch memory of `line_scratch_bytes`.
  virtual Fault run_lines(const Launch& /*launch*/, const std::uint64_t* /*arguments*/,
                          std::int64_t /*first*/, std::int64_t /*end*/, char* /*scratch*/) const {
    internal_error("this target has no lines");
  }
  [[nodiscard]] virtual std::int64_t line_scratch_bytes(const Launch& /*launch*/) const {
    return 0;
  }
};

class GridProgram {
 public:
  virtual ~GridProgram() = default;

  /// The grid is not empty. Throws `LimitError` if the device cannot run it. Null means that the
  /// launch has not failed and will not.
  virtual std::unique_ptr<Outcome> run(const Grid& grid, const Call& call) const = 0;
  /// Compiles whatever `run` would still have to compile for the grid.
  virtual void prepare(const Grid& /*grid*/) const {}
};

/// Work on whole arrays for which a device has code of its own. No array is empty.
class DeviceAlgorithms {
 public:
  virtual ~DeviceAlgorithms() = default;

  /// The positions of the bytes that are not 0, as `int64`. It waits once, for their number.
  virtual std::shared_ptr<Memory> find_nonzero(Memory& mask, std::int64_t size, Stream stream) = 0;
};

struct CompiledSorting {
  std::shared_ptr<const StagesProgram> program;
  /// The size of `SortSlot::workspace`.
  std::int64_t workspace_bytes = 0;
};

class CommandList;

class Device {
 public:
  virtual ~Device() = default;

  /// Null if it works on host memory.
  [[nodiscard]] virtual DeviceMemorySpace* memory_space() = 0;

  /// These keep recent programs, and count only the compilations that they really do.
  virtual std::shared_ptr<const StagesProgram> compile(const Kernel& kernel) = 0;
  virtual std::shared_ptr<const GridProgram> compile(const Function& thread) = 0;
  virtual CompiledSorting compile(const Sorting& sorting) = 0;

  virtual void wait(Stream stream) = 0;

  // Only a device with a memory space has these.
  [[nodiscard]] virtual DeviceAlgorithms* algorithms() { return nullptr; }
  [[nodiscard]] virtual std::unique_ptr<CommandList> new_command_list(Stream stream);
  /// Compiles the kernels that a command list needs for its own work.
  virtual void prepare_commands(bool /*for_loops*/) {}
};

/// One kind of target. All but `open` work without the hardware.
struct Backend {
  std::string_view name;
  CostModel (*describe)();
  std::string (*stages_source)(const Kernel& kernel);
  std::string (*stages_assembly)(const Kernel& kernel);
  std::string (*grid_source)(const Function& thread);
  /// Throws `DeviceError`. A device is never destroyed, so that it outlives static arrays.
  Device& (*open)(int number);
  /// Waits for the default stream of each device that is open.
  void (*wait_for_all)();
  /// For backends with memory of their own. A limit also holds for devices that are opened later.
  void (*limit_pools)(std::size_t bytes) = nullptr;
  void (*release_pools)() = nullptr;
  /// How many bytes the replicas of a grid kernel may take, given whether it `cooperates`.
  std::int64_t (*replica_bytes)(bool cooperates) = [](bool) { return std::int64_t{0}; };
  bool finds_races = false;

  /// What `describe` gives, with the seed from `ONEPASS_SCHEDULE_SEED`.
  [[nodiscard]] CostModel model() const;
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;
extern const Backend interpreter_backend;

/// By `TargetKind`.
inline constexpr std::array backends{&cpu_backend, &cuda_backend, &interpreter_backend};

const Backend& backend_for(Target target);

inline Device& device_for(Target target) { return backend_for(target).open(target.device()); }

/// The target on which a computation runs if its operands are on these two.
Target preferred(Target first, Target second);

/// Unless it is null, what `default_target` gives on this thread.
inline constinit thread_local const Target* local_default_target = nullptr;

std::string to_string(Target target);

inline constexpr std::size_t programs_kept = 1024;

}  // namespace onepass::detail::inline runtime
