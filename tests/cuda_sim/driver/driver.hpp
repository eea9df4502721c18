// The driver's state, and the frame that every exported call runs in.
#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control.hpp"
#include "fault.hpp"
#include "machine/kernel.hpp"
#include "machine/memory.hpp"

#define CUDA_SIM_EXPORT extern "C" [[gnu::visibility("default")]]

namespace onepass::cuda_sim {

// Stands for any of the API's opaque pointers. None is ever reused.
using Handle = std::uint64_t;

// Those of an H100, but with so few multiprocessors that grid-stride loops really loop.
namespace limits {
inline constexpr int multiprocessors = 4;
inline constexpr int block_threads = 1024;
inline constexpr std::array<int, 3> block_size{1024, 1024, 64};
inline constexpr std::array<int, 3> grid_size{0x7FFF'FFFF, 65'535, 65'535};
inline constexpr int multiprocessor_threads = 2048;
inline constexpr int multiprocessor_blocks = 32;
inline constexpr int default_shared = 48 << 10;
inline constexpr int opt_in_shared = 227 << 10;
inline constexpr int multiprocessor_shared = 228 << 10;
inline constexpr int reserved_shared = 1 << 10;
inline constexpr int parameter_bytes = 32'764;
}  // namespace limits

// A device together with its primary context.
struct Device {
  int ordinal = 0;
  int major = 0;
  int minor = 0;
  std::uint64_t memory_size = std::uint64_t{8} << 30;
  bool supports_pools = true;
  std::uint64_t unpooled_bytes = 0;
  int retains = 0;
  Handle null_stream = 0;
  std::optional<Fault> sticky{};
};

struct Work {
  // A ruined context runs nothing, but must still keep its books.
  enum class Kind { operation, bookkeeping };
  std::uint64_t number;
  Clock after;
  Kind kind;
  std::function<void()> run;
};

inline constexpr Handle legacy_stream = 1;

struct Stream {
  int device = 0;
  bool blocking = true;
  bool destroyed = false;
  std::deque<Work> queue{};
  Clock clock{};  // What the next work will come after.
  bool has_kernels = false;
  // While it is captured: the graph, and the nodes that the next one comes after.
  Handle graph = 0;
  std::vector<Handle> last_nodes{};
  bool is_invalidated = false;
};

struct GraphNode {
  std::vector<Handle> dependencies;
  // Either work, or a loop over a graph for as long as a condition is set.
  std::function<void()> run{};
  Handle function = 0;  // Of a kernel.
  Handle body = 0;
  Handle condition = 0;
};

struct Graph {
  int device = 0;
  std::map<Handle, GraphNode> nodes{};
  std::vector<Handle> conditions{};
  std::vector<std::shared_ptr<void>> user_objects{};
};

// A graph with its nodes in the order in which they run. Queued launches share it.
struct Executable {
  struct Step {
    Handle handle;
    GraphNode node;
    std::vector<Step> body{};
  };

  int device = 0;
  std::shared_ptr<const std::vector<Step>> steps;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct Event {
  using Time = std::chrono::steady_clock::time_point;
  int device = 0;
  bool timed = true;
  bool queried = false;
  Clock clock{};
  std::shared_ptr<std::optional<Time>> reached{};  // Null until it is first recorded.
};

struct Pool {
  int device = 0;
  std::uint64_t used = 0;
  // By stream: what only that stream can allocate again, until the free has run.
  std::map<Handle, std::uint64_t> being_freed{};
  std::uint64_t reserved = 0;
  std::uint64_t release_threshold = 0;
};

struct Function {
  int device = 0;
  std::shared_ptr<const Kernel> kernel;  // Queued launches share it.
  int max_dynamic_shared = 0;
  LoadedModule module{};
  bool was_launched = false;  // Since the counters were reset.
};

struct Module {
  int device = 0;
  std::map<std::string, Handle, std::less<>> functions{};
  std::vector<Allocation*> variables{};
};

struct PlannedFailure {
  Status status;
  int calls_to_go;
  Repeat repeat;
};

struct Driver {
  // driver.cpp
  static Driver& instance();
  Device& device(int ordinal);
  Device& current_device();
  // Faults unless the object's context is the current one.
  void require_current(int ordinal);
  void report(const Fault& fault);

