// The loops around a body:
//
//   for each row:
//     for each segment:
//       if its checks pass:  do whole vectors for as long as one fits
//       do the tail
//
// Each value is computed in the outermost place possible. A *segment* is a part of a row in which
// no comparison of the index with a bound changes its result, so guards and bounds checks are
// hoisted out of the vector loop. The head before aligned stores is a segment too. The tail takes
// masked vectors if it can, and otherwise narrower vectors and single elements. A subgroup has its
// own loops, and so is just one vector for each row. A row of a fixed, tiny width is a few short
// vectors.
#include <llvm/IR/Module.h>

#include <bit>
#include <cstddef>
#include <set>

#include "codegen/llvm/body.hpp"
#include "codegen/llvm/entry.hpp"
#include "codegen/llvm/lane_count.hpp"
#include "codegen/llvm/row_address.hpp"

namespace onepass::detail::inline codegen {
namespace {

class EntryEmitter {
 public:
  EntryEmitter(llvm::Function& entry, const Function& body, const Isa& isa, LaneMapping mapping)
      : body_(body),
        divergence_(body, ThreadScope::lanes),
        count_(choose_lane_count(body, divergence_, isa, mapping)),
        is_subgroup_(mapping.subgroup > 0),
        hides_counters_(!is_subgroup_ &&
                        (walks_rows(body, divergence_) || body.contains(Op::loop))),
        fixed_width_(has_segments() ? 0 : mapping.fixed_width),
        b_(entry.getContext(), isa, 1, count_.lane_bits) {
    frame_.arguments = entry.getArg(0);
    frame_.tile = entry.getArg(1);
    frame_.rows = &rows_;
    frame_.values.resize(body.size());
    b_.SetInsertPoint(llvm::BasicBlock::Create(entry.getContext(), "entry", &entry));
  }

  void run() {
    x_begin_ = frame_.read(b_, offsetof(Tile, x_begin));
    x_end_ = frame_.read(b_, offsetof(Tile, x_end));
    x_ = b_.new_local(b_.getInt64Ty());
    const auto may_stream = [](const Instruction& each) { return each.has_flag(flag::write_only); };
    if (fixed_width_ == 0 && std::ranges::any_of(body_.code, may_stream)) {
      frame_.streaming = b_.CreateIsNotNeg(frame_.read(b_, offsetof(Tile, phase)));
    }
    emit_level(Level::launch, frame_);

    llvm::Value* y = b_.new_local(b_.getInt64Ty());
    b_.CreateStore(frame_.read(b_, offsetof(Tile, y_begin)), y);
    llvm::Value* y_end = frame_.read(b_, offsetof(Tile, y_end));
    repeat("row", [&] {
      frame_.y = hidden(load(y));
      emit_row();
      return b_.CreateICmpSLT(advance(y, frame_.y, 1), y_end);
    });
    b_.CreateRetVoid();
  }

 private:
  [[nodiscard]] bool widens_index(Id id) const {
    return body_[id].op == Op::cast && divergence_.follows_index(id) &&
           size_of(body_[id].type) > size_of(body_[body_[id].operands[0]].type);
  }

  /// Whether a row may have more than one segment.
  [[nodiscard]] bool has_segments() const {
    for (Id id = 0; id < body_.size(); ++id) {
      if (divergence_.ends_segments(id) || widens_index(id)) return true;
    }
    return false;
  }

  llvm::Value* load(llvm::Value* counter) { return b_.CreateLoad(b_.getInt64Ty(), counter); }

  /// Hides from LLVM that the value counts. Its analysis of a counter's uses is slow, and pays only
  /// in an innermost loop whose addresses are not simple.
  llvm::Value* hidden(llvm::Value* counter) {
    return hides_counters_ ? b_.CreateFreeze(counter) : counter;
  }

  llvm::Value* advance(llvm::Value* counter, llvm::Value* from, unsigned step) {
    llvm::Value* next = b_.CreateNSWAdd(from, b_.getInt64(step));
    b_.CreateStore(next, counter);
    return next;
  }

  /// Loops for as long as the step gives true.
  void repeat(const char* name, llvm::function_ref<llvm::Value*()> step) {
    llvm::BasicBlock* head = b_.new_block(name);
    b_.CreateBr(head);
    b_.SetInsertPoint(head);
    llvm::Value* again = step();
    llvm::BasicBlock* after = b_.new_block(llvm::Twine("after_") + name);
    b_.CreateCondBr(again, head, after);
    b_.SetInsertPoint(after);
  }

  void emit_level(Level level, Frame& frame) {
    for (Id id = 0; id < body_.size(); ++id) {
      const bool is_needed_for_segment = level == Level::segment && divergence_.follows_index(id);
      if (divergence_.level(id) == level || is_needed_for_segment) {
        frame.values[id] = emit_value(b_, body_, body_[id], Variation::uniform, frame);
      }
    }
  }

