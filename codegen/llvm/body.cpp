// Control flow. A uniform branch stays a branch, and a divergent branch narrows the mask of active
// lanes. Code that touches memory or may loop runs only while some lane is active.
#include "codegen/llvm/body.hpp"

#include <cstddef>
#include <utility>

#include "codegen/llvm/access_groups.hpp"
#include "codegen/llvm/entry.hpp"

namespace onepass::detail::inline codegen {
namespace {

class BodyEmitter {
 public:
  BodyEmitter(Simd& b, const Function& body, const Divergence& divergence, Frame frame)
      : b_(b),
        body_(body),
        divergence_(divergence),
        regions_(divergence.regions()),
        frame_(std::move(frame)),
        mask_type_(b.value_type(DType::bool_, true)) {
    for (Id id = 0; id < body.size(); ++id) {
      const Id region = regions_.parent[id];
      if (body[id].op == Op::assign && region != no_id && body[region].has_flag(flag::unlikely) &&
          !is_hoisted(region))
        ++rare_assignments_[body[id].operands[0]];
    }
    if (is_scalar()) return;
    groups_ = find_access_groups(body, divergence, b.isa, frame_.has_passed_checks);
    for (const AccessGroup& group : groups_) {
      for (const Id member : group.members) group_of_[member] = &group;
    }
  }

  void run(Level first) {
    open(no_id, b_.new_block("next"),
         b_.present == nullptr && diverges(no_id) ? all_lanes() : b_.present);
    for (Id id = 0; id < body_.size(); ++id) {
      const bool is_hoisted_check = is_hoisted(id);
      if (is_hoisted_check && body_[id].op == Op::if_) {
        id = regions_.end[id];
      } else if (const auto group = group_of_.find(id); group != group_of_.end()) {
        emit_grouped(id, *group->second);
      } else if (is_hoisted_check) {
        frame_.values[id] = emit_value(b_, body_, access(id), variation(id), frame_, active());
      } else if (goes_by_register() && is_register_work(id)) {
        id = emit_straight_line(id) - 1;
      } else if (divergence_.level(id) >= first) {
        emit(id);
      }
    }
    continue_at(scopes_.back().exit);
  }

 private:
  /// An open region, or the function.
  struct Scope {
    Id opener;
    /// Where the region, or this masked arm of it, ends. Null if it needs no branches at all.
    llvm::BasicBlock* exit;
    /// The variable that holds the active lanes, which may be the parent's. Null while all lanes
    /// are active.
    llvm::Value* mask;
    /// Where a loop starts.
    llvm::BasicBlock* head = nullptr;
    /// Where the `else` of a uniform `if` starts.
    llvm::BasicBlock* second_arm = nullptr;
    /// Where to go if a masked arm has no lanes to begin with.
    llvm::BasicBlock* skip = nullptr;
    /// Whether lanes may have jumped from this region to the end of an enclosing one.
    bool lost_lanes = false;
  };

  [[nodiscard]] bool is_hoisted(Id check) const {
    return frame_.has_passed_checks && divergence_.is_checked_per_segment(check);
  }
  /// The load or store, without a guard that is known to hold.
  [[nodiscard]] Instruction access(Id id) const {
    Instruction instruction = body_[id];
    if (is_hoisted(id)) instruction.operands[2] = no_id;
    return instruction;
  }
  [[nodiscard]] bool is_scalar() const { return b_.lanes == 1; }
  [[nodiscard]] bool diverges(Id region) const {
    return !is_scalar() && divergence_.diverges(region);
  }
  [[nodiscard]] bool is_partial(Id id) const { return !is_scalar() && divergence_.is_partial(id); }
  [[nodiscard]] Variation variation(Id id) const {
    return is_scalar() ? Variation::uniform : divergence_.variation(id);
  }

  llvm::Value* all_lanes() { return llvm::Constant::getAllOnesValue(mask_type_); }
  llvm::Value* load_mask(llvm::Value* mask) { return b_.CreateLoad(mask_type_, mask); }
  llvm::Value* active() {
    return scopes_.back().mask != nullptr ? load_mask(scopes_.back().mask) : nullptr;
  }
  llvm::Value* narrowed(llvm::Value* condition) {
    return scopes_.back().mask != nullptr ? b_.CreateAnd(active(), condition) : condition;
  }

