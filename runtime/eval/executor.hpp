// Runs programs. Each array of a program has a *slot*, which holds its memory for as long as a
// launch needs it. A subgraph gets slots of its own, and a loop moves its results back to its
// arguments. The launch of a grid kernel is a single step, with a slot for each view.
//
// Launches may wait before they run: on the CPU in a queue that tiles them in time, and on a GPU,
// inside a subgraph, in a command list.
#pragma once

#include <optional>
#include <vector>

#include "runtime/device/buffer.hpp"
#include "runtime/device/command_list.hpp"
#include "runtime/eval/node.hpp"
#include "runtime/eval/time_tiles.hpp"

namespace onepass::detail::inline runtime {

/// A bad index in a `take`. The work stays pending, and fails again if it is evaluated again.
struct TakeError : IndexError {
  using IndexError::IndexError;
};

struct Slot {
  /// An address or a scalar's bits, and those of a complex scalar's imaginary part.
  std::uint64_t word = 0;
  std::optional<std::uint64_t> imaginary{};
  /// Null for a scalar.
  const Memory* memory = nullptr;
  /// May be null for an input on the host, which its node keeps alive.
  std::shared_ptr<Memory> owner{};
  /// Whether the memory is that of an expiring input, whose buffer owns it too.
  bool is_donated = false;
  /// Whether the launch that fills it has run, or waits in the queue.
  bool is_complete = false;

  void hold(const Scalar& number) {
    word = number.bits;
    if (is_complex(number.type)) imaginary = number.imaginary_bits;
  }
  [[nodiscard]] std::size_t offset() const {
    return word - reinterpret_cast<std::uintptr_t>(memory->data);
  }
  [[nodiscard]] bool is_unshared() const {
    return owner != nullptr && owner.use_count() <= (is_donated ? 2 : 1);
  }
};

class Executor {
 public:
  Executor(const Program& program, Target target, Device& device);
  /// For a grid kernel.
  Executor(std::size_t slot_count, Target target, Device& device);

  /// Fills the slot of a leaf, or of a `store`.
  void set_input(Id array, const Node& node, bool is_expiring);
  /// `in_place` says that the user's memory is both read and written. If this throws, each slot
  /// that is complete still holds its array.
  void run(bool in_place);

  /// Leaves the slot with `bytes` from its address on that nothing else sees: its own memory if
  /// that is unshared, and else a copy.
  void make_private(Id array, std::int64_t bytes);
  /// Runs a grid kernel whose arguments point into the slots. `bytes` is its traffic, for profiles.
  std::unique_ptr<Outcome> run(const GridProgram& kernel, const Grid& grid,
                               std::span<const std::uint64_t> arguments, std::string_view name,
                               std::int64_t bytes, const ElementNamer& name_element);

  [[nodiscard]] Slot& slot(Id array) { return tables_->slots[array]; }
  /// Those of the inputs, which the results inherit.
  [[nodiscard]] const LateErrors& late_errors() const { return late_errors_; }
  /// Whether a launch has written to an input's memory.
  [[nodiscard]] bool has_overwritten() const { return has_overwritten_; }

 private:
  struct Tables {
    void clear();
    [[nodiscard]] std::size_t capacity() const { return slots.capacity() / 4; }

    /// Those of a subgraph follow its caller's.
    std::vector<Slot> slots;
    /// Dead arrays that waiting launches still use. Later results take them over.
    std::vector<Slot> spares;
    LaunchQueue queue;
    /// The subgraphs that check indices, by the tags of their commands.
    std::vector<std::shared_ptr<const Program>> checked;
    // For one launch.
    FlatList<std::uint64_t> arguments;
    std::vector<std::shared_ptr<Memory>> used;
    std::vector<const Memory*> touched;
  };

  // `frame` is the position of the program's first slot.
  void run(const Program& program, std::size_t frame);
  void launch(const Program& program, std::size_t number, std::size_t frame);
  /// Calls `start`, which runs or queues one kernel, in its zone, and counts the launch.
  template <class F>
  std::unique_ptr<Outcome> submit(std::string_view name, std::int64_t bytes, const F& start);
  void run_strips(const Program& program, std::size_t first, std::size_t frame);
  void gather(const Program& program, std::size_t number, std::size_t frame, bool in_place);
  /// Waits, and throws if an index was bad. The outcome's tag is a position in `programs`.
  void check(std::unique_ptr<Outcome> outcome, std::span<const Program* const> programs);
  void invoke(const Invocation& invocation, const std::shared_ptr<const Program>& program,
              std::size_t frame);

  /// In loops.cpp.
  class Loop;
  void loop(const Subgraph& subgraph, const Program& body, std::size_t frame);

  /// Gives each result memory. True if one has an input's.
  bool place_results(const Launch& launch, std::size_t frame, int workers);
  Slot allocate_slot(std::int64_t bytes);
  Slot copy_of(const Slot& from, std::int64_t bytes);
  void bind(const Launch& launch, std::size_t frame);
  bool try_queueing(const Program& program, std::size_t number, std::size_t frame, bool in_place);
  void finish(const Launch& launch, std::size_t frame);
  void drop(Slot& slot);
  /// Runs the launches that wait. A command list runs so many times.
  void flush(std::int64_t times = 1);
  std::int64_t read_integer(const Slot& slot, DType type);
  [[nodiscard]] std::int64_t bytes_moved(const Launch& launch, std::size_t frame) const;

  /// Null for a grid kernel.
  const Program* program_ = nullptr;
  bool passes_inputs_ = false;
  Device& device_;
  const Stream stream_;
  DeviceMemorySpace* const space_;
  Reused<Tables> tables_;
  LateErrors late_errors_;
  /// Set inside a subgraph on a GPU.
  std::unique_ptr<CommandList> commands_;
  /// Whether each command runs at once, so that a profile can time it.
  bool times_commands_ = false;
  /// How many loops are being added to the list. It cannot run until they are complete.
  int open_loops_ = 0;
  std::int64_t launches_gathered_ = 0;
  bool writes_what_it_reads_ = false;
  bool has_overwritten_ = false;
};

}  // namespace onepass::detail::inline runtime