  void emit_row_starts() {
    std::map<std::pair<Id, std::vector<Id>>, llvm::Value*> made;
    for (Id id = 0; id < body_.size(); ++id) {
      if (!is_access(body_[id].op) || is_subgroup_) continue;
      const std::optional<RowAddress> address = row_address(body_, divergence_, body_[id]);
      if (!address) continue;
      const Id memory = body_[id].operands[0];
      llvm::Value*& start = made[{memory, address->terms}];
      if (start == nullptr) {
        start = frame_.values[memory].value;
        llvm::Type* element = llvm::ArrayType::get(b_.getInt8Ty(), size_of(body_[memory].type));
        for (const Id term : address->terms)
          start = b_.CreateGEP(element, start, frame_.values[term].value);
      }
      rows_[{memory, body_[id].operands[1]}] = {start, address->offset};
    }
  }

  void emit_row() {
    emit_level(Level::row, frame_);
    emit_row_starts();
    if (is_subgroup_) {
      frame_.x = x_begin_;
      emit_step(count_.lanes, Level::segment, frame_);
      return;
    }
    if (fixed_width_ > 0) return emit_fixed_row();
    b_.CreateStore(x_begin_, x_);
    if (!has_segments() && frame_.streaming == nullptr) return emit_segment(frame_, x_end_);
    repeat("segments", [&] {
      Frame frame = frame_;
      frame.x = hidden(load(x_));
      emit_level(Level::segment, frame);
      llvm::Value* length = segment_length(frame, room_before_aligned(frame));
      llvm::Value* end = b_.CreateAdd(frame.x, length);
      emit_segment(frame, end);
      return b_.CreateICmpSLT(end, x_end_);
    });
  }

  void emit_fixed_row() {
    for (unsigned x = 0; x < fixed_width_;) {
      const unsigned lanes = std::bit_floor(fixed_width_ - x);
      frame_.x = b_.getInt64(x);
      emit_step(lanes, Level::segment, frame_);
      x += lanes;
    }
  }

  /// Emits the body for `lanes` elements from `frame.x` on. Unless `count` is null, only that many
  /// of them exist.
  void emit_step(unsigned lanes, Level first, const Frame& frame, llvm::Value* count = nullptr) {
    Simd simd(b_.getContext(), b_.isa, lanes, count_.lane_bits);
    simd.SetInsertPoint(b_.GetInsertBlock());
    if (count != nullptr) simd.present = simd.first_lanes(count);
    emit_body(simd, body_, divergence_, first, frame);
    b_.SetInsertPoint(simd.GetInsertBlock());
  }

  /// Takes steps of `lanes` for as long as x is at most `last`, if `is_allowed`.
  void walk(const char* name, unsigned lanes, llvm::Value* last, llvm::Value* is_allowed,
            llvm::function_ref<void(llvm::Value* x)> step) {
    llvm::BasicBlock* start = b_.new_block(llvm::Twine("before_") + name);
    llvm::BasicBlock* done = b_.new_block("walked");
    b_.CreateCondBr(b_.CreateAnd(b_.CreateICmpSLE(load(x_), last), is_allowed), start, done);
    b_.SetInsertPoint(start);
    repeat(name, [&] {
      llvm::Value* x = load(x_);
      step(x);
      return b_.CreateICmpSLE(advance(x_, x, lanes), last);
    });
    b_.CreateBr(done);
    b_.SetInsertPoint(done);
  }

  /// Moves x on to `end`. The values of the segment must be in `frame`.
  void emit_segment(Frame frame, llvm::Value* end) {
    const auto whole_steps = [&](const char* name, unsigned lanes, llvm::Value* is_allowed) {
      walk(name, lanes, b_.CreateSub(end, b_.getInt64(lanes)), is_allowed, [&](llvm::Value* x) {
        frame.x = hidden(x);
        emit_step(lanes, Level::element, frame);
      });
    };
    if (count_.tail != Tail::everything) {
      frame.has_passed_checks = true;
      whole_steps("vector", count_.lanes, passes_checks(frame));
      frame.has_passed_checks = false;
      frame.streaming = nullptr;
    }
    const unsigned lanes = count_.tail_lanes;
    if (count_.tail == Tail::elements) {
      if (lanes > 0) whole_steps("narrower", lanes, b_.getTrue());
      return whole_steps("element", 1, b_.getTrue());
    }
    walk("masked", lanes, b_.CreateSub(end, b_.getInt64(1)), b_.getTrue(), [&](llvm::Value* x) {
      frame.x = hidden(x);
      emit_masked_step(frame, b_.CreateSub(end, frame.x));
    });
    b_.CreateStore(end, x_);
  }

  /// Does up to `tail_lanes` of the `rest` elements that the segment has left.
  void emit_masked_step(const Frame& frame, llvm::Value* rest) {
    const auto masked = [&] {
      const unsigned lanes = count_.tail_lanes;
      emit_step(lanes, Level::element, frame, least(rest, b_.getInt64(lanes)));
      return rest;
    };
    const auto single = [&] {
      emit_step(1, Level::element, frame);
      return rest;
    };
    if (count_.tail == Tail::masked_or_single) {
      b_.either(b_.CreateICmpEQ(rest, b_.getInt64(1)), single, masked);
    } else {
      masked();
    }
  }

  llvm::Value* least(llvm::Value* a, llvm::Value* b) {
    return b_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, a, b);
  }

