#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <onepass/kernel.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/launch_shape.hpp"
#include "frontend/trace/print_log.hpp"
#include "frontend/trace/specialise.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/core/arithmetic.hpp"
#include "runtime/device/capturing.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/views.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline frontend {
namespace {

void check_argument(const KernelParameter& parameter, const KernelArgument& argument,
                    std::size_t number) {
  const ElementType& element = parameter.element;
  if (argument.array == nullptr && !argument.span) {
    if (argument.compound != nullptr || holds_number(element.unit, argument.scalar)) return;
    refuse_number(fmt::format("argument {}", number), argument.scalar, element.unit);
  }
  const DType type = argument.span ? argument.span->type : node_of(*argument.array).type;
  const Shape& shape = argument.span ? argument.span->shape : node_of(*argument.array).shape;
  if (parameter.rank == 0 ? !widens(type, element.unit) : type != element.unit) {
    raise<TypeError>("argument {} is {}, but its parameter is {}; use astype to convert it", number,
                     name_of(type), name_of(element.unit));
  }
  if (std::ssize(shape) != parameter.rank + std::ssize(element.axes) ||
      !std::equal(element.axes.begin(), element.axes.end(), shape.begin() + parameter.rank)) {
    raise<ShapeError>(
        "argument {} has shape {}, but its parameter has rank {}{}", number, to_string(shape),
        parameter.rank,
        element.axes.empty() ? "" : " and elements of shape " + to_string(element.axes));
  }
  if (argument.span && parameter.is_writable && !is_row_major(shape, argument.span->strides))
    check_writable(fmt::format("argument {}", number), *argument.span);
}

/// The target that the arguments prefer. A span of host memory has no preference.
Target target_of(std::span<const KernelArgument> arguments) {
  std::optional<Target> target;
  const auto consider = [&](Target other) { target = preferred(target.value_or(other), other); };
  for (const KernelArgument& argument : arguments) {
    if (argument.array != nullptr) consider((*argument.array)->target);
    if (argument.span && argument.span->target != Target::cpu) consider(argument.span->target);
  }
  return target ? *target : default_target();
}

void set_scalar(std::span<std::uint64_t> slots, Scalar scalar, DType type) {
  slots[0] = convert_bits(scalar.bits, part_of(scalar.type), part_of(type));
  if (is_complex(type))
    slots[1] = convert_bits(scalar.imaginary_bits, part_of(scalar.type), part_of(type));
}

std::uint32_t slots_of(DType type) { return is_complex(type) ? 2 : 1; }

void set_fields(std::span<std::uint64_t> slots, const void* compound, const ElementType& element) {
  std::size_t slot = 0;
  for (const auto& [type, offset] : element.fields) {
    const int size = size_of(part_of(type));
    for (std::int64_t at = offset; at < offset + size_of(type); at += size) {
      slots[slot] = 0;
      std::memcpy(&slots[slot++], static_cast<const char*>(compound) + at, size);
    }
  }
}

/// The programs of a thread's recent launches, by all that their choice depends on. The first word
/// is a kernel's serial number, so the entries of a kernel that is gone are never found.
struct RecentLaunches {
  static constexpr std::size_t most_kept = 1024;
  std::map<Words, const GridProgram*> programs;
};

constinit std::atomic<std::uint64_t> kernels_made = 0;

/// Runs `f`, and starts the message of any of these errors with the kernel's name.
template <class E, class... Others, class F>
void with_name_in_errors(const std::string& name, const F& f) {
  try {
    if constexpr (sizeof...(Others) > 0) {
      with_name_in_errors<Others...>(name, f);
    } else {
      f();
    }
  } catch (const E& error) {
    raise<E>("{}: {}", name, error.what());
  }
}

}  // namespace