  void continue_at(llvm::BasicBlock* block) {
    b_.CreateBr(block);
    b_.SetInsertPoint(block);
  }

  /// Starts a block for the unreachable code after a jump. The block is removed later.
  void after_jump() { b_.SetInsertPoint(b_.new_block("unreached")); }

  void proceed_if(llvm::Value* condition, llvm::BasicBlock* otherwise, bool is_rare = false) {
    llvm::BasicBlock* next = b_.new_block("proceed");
    if (is_rare) {
      b_.branch_unlikely(condition, next, otherwise);
    } else {
      b_.CreateCondBr(condition, next, otherwise);
    }
    b_.SetInsertPoint(next);
  }

  /// `lanes` is null if the region has the lanes of its parent.
  Scope& open(Id opener, llvm::BasicBlock* exit, llvm::Value* lanes) {
    llvm::Value* mask = scopes_.empty() ? nullptr : scopes_.back().mask;
    if (lanes != nullptr) {
      mask = b_.new_local(mask_type_);
      b_.CreateStore(lanes, mask);
    }
    return scopes_.emplace_back(Scope{opener, exit, mask});
  }

  /// Whether to run a masked arm without first testing for active lanes: a few cheap instructions
  /// run faster under an empty mask than behind a mispredicted branch. An arm that does work and
  /// then jumps is not cheap, since each lane leaves only once and the jump takes a branch anyway.
  [[nodiscard]] bool is_cheap(Id opener) const {
    constexpr int max_instructions = 12;
    int count = 0;
    for (Id id = opener + 1; id < regions_.end[opener]; ++id) {
      const Op op = body_[id].op;
      const bool is_safe = op == Op::leave || op == Op::return_
                               ? is_partial(id) && count == 0
                               : !has(op, trait::effect) && !has(op, trait::costly) &&
                                     op != Op::load && op != Op::loop && op != Op::block;
      if (divergence_.level(id) == Level::element) ++count;
      if (!is_safe || count > max_instructions) return false;
    }
    return !body_[opener].has_flag(flag::unlikely);
  }

  void open_if(Id opener) {
    llvm::Value* condition = frame_.values[body_[opener].operands[0]].value;
    const bool is_rare = body_[opener].has_flag(flag::unlikely);
    if (diverges(opener)) return open_masked_arm(opener, condition, is_rare);
    Scope& scope = open(opener, b_.new_block("end_if"), nullptr);
    if (regions_.otherwise[opener] != no_id) scope.second_arm = b_.new_block("else");
    proceed_if(condition, scope.second_arm != nullptr ? scope.second_arm : scope.exit, is_rare);
  }

  void open_masked_arm(Id opener, llvm::Value* condition, bool is_rare) {
    llvm::Value* lanes = narrowed(condition);
    if (is_cheap(opener)) {
      open(opener, nullptr, lanes);
      return;
    }
    llvm::BasicBlock* skip = b_.new_block("after_arm");
    // An arm that ends in a jump counts as rare. Most iterations of a loop lose no lane, so spills
    // belong on the exit path.
    const Op last = body_[regions_.end[opener] - 1].op;
    proceed_if(b_.any(lanes), skip,
               is_rare || (is_jump(last) && regions_.otherwise[opener] == no_id));
    open(opener, b_.new_block("end_arm"), lanes).skip = skip;
  }

  void switch_arms() {
    const Scope first = scopes_.back();
    if (first.second_arm != nullptr) {
      b_.CreateBr(first.exit);
      return b_.SetInsertPoint(first.second_arm);
    }
    close();
    llvm::Value* condition = frame_.values[body_[first.opener].operands[0]].value;
    open_masked_arm(first.opener, b_.CreateNot(condition), false);
  }

  void open_block(Id opener) {
    llvm::Value* lanes = diverges(opener) ? narrowed(all_lanes()) : nullptr;
    Scope& scope = open(opener, b_.new_block("exit"), lanes);
    if (body_[opener].op != Op::loop) return;
    scope.head = b_.new_block("loop");
    continue_at(scope.head);
  }

  void close() {
    const Scope scope = scopes_.back();
    scopes_.pop_back();
    if (scope.exit != nullptr) {
      b_.CreateBr(scope.head != nullptr ? scope.head : scope.exit);
      b_.SetInsertPoint(scope.exit);
    }
    if (scope.lost_lanes && scopes_.back().exit != nullptr) {
      proceed_if(b_.any(active()), scopes_.back().exit);
    }
    if (scope.skip != nullptr) continue_at(scope.skip);
  }