  /// Emits a test that every check with one result for the segment either passes or is not reached.
  llvm::Value* passes_checks(const Frame& frame) {
    const Regions& regions = divergence_.regions();
    llvm::Value* passes = b_.getTrue();
    for (Id id = 0; id < body_.size(); ++id) {
      if (!divergence_.is_checked_per_segment(id)) continue;
      const auto& in = body_[id].operands;
      llvm::Value* is_fine = body_[id].op == Op::load ? frame.values[in[2]].value
                                                      : b_.CreateNot(frame.values[in[0]].value);
      for (Id region = regions.parent[id]; region != no_id; region = regions.parent[region]) {
        const Id condition = body_[region].operands[0];
        if (body_[region].op != Op::if_ || divergence_.level(condition) > Level::segment) continue;
        llvm::Value* is_taken = frame.values[condition].value;
        is_fine = b_.CreateOr(is_fine,
                              id > regions.otherwise[region] ? is_taken : b_.CreateNot(is_taken));
      }
      passes = b_.CreateAnd(is_fine, passes);
    }
    return passes;
  }

  /// Emits the length of the rest of the row, or of the head before streaming stores are aligned.
  llvm::Value* room_before_aligned(const Frame& frame) {
    llvm::Value* room = b_.CreateSub(x_end_, frame.x);
    if (frame.streaming == nullptr) return room;
    llvm::Value* row_start = b_.CreateMul(frame.y, frame.read(b_, offsetof(Tile, width)));
    llvm::Value* position =
        b_.CreateAdd(b_.CreateAdd(row_start, frame.x), frame.read(b_, offsetof(Tile, phase)));
    llvm::Value* head = b_.CreateAnd(b_.CreateNeg(position), count_.lanes - 1);
    return b_.CreateSelect(b_.CreateAnd(frame.streaming, b_.CreateIsNotNull(head)),
                           least(head, room), room);
  }

  /// Emits the length of the segment that starts at `frame.x`, which is at most `room`. A
  /// comparison can change its result only where the index reaches the bound, passes it, or wraps.
  /// A wrap also ends the segment if the index is widened, since it breaks the constant stride.
  llvm::Value* segment_length(const Frame& frame, llvm::Value* room) {
    llvm::Value* further = nullptr;
    int stops = 0;
    const auto stop_after = [&](Id index, llvm::Value* last) {
      if (further == nullptr) further = b_.CreateSub(room, b_.getInt64(1));
      llvm::Value* distance = b_.CreateSub(last, frame.values[index].value);
      further = least(further, b_.CreateZExt(distance, b_.getInt64Ty()));
      // Insert a freeze now and then: LLVM's analysis of a chain of minima takes cubic time, and
      // stops at a freeze.
      if (++stops % 64 == 0) further = b_.CreateFreeze(further);
    };
    std::set<Id> seen;
    const auto stop_before_wrap = [&](Id index) {
      if (!seen.insert(index).second) return;
      const DType type = body_[index].type;
      stop_after(index, b_.getInt(llvm::APInt::getLowBitsSet(
                            bit_width(type), bit_width(type) - (is_signed(type) ? 1 : 0))));
    };

    for (Id id = 0; id < body_.size(); ++id) {
      const auto [left, right, c, d, e] = body_[id].operands;
      const Op op = body_[id].op;
      if (widens_index(id)) stop_before_wrap(left);
      if (!divergence_.ends_segments(id)) continue;
      const bool index_is_left = divergence_.follows_index(left);
      const Id index = index_is_left ? left : right;
      llvm::Value* bound = frame.values[index_is_left ? right : left].value;
      const bool orders = op == Op::less || op == Op::less_equal;
      const bool changes_at_bound = (op == Op::less) == index_is_left;
      if (!orders || changes_at_bound)
        stop_after(index, b_.CreateSub(bound, llvm::ConstantInt::get(bound->getType(), 1)));
      if (!orders || !changes_at_bound) stop_after(index, bound);
      if (orders) stop_before_wrap(index);
    }
    return further != nullptr ? b_.CreateAdd(further, b_.getInt64(1)) : room;
  }

  const Function& body_;
  const Divergence divergence_;
  const LaneCount count_;
  const bool is_subgroup_;
  const bool hides_counters_;
  const unsigned fixed_width_;
  Simd b_;
  Frame frame_;
  Frame::Rows rows_;
  llvm::Value* x_ = nullptr;
  llvm::Value* x_begin_ = nullptr;
  llvm::Value* x_end_ = nullptr;
};

}  // namespace

void emit_entry(llvm::Module& module, const std::string& name, const Function& body, const Isa& isa,
                LaneMapping mapping) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  llvm::Function* entry = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), {pointer, pointer}, false),
      llvm::Function::ExternalLinkage, name, module);
  entry->getArg(0)->setName("arguments");
  entry->getArg(1)->setName("tile");
  entry->setDoesNotThrow();
  entry->addFnAttr("prefer-vector-width", std::to_string(isa.vector_bits));
  EntryEmitter(*entry, body, isa, mapping).run();
}

}  // namespace onepass::detail::inline codegen
