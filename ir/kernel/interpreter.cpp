#include "ir/kernel/interpreter.hpp"

#include <cstring>
#include <map>
#include <memory>

#include "ir/kernel/atomics.hpp"
#include "ir/kernel/happens_before.hpp"

namespace onepass::detail::inline ir {
namespace {

struct Thread {
  Triple index{};
  Triple index_in_block{};
  /// Its number in the block.
  std::int64_t position = 0;
  /// The next instruction. A thread that has run off the end stays there.
  Id next = 0;
  bool has_returned = false;
  std::vector<Bits> values;
  std::map<Id, WatchedMemory> locals;
};

Bits read_bits(const void* address, DType type) {
  Bits bits = 0;
  std::memcpy(&bits, address, size_of(type));
  return type == DType::bool_ ? bits != 0 : bits;
}

}  // namespace

class Interpreter::Execution {
 public:
  Execution(const Interpreter& interpreter, const Grid& grid,
            std::span<const std::uint64_t> arguments, const ElementNamer* name_element)
      : function_(interpreter.function_),
        regions_(interpreter.regions_),
        evaluators_(interpreter.evaluators_),
        tables_(interpreter.tables_),
        grid_(grid),
        arguments_(arguments),
        has_warps_(std::ranges::any_of(function_.code, is_collective, &Instruction::op)),
        // Without barriers or warps, no two threads are under way at once.
        threads_(has_warps_ || function_.contains(Op::barrier) ? volume(grid.block) : 1) {
    for (Thread& thread : threads_) thread.values.resize(function_.size());
    if (name_element != nullptr) watched_arguments_.emplace(*name_element);
    if (function_.contains(Op::fence) || function_.contains(Op::warp_barrier))
      order_ = std::make_unique<HappensBefore>();
  }

  Fault run() {
    const Triple blocks = grid_.blocks();
    for (std::int64_t block = 0; block < volume(blocks) && !failed(); ++block) {
      block_ = unflatten(block, blocks);
      run_block();
    }
    return fault_;
  }

 private:
  [[nodiscard]] bool failed() const { return fault_.site != Fault::none; }

  void run_block() {
    shared_.clear();
    time_.block_start = ++time_.epoch;
    if (order_) order_->begin_block(volume(grid_.block));
    for (std::int64_t position = 0; position < volume(grid_.block) && !failed(); ++position) {
      Thread& thread = threads_[position % std::ssize(threads_)];
      if (start(thread, position)) resume(thread);
    }
    run_warps();
    while (!failed() && all_wait_at_one_barrier()) {
      ++time_.epoch;
      if (order_) order_->pass_barrier();
      resume_all(threads_);
      run_warps();
    }
  }

  void resume_all(std::span<Thread> group) {
    for (Thread& thread : group) {
      if (!thread.has_returned && !failed()) resume(thread);
    }
  }

  /// Takes each warp through its collective ops, until its lanes are at a barrier or done.
  void run_warps() {
    const auto waits_for_warp = [&](const Thread& lane) {
      return !lane.has_returned && lane.next != no_id && is_collective(function_[lane.next - 1].op);
    };
    for (std::span rest(threads_); has_warps_ && !rest.empty();) {
      const std::span lanes = rest.first(std::min<std::size_t>(rest.size(), warp_size));
      rest = rest.subspan(lanes.size());
      while (!failed() && std::ranges::any_of(lanes, waits_for_warp)) {
        if (const Thread* first = first_if_together(lanes, Fault::divergent_warp)) {
          run_collective(lanes, first->next - 1);
          resume_all(lanes);
        }
      }
    }
  }

  void run_collective(std::span<Thread> lanes, Id id) {
    const Op op = function_[id].op;
    const auto [value, source, members, d, e] = function_[id].operands;
    if (op == Op::warp_barrier) {
      order_->switch_to(lanes[0].position);
      return order_->pass_warp_barrier();
    }
    Bits ayes = 0;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      if (!lanes[lane].has_returned && lanes[lane].values[value] != 0) ayes |= Bits{1} << lane;
    }
    for (Thread& lane : lanes) {
      if (lane.has_returned) continue;
      if (op == Op::ballot) {
        lane.values[id] = ayes;
        continue;
      }
      const Bits from = lane.values[source];
      const bool exists = from < lanes.size() && !lanes[from].has_returned;
      if (!exists && members == no_id) internal_error("a shuffle reads a lane that is gone");
      lane.values[id] = (exists ? lanes[from] : lane).values[value];
    }
  }