class GridFunction::State : public std::enable_shared_from_this<State> {
 public:
  State(std::span<const KernelParameter> parameters, FunctionRef<void(const Traced*)> body,
        std::optional<Target> target, const Options& options)
      : name(options.name.empty() ? "kernel" : options.name),
        target_(target),
        parameters_(parameters.begin(), parameters.end()) {
    const Timed timed(Activity::planning, "trace", name);
    Trace trace(options, notes_, true);
    std::vector<Traced> handles;
    std::uint32_t& slot = notes_.slot_count = grid_slot::first_argument;
    for (const auto& [element, rank, is_writable] : parameters) {
      first_slots_.push_back(slot);
      if (rank > 0) {
        handles.push_back(trace.handle(
            notes_.add_argument(trace.builder, first_slots_.size(), element, rank, is_writable)));
        continue;
      }
      for (const ElementType::Field& field : element.fields) {
        handles.push_back(trace.declare(trace.builder.add(Op::parameter, field.type, {}, slot)));
        slot += slots_of(field.type);
      }
    }
    const Id before = trace.builder.function().size();
    body(handles.data());

    if (!trace.did_something_since(before)) raise<TraceError>("{}: the body does nothing", name);
    const Function traced = trace.builder.finish();
    check_named_elements(traced, notes_);
    notes_.views.clear();
    code_ = std::make_unique<Specialiser>(traced, notes_, options.check_bounds);
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  /// Other threads forget their launches once they have made enough new ones.
  ~State() {
    if (RecentLaunches* recent = per_thread_if_made<RecentLaunches>)
      std::erase_if(recent->programs, [&](const auto& each) { return each.first[0] == serial_; });
  }

  [[nodiscard]] std::string source(Target target) const {
    return backend_for(target).grid_source(code_->specialised(usual_variant(target), target));
  }

  [[nodiscard]] bool has_warps() const { return code_->has_warps(); }

  void warm_up(std::optional<Target> given) {
    const Target target = given ? *given : target_ ? *target_ : default_target();
    program(device_for(target), target, usual_variant(target));
  }

  [[nodiscard]] bool fills_row(std::size_t parameter) const {
    return code_->fills_row(notes_.argument_of(first_slots_[parameter]));
  }

  /// One thread for each element of the first view, with x along its last axis.
  [[nodiscard]] Dimensions extents_of(std::span<const KernelArgument> arguments) const {
    Dimensions threads(1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (parameters_[i].rank == 0) continue;
      const KernelArgument& view = arguments[i];
      const Shape& shape = view.span ? view.span->shape : node_of(*view.array).shape;
      const std::size_t rank = std::min<std::size_t>(shape.size(), parameters_[i].rank);
      for (std::size_t axis = 0; axis < std::min(rank, threads.counts.size()); ++axis)
        threads.counts[axis] = shape[rank - 1 - axis];
      break;
    }
    return threads;
  }

  /// Gives the launch's status if its error is to be thrown now, and null if at a later wait. A dry
  /// run ends once all is compiled.
  std::shared_ptr<LaunchStatus> launch(const Grid& grid, bool has_blocks,
                                       std::span<const KernelArgument> arguments, bool is_dry_run) {
    if (code_->needs_blocks() && !has_blocks) {
      throw LaunchError(
          "block_sum and the like, shared and sync_threads depend on the block's size, which "
          "over() leaves open; use kernel[{blocks, threads}]");
    }
    std::vector<ViewArgument, Recycler<ViewArgument>> views;
    views.reserve(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const KernelArgument& argument = arguments[i];
      check_argument(parameters_[i], argument, i + 1);
      if (parameters_[i].rank > 0) {
        views.push_back({i + 1, first_slots_[i], parameters_[i].is_writable, argument.array,
                         argument.span ? &*argument.span : nullptr});
      }
    }
    const Target target = target_ ? *target_ : target_of(arguments);
    Device& device = device_for(target);
    if (volume(grid.threads) == 0) return nullptr;

    DeviceMemorySpace* const space = device.memory_space();
    const auto entered = space != nullptr && !is_dry_run ? space->enter(target.stream()) : nullptr;
    if (!notes_.prints.empty()) refuse_if_capturing("print_", "take it out of the kernel");

    Words slots = slots_for(grid);
    lay_out_views(views, pending_scalars(arguments), slots, is_dry_run);
    set_scalars(arguments, slots, is_dry_run);
    code_->shared_sizes().compute(slots);
    const GridProgram& compiled = program_for_launch(device, target, grid, slots);
    if (is_dry_run) {
      compiled.prepare(grid);
      return nullptr;
    }

    const std::shared_ptr<Memory> log =
        notes_.prints.empty() ? nullptr : new_print_log(space, target.stream());
    GridLaunch step(views, slots, log, target, device);
    for (const ViewSlots& view : notes_.arguments) view.locate_fields(slots);
    const ElementNamer name_element = [&](std::uint64_t slot, std::int64_t offset) {
      return notes_.name_element(slot, offset, slots);
    };
    std::shared_ptr<LaunchStatus> status;
    if (std::unique_ptr<Outcome> outcome = step.run(compiled, grid, name, name_element)) {
      status = make_recycled<LaunchStatus>(
          std::move(outcome),
          [self = shared_from_this(), slots = std::move(slots)](const Fault& fault, std::int64_t) {
            return self->explain(fault, slots);
          });
      step.report_later(status);
    }
    const bool waited = step.write_back();
    if (log != nullptr) write_print_log(*log, target.stream(), notes_.prints);
    return waited || log != nullptr || space == nullptr ? status : nullptr;
  }

  const std::string name;

 private:
  /// The variant of a made-up launch: rows are dense, and all sizes and integers are the same.
  [[nodiscard]] Variant usual_variant(Target target) const {
    constexpr std::int64_t size = 256;
    Grid grid{{size, 1, 1}, {2, 1, 1}};
    for (const Instruction& each : code_->function().code) {
      if (each.op != Op::index && each.op != Op::thread_index && each.op != Op::block_index)
        continue;
      grid.threads[each.immediate] = size;
      grid.block[each.immediate] = 2;
    }
    if (has_warps()) grid.block[0] = warp_size;
    Words slots = slots_for(grid);
    std::fill(slots.begin() + grid_slot::first_argument, slots.end(), size);
    for (const auto& [slot, value, is_usual] : notes_.likely_values) {
      if (is_usual) slots[slot] = value;
    }
    return code_->variant_for(grid, slots, target);
  }

  [[nodiscard]] Words slots_for(const Grid& grid) const {
    Words slots(notes_.slot_count);
    std::ranges::copy(grid.threads, &slots[grid_slot::threads]);
    std::ranges::copy(grid.block, &slots[grid_slot::block]);
    return slots;
  }

  [[nodiscard]] bool decides_variant(std::size_t argument) const {
    return code_->depends_on(first_slots_[argument]);
  }

  /// The arrays without axes that are yet to be evaluated. Those that decide the variant are
  /// evaluated here, since even a dry run needs their values.
  [[nodiscard]] PendingNodes pending_scalars(std::span<const KernelArgument> arguments) const {
    PendingNodes pending;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (parameters_[i].rank > 0 || arguments[i].array == nullptr) continue;
      Node& node = **arguments[i].array;
      if (decides_variant(i)) evaluate(node);
      if (!node.is_materialised()) pending.push_back(&node);
    }
    return pending;
  }

