// CUDA graphs of gathered launches. A list that comes again finds its graph by its kernels, and
// only the launches whose arguments have changed cost a call to the driver.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "runtime/cuda/routines.hpp"

namespace onepass::detail::inline runtime::cuda {

struct Command {
  /// The kernels that begin and end a loop test its condition.
  enum class Kind : std::uint8_t { launch, begin_loop, end_loop };

  KernelCall call;
  Kind kind = Kind::launch;
};

class Graphs {
 public:
  explicit Graphs(Routines& routines) : routines_(routines), context_(routines.space.context) {}

  /// Whether the driver has conditional nodes. The first call compiles a kernel, and tries one.
  [[nodiscard]] bool has_loops();

  /// Queues the commands so many times, after the last uses of the memories. `report` may be null.
  /// Needs a `StreamScope`.
  void run(std::span<const Command> commands, std::int64_t times, std::span<Memory* const> memories,
           Stream stream, FaultReport* report);

 private:
  class Executable;
  /// The graphs for one sequence of kernels on one stream. A state that takes turns between a few
  /// buffers has one for each turn.
  struct Variants {
    mutable std::mutex mutex;
    mutable bool was_seen = false;
    /// The latest comes first.
    mutable std::vector<std::shared_ptr<Executable>> executables;
  };

  /// Adds a node for each command, one after another, up to the end of the loop that they are in.
  /// Gives the last, and leaves the rest in `commands`.
  Handle append(Handle graph, std::span<const Handle> after, std::span<const Command>& commands,
                std::vector<Handle>& nodes);
  void append_to_capture(std::span<const Command> commands, Stream stream);
  Executable& choose(const Variants& variants, std::span<const Command> commands);

  Routines& routines_;
  Context& context_;
  std::mutex mutex_;
  std::atomic<bool> has_tried_loops_ = false;
  std::optional<ConditionalApi> conditionals_;
  Cache<Variants> variants_{256};
};

}  // namespace onepass::detail::inline runtime::cuda