  // control.cpp
  void configure_from_environment();

  // streams.cpp
  Handle resolve_stream(Handle stream);
  void enqueue(Handle stream, Work::Kind kind, std::function<void()> run);
  void run_until(const Clock& clock);
  // Runs what the clock orders, as a wait by the host, and faults if that ruins the context.
  void wait(const Clock& clock);
  Clock device_clock(int ordinal) const;

  // capture.cpp
  // Faults, and so ends all captures, if the call conflicts with one.
  void check_captures(std::string_view call);
  [[noreturn]] void invalidate(Stream& stream, Status status, std::string_view why);

  // graphs.cpp
  Handle add_node(Handle handle, GraphNode node);

  // modules.cpp: checks a launch, and gives what runs it any number of times.
  std::function<void()> prepare_launch(Handle handle, const std::array<unsigned, 3>& grid,
                                       const std::array<unsigned, 3>& block,
                                       unsigned dynamic_shared, void** arguments, void** extra);

  // allocation.cpp
  std::uint64_t free_bytes(const Device& device) const;
  void trim_pools_to_thresholds();
  void free_all(int ordinal);

  template <class Object>
  Object& find(std::map<Handle, Object>& objects, Handle handle, std::string_view what) {
    const auto found = objects.find(handle);
    if (found == objects.end())
      fail(Status::invalid_handle, "the {} is destroyed or never was", what);
    return found->second;
  }

  template <class Object>
  Object& find_current(std::map<Handle, Object>& objects, Handle handle, std::string_view what) {
    Object& object = find(objects, handle, what);
    require_current(object.device);
    return object;
  }

  template <class Object>
  Handle add(std::map<Handle, Object>& objects, Object object) {
    objects.emplace(next_handle, std::move(object));
    return next_handle++;
  }

  std::mutex mutex;
  bool initialized = false;
  bool is_stub = false;
  bool quiet = false;
  int version = 13'090;
  std::uint64_t loop_limit = std::uint64_t{1} << 28;
  std::uint64_t unbounded_block_threads = limits::block_threads;
  std::vector<Device> devices{{0, 9, 9}, {1, 13, 0}};

  Memory memory;
  std::map<Handle, Stream> streams;
  /// The next stream gets the handle of the last that was destroyed, which then stands for its own.
  Handle destroyed_stream = 0;
  std::map<Handle, Handle> reused_streams;
  std::map<Handle, Event> events;
  std::map<Handle, Pool> pools;
  std::map<Handle, Module> modules;
  std::map<Handle, Function> functions;
  std::map<Handle, Graph> graphs;
  std::map<Handle, Executable> executables;
  std::map<Handle, std::shared_ptr<void>> user_objects;  // Until a graph takes them over.
  std::map<Handle, bool> conditions;
  Handle next_handle = 0x1000;
  std::uint64_t next_work = 1;
  std::uint64_t last_launch = 0;

  Counters counters;
  std::map<std::string, std::uint64_t, std::less<>> calls;
  std::map<std::string, PlannedFailure, std::less<>> planned_failures;
  std::map<std::string, std::function<void()>, std::less<>> planned_actions;
  std::string last_fault;
  LoadedModule last_module;
  std::string printed;
};

// The devices whose contexts this thread has pushed.
std::vector<int>& context_stack();

enum class Needs { nothing, initialization, context };

// Locks the driver, counts the call, checks what it needs, and turns a Fault into its code.
Status serve(std::string_view name, Needs needs, const std::function<void(Driver&)>& body);

inline void require(bool condition, std::string_view complaint) {
  if (!condition) fail(Status::invalid_value, "{}", complaint);
}

template <class T>
T& output(T* pointer) {
  if (pointer == nullptr) fail(Status::invalid_value, "the pointer for a result is null");
  return *pointer;
}

}  // namespace onepass::cuda_sim