  void set_scalars(std::span<const KernelArgument> arguments, std::span<std::uint64_t> slots,
                   bool is_dry_run) const {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const KernelArgument& argument = arguments[i];
      if (argument.compound != nullptr) {
        set_fields(slots.subspan(first_slots_[i]), argument.compound, parameters_[i].element);
        continue;
      }
      if (parameters_[i].rank > 0 || (is_dry_run && !decides_variant(i))) continue;
      set_scalar(slots.subspan(first_slots_[i]),
                 argument.array != nullptr ? read_element(**argument.array, 0) : argument.scalar,
                 parameters_[i].element.unit);
    }
  }

  /// If the thread has made such a launch before, this takes no lock and allocates nothing.
  const GridProgram& program_for_launch(Device& device, Target target, const Grid& grid,
                                        std::span<const std::uint64_t> slots) {
    Words key = code_->key_for({serial_, reinterpret_cast<std::uintptr_t>(&device)}, grid, slots);
    auto& recent = per_thread<RecentLaunches>().programs;
    if (const auto found = recent.find(key); found != recent.end()) return *found->second;

    const GridProgram& compiled = *program(device, target, code_->variant_for(grid, slots, target));
    if (recent.size() >= RecentLaunches::most_kept) recent.clear();
    recent.emplace(std::move(key), &compiled);
    return compiled;
  }

  /// The program lives as long as the kernel.
  const GridProgram* program(Device& device, Target target, Variant variant) {
    const std::pair key(&device, std::move(variant));
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = programs_.find(key); found != programs_.end())
        return found->second.get();
    }
    // Threads that get here together share the device's one compilation.
    const Timed timed(Activity::compiling, "compile", name);
    const auto compiled = device.compile(code_->specialised(key.second, target));
    const std::lock_guard lock(mutex_);
    return programs_.emplace(key, compiled).first->second.get();
  }

  [[nodiscard]] std::exception_ptr explain(const Fault& fault,
                                           std::span<const std::uint64_t> slots) const {
    const std::string thread = fmt::format("thread ({})", fmt::join(fault.thread, ", "));
    if (fault.site == Fault::divergent_barrier) {
      return std::make_exception_ptr(
          LaunchError(fmt::format("{}: only some threads of the block of {} reach a barrier; each "
                                  "must reach the same sync_threads(), or call return_(); so too "
                                  "for block_sum and the like",
                                  name, thread)));
    }
    if (fault.site == Fault::divergent_warp) {
      return std::make_exception_ptr(LaunchError(
          fmt::format("{}: only some lanes of the warp of {} reach a shuffle, vote, sum or the "
                      "like; each must reach the same call, or call return_()",
                      name, thread)));
    }
    const Site& site = notes_.sites[fault.site - 1];
    return std::make_exception_ptr(IndexError(fmt::format(
        "{}: index {} is outside the extent {} of {}{}, in {}; guard the access with if_", name,
        fault.index,
        site.extent_slot != 0 ? static_cast<std::int64_t>(slots[site.extent_slot])
                              : site.fixed_extent,
        site.rank > 1 ? fmt::format("axis {} of ", site.axis) : "", site.memory, thread)));
  }

  const std::uint64_t serial_ = ++kernels_made;
  std::optional<Target> target_;
  std::vector<KernelParameter> parameters_;
  /// By parameter.
  std::vector<std::uint32_t> first_slots_;
  KernelNotes notes_;
  std::unique_ptr<Specialiser> code_;

  Mutex mutex_;
  std::map<std::pair<Device*, Variant>, std::shared_ptr<const GridProgram>> programs_;
};