  void leave(Id id) {
    const Id target = body_[id].operands[0];
    const auto is_target = [&](const Scope& scope) { return scope.opener == target; };
    const auto outermost = std::ranges::find_if(scopes_, is_target);
    if (!is_partial(id)) {
      b_.CreateBr(outermost->exit);
      return after_jump();
    }
    llvm::Value* staying = b_.CreateNot(active());
    llvm::Value* updated = nullptr;
    for (auto scope = outermost; scope != scopes_.end(); ++scope) {
      scope->lost_lanes |= scope != outermost;
      if (scope->mask == updated) continue;
      b_.CreateStore(b_.CreateAnd(load_mask(scope->mask), staying), scope->mask);
      updated = scope->mask;
    }
    if (scopes_.back().head == nullptr) return;
    b_.CreateBr(scopes_.back().exit);
    after_jump();
  }

  void fail(const Instruction& instruction) {
    llvm::Value* lane =
        scopes_.back().mask != nullptr ? b_.first_lane(b_.packed(active())) : b_.getInt32(0);
    std::size_t offset = offsetof(Tile, fault);
    for (const Id operand : instruction.inputs()) {
      b_.CreateStore(b_.in_lane(frame_.values[operand], DType::int64, lane),
                     frame_.field(b_, offset));
      offset += sizeof(std::int64_t);
    }
    b_.CreateRetVoid();
    after_jump();
  }

  llvm::Type* type_of_variable(Id variable) {
    return b_.value_type(body_[variable].type, variation(variable) == Variation::varying);
  }

  Lanes read(Id variable) {
    llvm::Type* type = type_of_variable(variable);
    return {
        b_.CreateLoad(type, frame_.values[variable].value),
        variation(variable) == Variation::consecutive ? llvm::ConstantInt::get(type, 1) : nullptr};
  }

  /// Whether the variable notes errors at many places. In a register, it would be merged after each
  /// of them, which takes LLVM quadratic time.
  [[nodiscard]] bool belongs_in_memory(Id variable) const {
    constexpr int many = 8;
    const auto found = rare_assignments_.find(variable);
    return found != rare_assignments_.end() && found->second > many;
  }

  llvm::StoreInst* assign(Id variable, Lanes x, bool blends) {
    llvm::Value* value = variation(variable) == Variation::varying ? b_.to_vector(x) : x.value;
    if (blends) value = b_.CreateSelect(b_.to_bits(active()), value, read(variable).value);
    return b_.CreateStore(value, frame_.values[variable].value);
  }

  Lanes exchange(Lanes x, unsigned distance) {
    if (x.is_uniform()) return x;
    llvm::SmallVector<int, max_lanes> picks;
    for (unsigned lane = 0; lane < b_.lanes; ++lane)
      picks.push_back(static_cast<int>(lane ^ distance));
    return {b_.CreateShuffleVector(b_.to_vector(x), picks)};
  }

  void write_memory(Id id) {
    const Instruction& instruction = body_[id];
    const std::span<const Id> in = instruction.inputs();
    const Place place = place_of(b_, body_, instruction, frame_, active());
    llvm::SmallVector<Lanes, 2> operands;
    for (const Id operand : in.subspan(2)) operands.push_back(frame_.values[operand]);
    if (instruction.op == Op::store) {
      emit_store(b_, place, operands,
                 place.memory.has_flag(flag::write_only) ? frame_.streaming : nullptr);
    } else {
      frame_.values[id] = {emit_atomic(b_, place, instruction, operands)};
    }
  }

  void emit_grouped(Id id, const AccessGroup& group) {
    const bool is_load = body_[id].op == Op::load;
    if (id != (is_load ? group.members.front() : group.members.back())) return;
    std::vector<GroupedAccess> fields;
    std::vector<Lanes> stored;
    for (const auto [member, offset] : llvm::zip(group.members, group.offsets)) {
      fields.push_back({body_[body_[member].operands[0]].type, offset});
      if (!is_load) stored.push_back(frame_.values[body_[member].operands[2]]);
    }
    const Place place = place_of(b_, body_, access(id), frame_, active());
    if (!is_load) return emit_stores(b_, place, fields, stored);
    for (const auto [member, value] : llvm::zip(group.members, emit_loads(b_, place, fields)))
      frame_.values[member] = {value};
  }

