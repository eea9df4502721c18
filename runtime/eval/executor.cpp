#include "runtime/eval/executor.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "runtime/device/capturing.hpp"
#include "runtime/eval/requirements.hpp"
#include "runtime/eval/strips.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/counters.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t most_spares = 64;

using Sites = std::map<std::int64_t, TakeSite>;

std::exception_ptr bad_index(const Sites& sites, const Fault& fault) {
  constexpr std::array callers{"take", "indexing", "assign", "put", "add_at", "take_along_axis"};
  const Shape shape = sites.at(fault.site).shape;
  const payload::Take take = sites.at(fault.site).take;
  if (take.caller >= payload::Caller::first_requirement)
    return std::make_exception_ptr(error_of(take.caller));
  if (take.caller == payload::Caller::vectorized) {
    return std::make_exception_ptr(TakeError(fmt::format(
        "a vectorized function: index {} is outside a constant table or a Vec; guard it with if_",
        fault.index)));
  }
  // Negative indices have had the extent added.
  const std::int64_t index = fault.index < 0 ? fault.index - shape[take.axis] : fault.index;
  std::string message =
      fmt::format("{}: index {} is outside the extent {}",
                  callers.at(static_cast<std::size_t>(take.caller)), index, shape[take.axis]);
  // A write checks its indices against a table of its own.
  if (take.caller <= payload::Caller::subscript)
    message += fmt::format(" of axis {} of an array of shape {}", take.axis, ir::to_string(shape));
  return std::make_exception_ptr(TakeError(message));
}

/// Fills `to` from the memory that `from` points into.
void copy_slot(const Slot& to, const Slot& from, Stream stream) {
  Memory& memory = *to.owner;
  const Timed timed(Activity::copying,
                    memory.space != nullptr ? "copy on the GPU" : "copy on the host", {},
                    static_cast<std::int64_t>(memory.bytes));
  if (memory.space != nullptr)
    return memory.space->copy(memory, *from.owner, from.offset(), stream);
  const auto bytes = static_cast<std::int64_t>(memory.bytes);
  const auto copy_range = [&](std::int64_t begin, std::int64_t end, int) {
    std::memcpy(static_cast<char*>(memory.data) + begin,
                reinterpret_cast<const char*>(from.word) + begin, end - begin);
  };
  parallel_for(bytes, threads_for(static_cast<double>(bytes)), std::cref(copy_range));
}

}  // namespace

void Executor::Tables::clear() {
  slots.clear();
  spares.clear();
  checked.clear();
  used.clear();
}

Executor::Executor(const Program& program, Target target, Device& device)
    : Executor(program.array_count, target, device) {
  program_ = &program;
  passes_inputs_ = program.passes_inputs;
}

Executor::Executor(std::size_t slot_count, Target target, Device& device)
    : device_(device), stream_(target.stream()), space_(device.memory_space()) {
  tables_->slots.resize(slot_count);
}

void Executor::set_input(Id array, const Node& node, bool is_expiring) {
  Slot& slot = tables_->slots[array];
  if (node.op == Op::parameter) return slot.hold(node.scalar);
  Buffer& buffer = *node.buffer;
  slot.memory = &buffer.home();
  if (space_ != nullptr || slot.memory->space != nullptr || is_expiring || passes_inputs_) {
    slot.owner = buffer.in(space_, stream_);
    slot.memory = slot.owner.get();
    // A captured graph reads its inputs again in each run.
    slot.is_donated = is_expiring && slot.memory->capture == current_capture();
    if (space_ != nullptr) late_errors_.add(buffer.late_errors);
  }
  slot.word = reinterpret_cast<std::uintptr_t>(slot.memory->data) + node.byte_offset;
}

void Executor::run(bool in_place) {
  writes_what_it_reads_ = in_place;
  try {
    run(*program_, 0);
    flush();
  } catch (...) {
    if (!tables_->queue.empty()) tables_->queue.run();
    throw;
  }
}

void Executor::run(const Program& program, std::size_t frame) {
  for (std::size_t number = 0; number < program.launches.size();) {
    const Launch& step = program.launches[number];
    if (step.strips.launches > 0) {
      run_strips(program, number, frame);
      number += step.strips.launches;
      continue;
    }
    step.invocation ? invoke(*step.invocation, program.steps[number].body, frame)
                    : launch(program, number, frame);
    finish(step, frame);
    ++number;
  }
}