GridFunction::GridFunction(std::span<const KernelParameter> parameters,
                           FunctionRef<void(const Traced*)> body, std::optional<Target> target,
                           const Options& options)
    : state_(std::make_shared<State>(parameters, body, target, options)) {}

void GridFunction::launch(const std::optional<Dimensions>& blocks, const Dimensions& threads,
                          std::span<const KernelArgument> arguments,
                          std::int64_t row_length) const {
  const Timed timed(Activity::other, "launch");
  std::shared_ptr<LaunchStatus> due;
  with_name_in_errors<LaunchError, LimitError, ShapeError, TypeError, ValueError>(
      state_->name, [&] {
        Grid grid = grid_for(blocks, threads, state_->has_warps());
        grid.row_length = row_length;
        due = state_->launch(grid, blocks.has_value(), arguments, false);
      });
  if (due != nullptr) due->deliver(true);
}

void GridFunction::warm_up(std::optional<Target> target) const {
  with_name_in_errors<LimitError>(state_->name, [&] { state_->warm_up(target); });
}

void GridFunction::warm_up(const std::optional<Dimensions>& blocks,
                           const std::optional<Dimensions>& threads,
                           std::span<const KernelArgument> arguments) const {
  const Timed timed(Activity::other, "dry run");
  with_name_in_errors<LaunchError, LimitError, ShapeError, TypeError, ValueError>(
      state_->name, [&] {
        // Without a grid, a kernel that needs blocks gets those that `over` would choose.
        state_->launch(grid_for(blocks, threads ? *threads : state_->extents_of(arguments),
                                state_->has_warps()),
                       blocks || !threads, arguments, true);
      });
}

bool GridFunction::fills_row(std::size_t parameter) const { return state_->fills_row(parameter); }

std::string GridFunction::source(Target target) const { return state_->source(target); }

}  // namespace onepass::detail::inline frontend