  [[nodiscard]] bool goes_by_register() const {
    return b_.lanes * b_.lane_bits >= 4 * b_.isa.vector_bits &&
           std::ranges::any_of(scopes_, [](const Scope& scope) { return scope.head != nullptr; });
  }

  /// Whether the instruction is varying arithmetic that can be emitted one register at a time.
  /// Results narrower than a lane are not, since they would not fill the registers.
  [[nodiscard]] bool is_register_work(Id id) const {
    const Instruction& instruction = body_[id];
    return !has(instruction.op, trait::stateful) && variation(id) == Variation::varying &&
           (instruction.type == DType::bool_ ||
            std::cmp_greater_equal(bit_width(instruction.type), b_.lane_bits));
  }

  /// Emits the straight-line arithmetic from `id` on, one register at a time, and returns the
  /// position after it. Assignments are put off to the end, which is safe because no read in this
  /// code follows an assignment to its variable.
  Id emit_straight_line(Id id) {
    std::vector<Id> arithmetic;
    std::vector<Id> assignments;
    for (; id < body_.size(); ++id) {
      const Op op = body_[id].op;
      if (is_register_work(id)) {
        arithmetic.push_back(id);
      } else if (op == Op::assign) {
        assignments.push_back(id);
      } else if (op != Op::read &&
                 (has(op, trait::stateful) || variation(id) == Variation::varying)) {
        break;
      } else if (divergence_.level(id) == Level::element) {
        emit(id);
      }
    }
    emit_by_register(b_, body_, arithmetic, frame_);
    for (const Id assignment : assignments) emit(assignment);
    return id;
  }

  void emit(Id id) {
    const Instruction& instruction = body_[id];
    const auto [first, second, third, d, e] = instruction.operands;
    std::vector<Lanes>& values = frame_.values;
    switch (instruction.op) {
      case Op::if_: return open_if(id);
      case Op::else_: return switch_arms();
      case Op::loop:
      case Op::block: return open_block(id);
      case Op::end: return close();
      case Op::leave:
      case Op::return_: return leave(id);
      case Op::fail: return fail(instruction);
      // The lanes of a subgroup are always in step.
      case Op::barrier:
      case Op::warp_barrier: return;
      // A block runs on one host thread.
      case Op::fence:
        if (instruction.immediate == fence_scope::grid)
          b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
        return;
      case Op::shuffle:
        values[id] = emit_shuffle(b_, instruction.type, values[first], values[second],
                                  third != no_id ? values[third].value : nullptr);
        return;
      case Op::ballot: values[id] = {emit_ballot(b_, values[first], active())}; return;
      case Op::variable:
        values[id] = {b_.new_local(type_of_variable(id))};
        // LLVM keeps a variable in memory if a store to it is volatile.
        return assign(id, values[first], false)->setVolatile(belongs_in_memory(id));
      case Op::assign: assign(first, values[second], is_partial(id)); return;
      case Op::read: values[id] = read(first); return;
      case Op::exchange: values[id] = exchange(values[first], instruction.immediate); return;
      case Op::first_lane:
        values[id] = {b_.in_lane(values[first], instruction.type, b_.getInt32(0))};
        return;
      case Op::load:
        values[id] = emit_value(b_, body_, instruction, variation(id), frame_, active());
        return;
      default:
        if (is_access(instruction.op)) return write_memory(id);
        values[id] = emit_value(b_, body_, instruction, variation(id), frame_);
    }
  }

  Simd& b_;
  const Function& body_;
  const Divergence& divergence_;
  const Regions& regions_;
  Frame frame_;
  llvm::Type* mask_type_;
  std::vector<Scope> scopes_;
  std::vector<AccessGroup> groups_;
  std::map<Id, const AccessGroup*> group_of_;
  /// For each variable, how many assignments lie on the way to an error.
  std::map<Id, int> rare_assignments_;
};

}  // namespace

void emit_body(Simd& b, const Function& body, const Divergence& divergence, Level first,
               Frame frame) {
  BodyEmitter(b, body, divergence, std::move(frame)).run(first);
}

}  // namespace onepass::detail::inline codegen