template <class F>
std::unique_ptr<Outcome> Executor::submit(std::string_view name, std::int64_t bytes,
                                          const F& start) {
  const Timed timed(Activity::running, "run", name, bytes);
  std::unique_ptr<Outcome> outcome = start();
  tables_->used.clear();
  counters.launches.fetch_add(1, std::memory_order_relaxed);
  return outcome;
}

std::unique_ptr<Outcome> Executor::run(const GridProgram& kernel, const Grid& grid,
                                       std::span<const std::uint64_t> arguments,
                                       std::string_view name, std::int64_t bytes,
                                       const ElementNamer& name_element) {
  for (const Slot& slot : tables_->slots) {
    if (space_ != nullptr && slot.memory != nullptr && slot.memory->bytes > 0)
      tables_->used.push_back(slot.owner);
  }
  return submit(name, bytes, [&] {
    return kernel.run(grid, {arguments, tables_->used, stream_, &name_element});
  });
}

void Executor::launch(const Program& program, std::size_t number, std::size_t frame) {
  const Launch& launch = program.launches[number];
  const bool in_place = place_results(launch, frame, 1) || writes_what_it_reads_;
  bind(launch, frame);
  if (commands_ != nullptr) return gather(program, number, frame, in_place);
  if (try_queueing(program, number, frame, in_place)) {
    counters.launches.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  std::unique_ptr<Outcome> outcome =
      submit(launch.label, is_profiling() ? bytes_moved(launch, frame) : 0, [&] {
        return program.steps[number].kernel->run(
            launch, {tables_->arguments, tables_->used, stream_}, in_place);
      });
  if (outcome != nullptr) check(std::move(outcome), std::array{&program});
}

void Executor::gather(const Program& program, std::size_t number, std::size_t frame,
                      bool in_place) {
  Tables& tables = *tables_;
  const Launch& launch = program.launches[number];
  const auto tag =
      std::ranges::find(tables.checked, &program, &std::shared_ptr<const Program>::get) -
      tables.checked.begin();
  ++launches_gathered_;
  submit(launch.label, times_commands_ ? bytes_moved(launch, frame) : 0, [&] {
    commands_->launch(*program.steps[number].kernel, launch,
                      {tables.arguments, tables.used, stream_}, in_place, tag);
    if (times_commands_) flush();
    return nullptr;
  });
}

// This waits even for a GPU, since results that were published could not become pending again.
void Executor::check(std::unique_ptr<Outcome> outcome, std::span<const Program* const> programs) {
  if (outcome->may_recur()) {
    std::vector<Sites> sites;
    for (const Program* program : programs) sites.push_back(program->sites);
    return LateErrors::of_this_thread().add(std::make_shared<LaunchStatus>(
        std::move(outcome), [sites = std::move(sites)](const Fault& fault, std::int64_t tag) {
          return bad_index(sites.at(tag), fault);
        }));
  }
  const Fault fault = outcome->wait();
  if (fault.site == Fault::none) return;
  // An earlier kernel that failed may have produced the bad index, so its error goes first.
  late_errors_.throw_known();
  std::rethrow_exception(bad_index(programs[outcome->tag()]->sites, fault));
}

/// If this gives false, the queue is empty.
bool Executor::try_queueing(const Program& program, std::size_t number, std::size_t frame,
                            bool in_place) {
  Tables& tables = *tables_;
  const Launch& launch = program.launches[number];
  // The caller's results must not count as complete while a check may still fail.
  const bool can_wait = launch.lines > 0 && (frame > 0 || program.sites.empty());
  const bool has_successor = frame > 0 || number + 1 < program.launches.size();
  if (!has_successor && tables.queue.empty()) return false;
  const auto try_adding = [&] {
    tables.spares.reserve(most_spares);
    tables.touched.clear();
    for (const LineAccess& access : launch.line_accesses)
      tables.touched.push_back(tables.slots[frame + access.array].memory);
    return tables.queue.try_add(program, number, tables.arguments, tables.touched, in_place,
                                is_profiling() ? bytes_moved(launch, frame) : 0);
  };
  if (can_wait && !tables.queue.empty() && try_adding()) return true;
  flush();
  return can_wait && has_successor && LaunchQueue::is_worth_queueing(launch) && try_adding();
}

void Executor::flush(std::int64_t times) {
  Tables& tables = *tables_;
  if (commands_ != nullptr) {
    std::unique_ptr<Outcome> outcome = commands_->run(times);
    tables.spares.clear();
    if (outcome == nullptr) return;
    std::vector<const Program*> programs;
    programs.reserve(tables.checked.size());
    for (const auto& program : tables.checked) programs.push_back(program.get());
    return check(std::move(outcome), programs);
  }
  if (tables.queue.empty()) return;
  const LaunchQueue::Failure failure = tables.queue.run();
  tables.spares.clear();
  if (failure.program != nullptr)
    std::rethrow_exception(bad_index(failure.program->sites, failure.fault));
}

/// The launches cannot fail.
void Executor::run_strips(const Program& program, std::size_t first, std::size_t frame) {
  flush();
  const Strips strips = program.launches[first].strips;
  const auto launches = std::span(program.launches).subspan(first, strips.launches);
  const int workers = strip_workers(strips);
  StripArguments arguments;
  for (const Launch& launch : launches) {
    place_results(launch, frame, workers);
    bind(launch, frame);
    arguments.insert(arguments.end(), tables_->arguments.begin(), tables_->arguments.end());
  }
  {
    const Timed timed(Activity::running, "run", launches.back().label);
    run_in_strips(launches, std::span(program.steps).subspan(first), arguments, workers);
  }
  counters.launches.fetch_add(std::ssize(launches), std::memory_order_relaxed);
  for (const Launch& launch : launches) finish(launch, frame);
}

void Executor::invoke(const Invocation& invocation, const std::shared_ptr<const Program>& program,
                      std::size_t frame) {
  std::vector<Slot>& slots = tables_->slots;
  const Subgraph& subgraph = *invocation.subgraph;
  const Program& body = *program;
  const bool starts_list = space_ != nullptr && commands_ == nullptr;
  if (starts_list) {
    commands_ = device_.new_command_list(stream_);
    times_commands_ = is_profiling() && !is_capturing();
  }
  if (space_ != nullptr && !body.sites.empty() &&
      std::ranges::count(tables_->checked, program) == 0)
    tables_->checked.push_back(program);
  // An error must come before the caller's results count as complete.
  const bool runs_apart = space_ != nullptr ? starts_list : body.may_fail;
  if (runs_apart) flush();
  const std::size_t inner = slots.size();
  slots.resize(inner + body.array_count + subgraph.results.size());
  const bool is_atomic = subgraph.kind == Subgraph::Kind::call && !body.may_fail &&
                         body.launches.size() == 1 && !body.launches[0].invocation;
  for (std::size_t i = 0; i < invocation.operands.size(); ++i) {
    const auto [array, is_donated, is_needed_on_failure] = invocation.operands[i];
    Slot& operand = slots[frame + array];
    const bool is_moved = is_donated && (is_atomic || !is_needed_on_failure);
    slots[inner + subgraph.arguments[i]] = is_moved ? std::exchange(operand, {}) : operand;
  }

  for (const auto& [id, number] : subgraph.numbers) slots[inner + id].hold(number);

  const bool is_loop = subgraph.kind != Subgraph::Kind::call;
  is_loop ? loop(subgraph, body, inner) : run(body, inner);
  if (runs_apart) flush();
  if (starts_list) commands_ = nullptr;
  for (std::size_t i = 0; i < invocation.results.size(); ++i) {
    if (invocation.results[i] != no_id)
      slots[frame + invocation.results[i]] =
          slots[inner + (is_loop ? subgraph.arguments : subgraph.results)[i]];
  }
  for (std::size_t slot = inner; slot < slots.size(); ++slot) {
    if (slots[slot].owner != nullptr) drop(slots[slot]);
  }
  slots.resize(inner);
}

std::int64_t Executor::read_integer(const Slot& slot, DType type) {
  if (slot.memory == nullptr) return static_cast<std::int64_t>(slot.word);
  refuse_if_capturing("a loop whose end depends on arrays", "it needs a driver for CUDA 12.4");
  flush();
  std::int64_t value = 0;
  Buffer(slot.owner, Buffer::Ownership::borrowed)
      .read(&value, slot.offset(), size_of(type), stream_);
  return value;
}

bool Executor::place_results(const Launch& launch, std::size_t frame, int workers) {
  std::vector<Slot>& slots = tables_->slots;
  bool reuses = false;
  for (const Result& result : launch.results) {
    Slot& slot = slots[frame + result.array];
    // A `store` has its memory already.
    if (slot.memory != nullptr) continue;
    if (result.reuses != no_id && slots[frame + result.reuses].is_unshared()) {
      slot = slots[frame + result.reuses];
      slot.is_complete = false;
      has_overwritten_ |= slot.is_donated;
      reuses = true;
      continue;
    }
    const std::int64_t bytes = result.bytes * (result.is_for_each_worker ? workers : 1);
    slot = result.starts_as != no_id ? copy_of(slots[frame + result.starts_as], bytes)
                                     : allocate_slot(bytes);
    if (result.starts_as_zeros && bytes > 0)
      commands_ != nullptr ? commands_->clear(*slot.owner) : space_->clear(*slot.owner, stream_);
  }
  return reuses;
}

void Executor::make_private(Id array, std::int64_t bytes) {
  Slot& slot = tables_->slots[array];
  if (!slot.is_unshared()) slot = copy_of(slot, bytes);
}

Slot Executor::copy_of(const Slot& from, std::int64_t bytes) {
  if (commands_ == nullptr) flush();
  Slot copy = allocate_slot(bytes);
  if (bytes == 0) return copy;
  commands_ != nullptr ? commands_->copy(*copy.owner, *from.owner, from.offset())
                       : copy_slot(copy, from, stream_);
  return copy;
}

Slot Executor::allocate_slot(std::int64_t bytes) {
  std::vector<Slot>& spares = tables_->spares;
  std::size_t spare_bytes = 0;
  for (Slot& spare : spares) {
    if (std::cmp_equal(spare.memory->bytes, bytes)) {
      std::swap(spare, spares.back());
      Slot slot = std::move(spares.back());
      spares.pop_back();
      slot.word -= slot.offset();
      slot.is_complete = false;
      has_overwritten_ |= slot.is_donated;
      return slot;
    }
    spare_bytes += spare.memory->bytes;
  }
  // Spares of other sizes must not pile up.
  constexpr std::size_t most_spare_bytes = std::size_t{16} << 20;
  if (spare_bytes > most_spare_bytes && open_loops_ == 0) flush();
  std::shared_ptr<Memory> memory = allocate(space_, bytes, stream_);
  return {.word = reinterpret_cast<std::uintptr_t>(memory->data),
          .memory = memory.get(),
          .owner = std::move(memory)};
}

void Executor::bind(const Launch& launch, std::size_t frame) {
  Tables& tables = *tables_;
  tables.arguments.clear();
  std::ranges::copy(launch.arguments, tables.arguments.extend(launch.arguments.size()));
  std::uint64_t* const arguments = tables.arguments.data();
  const Slot* const slots = &tables.slots[frame];
  for (const Binding& binding : launch.bindings) {
    const Slot& slot = slots[binding.array];
    arguments[binding.slot] = slot.word + binding.byte_offset;
    if (slot.imaginary) arguments[binding.slot + 1] = *slot.imaginary;
  }
  if (space_ == nullptr) return;
  for (const Id input : launch.inputs) tables.used.push_back(tables.slots[frame + input].owner);
  for (const Result& result : launch.results)
    tables.used.push_back(tables.slots[frame + result.array].owner);
}

/// Allocates nothing, since the launch may have overwritten its inputs.
void Executor::finish(const Launch& launch, std::size_t frame) {
  std::vector<Slot>& slots = tables_->slots;
  for (const Result& result : launch.results) {
    Slot& slot = slots[frame + result.array];
    slot.is_complete = true;
    if (result.reuses != no_id && slots[frame + result.reuses].memory == slot.memory)
      slots[frame + result.reuses] = {};
  }
  for (const Id array : launch.expired) drop(slots[frame + array]);
}

void Executor::drop(Slot& slot) {
  Tables& tables = *tables_;
  if ((commands_ != nullptr || !tables.queue.empty()) && slot.is_unshared()) {
    if (commands_ != nullptr || tables.spares.size() < most_spares) {
      tables.spares.push_back(std::move(slot));
    } else {
      flush();
    }
  }
  slot = {};
}

/// The launch's traffic, for profiles. The planner counts each view of one memory, as in a stencil,
/// so its figure is capped by the memories' sizes.
[[gnu::cold]] std::int64_t Executor::bytes_moved(const Launch& launch, std::size_t frame) const {
  std::set<const Memory*> seen;
  std::int64_t most = 0;
  for (const Id input : launch.inputs) {
    const Memory* memory = tables_->slots[frame + input].memory;
    if (seen.insert(memory).second) most += static_cast<std::int64_t>(memory->bytes);
  }
  for (const Result& result : launch.results) most += result.bytes_written;
  return std::min(launch.bytes, most);
}

}  // namespace onepass::detail::inline runtime