  bool start(Thread& thread, std::int64_t position) const {
    const Triple index_in_block = unflatten(position, grid_.block);
    thread.index_in_block = index_in_block;
    thread.position = position;
    thread.next = 0;
    thread.has_returned = false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      thread.index[axis] = block_[axis] * grid_.block[axis] + index_in_block[axis];
      thread.has_returned |= thread.index[axis] >= grid_.threads[axis];
    }
    return !thread.has_returned;
  }

  /// The first thread that has not returned, if there is one. Those must all be at one place, or
  /// else it is the fault at `site`.
  const Thread* first_if_together(std::span<const Thread> group, std::int64_t site) {
    const Thread* first = nullptr;
    for (const Thread& thread : group) {
      if (thread.has_returned) continue;
      if (first == nullptr) first = &thread;
      if (thread.next != first->next) {
        fault_ = {.site = site, .thread = thread.index};
        return nullptr;
      }
    }
    return first;
  }

  bool all_wait_at_one_barrier() {
    const Thread* first = first_if_together(threads_, Fault::divergent_barrier);
    return first != nullptr && first->next <= function_.size();
  }

  /// Runs the thread until it waits for others, or to the end. At the end, `next` becomes `no_id`,
  /// so that the thread does not seem to wait at a final barrier.
  void resume(Thread& thread) {
    if (order_) order_->switch_to(thread.position);
    Bits* values = thread.values.data();
    while (thread.next < function_.size()) {
      const Id id = thread.next++;
      const auto& in = function_[id].operands;
      if (const Evaluator evaluate = evaluators_[id]) {
        values[id] = evaluate(values[in[0]], in[1] == no_id ? 0 : values[in[1]],
                              in[2] == no_id ? 0 : values[in[2]]);
      } else if (!step(thread, id)) {
        return;
      }
    }
    thread.next = no_id;
  }

  /// Runs one instruction that has no evaluator. Returns false if the thread stops there.
  bool step(Thread& thread, Id id) {
    const Instruction& instruction = function_[id];
    const auto& in = instruction.operands;
    const std::uint64_t immediate = instruction.immediate;
    Bits* values = thread.values.data();
    const auto integer = [&](std::size_t i) { return from_bits<std::int64_t>(values[in[i]]); };
    switch (instruction.op) {
      case Op::constant: values[id] = immediate; break;
      case Op::parameter:
      case Op::buffer: values[id] = arguments_[immediate]; break;
      case Op::word: break;
      case Op::table: values[id] = reinterpret_cast<std::uintptr_t>(tables_.at(id).data()); break;
      case Op::index: values[id] = thread.index[immediate]; break;
      case Op::thread_index: values[id] = thread.index_in_block[immediate]; break;
      case Op::block_index: values[id] = block_[immediate]; break;
      case Op::warp: values[id] = thread.position / warp_size; break;
      case Op::lane: values[id] = thread.position % warp_size; break;
      case Op::shared: shared_.try_emplace(id, name_of_memory(id), immediate, true); break;
      case Op::local: thread.locals[id] = {name_of_memory(id), immediate, false}; break;
      case Op::variable:
      case Op::read: values[id] = values[in[0]]; break;
      case Op::assign: values[in[0]] = values[in[1]]; break;
      case Op::if_:
        if (values[in[0]] == 0)
          thread.next = std::min(regions_.otherwise[id], regions_.end[id]) + 1;
        break;
      case Op::else_: thread.next = regions_.end[regions_.parent[id]] + 1; break;
      case Op::loop:
      case Op::block: break;
      case Op::end:
        if (function_[regions_.parent[id]].op == Op::loop) thread.next = regions_.parent[id];
        break;
      case Op::leave: thread.next = regions_.end[in[0]] + 1; break;
      case Op::return_: thread.has_returned = true; return false;
      case Op::barrier:
      case Op::warp_barrier:
      case Op::shuffle:
      case Op::ballot: return false;
      // Every collective op is checked here, so this also tests the proof that others need none.
      case Op::reconverge: break;
      // Only the user's own fences count, so that a missing one is reported.
      case Op::fence:
        if (!instruction.has_flag(flag::implicit)) order_->pass_fence(immediate);
        break;
      case Op::fail:
        fault_ = {integer(0), integer(1), {integer(2), integer(3), integer(4)}};
        return false;
      default: values[id] = access(thread, instruction);
    }
    return true;
  }

  [[nodiscard]] std::string name_of_memory(Id id) const {
    const Op kind = function_[id].op;
    int ordinal = 0;
    for (const Instruction& other : std::span(function_.code).first(id + 1))
      ordinal += other.op == kind && !other.has_flag(flag::implicit | flag::further_field) ? 1 : 0;
    return fmt::format("{} array {}", info(kind).name, std::max(ordinal, 1));
  }

  /// Whether the element already holds what the store would write.
  static bool holds_stored(const char* element, const Instruction& store, std::size_t size,
                           const Bits* values) {
    const std::span<const Id> parts = store.inputs().subspan(2);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (std::memcmp(element + part * size, &values[parts[part]], size) != 0) return false;
    }
    return true;
  }

  static bool observes(const Instruction& access) {
    return has(access.op, trait::atomic) && !access.has_flag(flag::result_unused);
  }

  char* address(Thread& thread, const Instruction& instruction, AccessLog::Kind kind) {
    const Id id = instruction.operands[0];
    const Instruction& memory = function_[id];
    const auto index = from_bits<std::int64_t>(thread.values[instruction.operands[1]]);
    const Origin origin{thread.index, grid_, time_, order_.get(), observes(instruction)};
    if (memory.op == Op::shared || memory.op == Op::local) {
      WatchedMemory& watched = (memory.op == Op::shared ? shared_ : thread.locals).at(id);
      return static_cast<char*>(watched.touch(index, kind, origin));
    }
    char* element = reinterpret_cast<char*>(thread.values[id]) + index * size_of(memory.type);
    if (watched_arguments_ && !memory.has_flag(flag::read_only)) {
      const bool changes_nothing =
          instruction.op == Op::store &&
          holds_stored(element, instruction, size_of(part_of(memory.type)), thread.values.data());
      watched_arguments_->touch(memory.immediate, index, kind, changes_nothing, origin);
    }
    return element;
  }

  Bits access(Thread& thread, const Instruction& instruction) {
    using enum AccessLog::Kind;
    const Op op = instruction.op;
    if (!is_access(op)) internal_error(fmt::format("cannot interpret {}", info(op).name));
    const std::span<const Id> in = instruction.inputs();
    const DType type = part_of(function_[in[0]].type);
    const std::size_t size = size_of(type);
    const Bits* values = thread.values.data();
    if (op == Op::load) {
      if (in.size() > 2 && values[in[2]] == 0) return 0;
      return read_bits(address(thread, instruction, read) + instruction.immediate * size, type);
    }
    if (op == Op::store) {
      char* element = address(thread, instruction, write);
      for (std::size_t part = 0; part + 2 < in.size(); ++part) {
        std::memcpy(element + part * size, &values[in[part + 2]], size);
      }
      return 0;
    }
    char* cell =
        address(thread, instruction, instruction.has_flag(flag::implicit) ? update : atomic) +
        instruction.immediate * size;
    if (order_) order_->pass_atomic(cell, function_[in[0]].op == Op::shared, observes(instruction));
    const Bits old = read_bits(cell, type);
    const Bits updated = after_atomic(op, type, old, values[in[2]], values[in.back()]);
    std::memcpy(cell, &updated, size);
    return old;
  }

  const Function& function_;
  const Regions& regions_;
  const std::vector<Evaluator>& evaluators_;
  const std::map<Id, std::vector<std::uint64_t>>& tables_;
  const Grid& grid_;
  std::span<const std::uint64_t> arguments_;
  bool has_warps_;
  std::vector<Thread> threads_;
  Triple block_{};
  std::map<Id, WatchedMemory> shared_;
  std::optional<WatchedArguments> watched_arguments_;
  AccessLog::Time time_{};
  /// Null if only barriers order threads.
  std::unique_ptr<HappensBefore> order_;
  Fault fault_;
};

Interpreter::Interpreter(Function function)
    : function_(std::move(function)), regions_(function_), evaluators_(function_.size()) {
  for (Id id = 0; id < function_.size(); ++id) {
    const Instruction& instruction = function_[id];
    if (instruction.op == Op::table) tables_[id] = words_of_table(function_, instruction);
    if (has(instruction.op, trait::stateful) || instruction.inputs().empty() ||
        instruction.op == Op::word || instruction.op == Op::table)
      continue;
    evaluators_[id] =
        evaluator(instruction.op, function_[instruction.operands[0]].type, instruction.type);
  }
}

Fault Interpreter::run(const Grid& grid, std::span<const std::uint64_t> arguments,
                       const ElementNamer* name_element) const {
  return Execution(*this, grid, arguments, name_element).run();
}

}  // namespace onepass::detail::inline ir
