// Loads, stores and atomics. Consecutive lanes use plain vector accesses. In a gather or scatter,
// lanes that take no part are pointed at a spare place on the stack, which needs no branch and
// suits every element type.
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include "codegen/llvm/entry.hpp"
#include "codegen/llvm/lane_count.hpp"
#include "codegen/llvm/simd.hpp"
#include "codegen/llvm/transposes.hpp"
#include "ir/kernel/atomics.hpp"

namespace onepass::detail::inline codegen {
namespace {

constexpr unsigned cache_line = 64;

class Accessor {
 public:
  Accessor(Simd& b, const Place& place)
      : b_(b),
        place_(place),
        type_(part_of(place.memory.type)),
        parts_(is_complex(place.memory.type) ? 2 : 1),
        part_type_(b.memory_type(type_)),
        element_type_(llvm::ArrayType::get(part_type_, parts_)),
        alignment_(size_of(type_)) {}

  llvm::Value* load(unsigned part) {
    llvm::Value* active = place_.active;
    if (place_.index.is_uniform()) {
      llvm::Value* address = part_at(place_.index.value, part);
      if (active != nullptr) {
        address = b_.CreateSelect(is_mask(active) ? b_.any(active) : active, address, zeros());
      }
      llvm::Value* value = from_memory(b_.CreateAlignedLoad(part_type_, address, alignment_));
      if (!is_mask(active)) return value;
      llvm::Value* vector = b_.to_vector({value});
      return b_.CreateSelect(b_.to_bits(active), vector,
                             llvm::Constant::getNullValue(vector->getType()));
    }
    if (!is_consecutive()) return from_memory(gather(part));
    if (active == nullptr) return from_memory(load_whole(part));
    const auto whole = [&] { return load_whole(part); };
    if (b_.present != nullptr) {
      prefetch();
      return from_memory(load_some(part));
    }
    if (is_mask(active)) {
      return from_memory(b_.either(b_.all(active), whole, [&] { return load_some(part); }));
    }
    return from_memory(b_.either(
        active, whole, [&] { return llvm::Constant::getNullValue(b_.vector_of(part_type_)); }));
  }

  void store(std::span<const Lanes> parts, llvm::Value* streaming) {
    if (place_.index.is_uniform()) return store_one(parts);
    if (!is_consecutive()) return scatter(parts);
    llvm::Value* vector = interleave(parts);
    const bool may_stream = streaming != nullptr && vector_bytes() >= 16;
    const auto some = [&] { return store_some(vector); };
    if (b_.present != nullptr && may_stream) {
      b_.either(
          b_.CreateAnd(streaming, b_.all(place_.active)), [&] { return stream(vector); }, some);
    } else if (b_.present != nullptr) {
      some();
    } else if (place_.active != nullptr) {
      b_.either(b_.all(place_.active), [&] { return store_whole(vector); }, some);
    } else if (may_stream) {
      // Streaming counts as rare, since it waits for memory and has time for a jump.
      b_.either(
          streaming, [&] { return stream(vector); }, [&] { return store_whole(vector); }, true);
    } else {
      store_whole(vector);
    }
  }

  llvm::SmallVector<llvm::Value*> load_group(std::span<const GroupedAccess> fields) {
    llvm::Type* bits = b_.vector_of(bits_type());
    llvm::SmallVector<llvm::Value*> values;
    while (values.size() < fields.size()) values.push_back(b_.new_local(bits));
    with_interleaved(offsets_of(fields), fields.front().offset, zeros(),
                     [&](const Interleaved& memory) {
                       for (auto [value, local] : llvm::zip(load_interleaved(b_, memory), values))
                         b_.CreateStore(value, local);
                     });
    for (auto [value, field] : llvm::zip(values, fields)) {
      value = with_type(field.type, [&, local = value](Accessor typed) {
        return typed.from_memory(
            b_.CreateBitCast(b_.CreateLoad(bits, local), b_.vector_of(typed.part_type_)));
      });
    }
    return values;
  }

  void store_group(std::span<const GroupedAccess> fields, std::span<const Lanes> values) {
    llvm::SmallVector<llvm::Value*> vectors;
    for (auto [value, field] : llvm::zip(values, fields)) {
      llvm::Value* vector = b_.to_vector(value);
      vectors.push_back(b_.CreateBitCast(
          with_type(field.type, [&](Accessor typed) { return typed.to_memory(vector); }),
          b_.vector_of(bits_type())));
    }
    with_interleaved(offsets_of(fields), fields.back().offset,
                     b_.new_local(llvm::ArrayType::get(b_.getInt64Ty(), cache_line / 8)),
                     [&](const Interleaved& memory) { store_interleaved(b_, memory, vectors); });
  }

  /// Gives the old values, or null if they are not used.
  llvm::Value* atomic(const Instruction& instruction, std::span<const Lanes> operands) {
    const Op op = instruction.op;
    const auto part = static_cast<unsigned>(instruction.immediate);
    const bool is_used = !instruction.has_flag(flag::result_unused);
    const auto in_lane = [&](llvm::Value* lane) {
      return update(op, part_at(b_.in_lane(place_.index, DType::int64, lane), part),
                    b_.in_lane(operands.front(), type_, lane),
                    b_.in_lane(operands.back(), type_, lane));
    };
    if (b_.lanes == 1) return in_lane(b_.getInt32(0));

    const bool combines = !is_used && commutes(op);
    if (combines && type_ != DType::bool_ && place_.index.is_uniform()) {
      update(op, part_at(place_.index.value, part), of_all_lanes(op, operands[0]), nullptr);
      return nullptr;
    }
    if (combines && type_ != DType::bool_ && is_unshared() && is_consecutive() && parts_ == 1) {
      store(std::array{Lanes{updated(op, load(0), b_.to_vector(operands[0]), nullptr)}}, nullptr);
      return nullptr;
    }

    // Otherwise it goes lane by lane, since several lanes may hit one element.
    llvm::Type* vector_type = b_.vector_of(part_type_);
    llvm::Value* olds = b_.new_local(vector_type);
    b_.CreateStore(llvm::Constant::getNullValue(vector_type), olds);
    const auto visit = [&](llvm::Value* lane) {
      llvm::Value* old = in_lane(lane);
      if (is_used) b_.CreateStore(to_memory(old), b_.CreateGEP(part_type_, olds, lane));
      return old;
    };
    const auto visit_all = [&] {
      if (combines && !is_unshared() && place_.index.is_varying()) {
        update_by_runs(op, part, operands[0]);
      } else {
        for (unsigned lane = 0; lane < b_.lanes; ++lane) visit(b_.getInt32(lane));
      }
      return b_.getTrue();
    };
    if (place_.active == nullptr) {
      visit_all();
    } else {
      b_.either(b_.all(place_.active), visit_all, [&] {
        for_each_active_lane(visit);
        return b_.getTrue();
      });
    }
    return is_used ? from_memory(b_.CreateLoad(vector_type, olds)) : nullptr;
  }

 private:
  static std::vector<int> offsets_of(std::span<const GroupedAccess> fields) {
    std::vector<int> offsets;
    for (const GroupedAccess& field : fields) offsets.push_back(field.offset);
    return offsets;
  }

  /// Calls `use` with an accessor of this place, but for elements of another type.
  llvm::Value* with_type(DType type, llvm::function_ref<llvm::Value*(Accessor)> use) {
    const Instruction memory{.op = Op::buffer, .type = type};
    return use(Accessor(b_, {memory, place_.base, place_.index}));
  }

  static bool is_mask(const llvm::Value* active) {
    return active != nullptr && active->getType()->isVectorTy();
  }

  [[nodiscard]] bool is_consecutive() const {
    const auto* step = llvm::dyn_cast_or_null<llvm::ConstantInt>(place_.index.step);
    return step != nullptr && step->isOne();
  }

  [[nodiscard]] unsigned vector_bytes() const { return b_.lanes * size_of(place_.memory.type); }

  llvm::Value* part_at(llvm::Value* index, unsigned part) {
    return b_.CreateGEP(element_type_, place_.base, {index, b_.getInt32(part)});
  }

  llvm::Value* zeros() {
    llvm::Module& module = *b_.GetInsertBlock()->getModule();
    llvm::Type* type = llvm::ArrayType::get(b_.getInt64Ty(), cache_line / 8);
    return module.getOrInsertGlobal("zero", type, [&] {
      return new llvm::GlobalVariable(module, type, true, llvm::GlobalValue::PrivateLinkage,
                                      llvm::Constant::getNullValue(type), "zero");
    });
  }

  llvm::Value* from_memory(llvm::Value* value) {
    return type_ == DType::bool_ ? b_.to_mask(b_.CreateIsNotNull(value)) : value;
  }

  llvm::Value* to_memory(llvm::Value* value) {
    if (type_ != DType::bool_) return value;
    return b_.CreateZExt(b_.to_bits(value), value->getType()->getWithNewBitWidth(8));
  }

  llvm::Value* addresses(unsigned part, llvm::Value* spare) {
    llvm::Value* pointers = part_at(b_.to_vector(place_.index), part);
    if (place_.active == nullptr) return pointers;
    return b_.CreateSelect(b_.to_bits(place_.active), pointers, b_.splat(spare));
  }

  llvm::Value* lane_address(unsigned lane, unsigned part) {
    return part_at(b_.in_lane(place_.index, DType::int64, b_.getInt32(lane)), part);
  }

  /// Uses `by_steps` if the index has a constant stride across lanes and all lanes are active,
  /// which needs no vector of addresses. Otherwise uses `by_addresses`.
  llvm::Value* by_steps_or(llvm::function_ref<llvm::Value*()> by_steps,
                           llvm::function_ref<llvm::Value*()> by_addresses) {
    llvm::Value* active = place_.active;
    if (place_.index.step == nullptr) return by_addresses();
    if (active == nullptr) return by_steps();
    return b_.either(is_mask(active) ? b_.all(active) : active, by_steps, by_addresses);
  }

  /// The step from lane to lane, if whole vectors and shuffles suit it. Otherwise 0.
  [[nodiscard]] int tiny_step() const {
    constexpr unsigned least_lanes = 8;
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(place_.index.step);
    const std::int64_t step = constant != nullptr ? constant->getSExtValue() : 0;
    return parts_ == 1 && b_.lanes >= least_lanes && is_tiny_step(step) ? static_cast<int>(step)
                                                                        : 0;
  }

  [[nodiscard]] llvm::Type* bits_type() const { return b_.getIntNTy(8 * size_of(type_)); }

  /// Calls `move` with the memory of fields that lie around this place, which is `own` elements
  /// after the lowest. Lanes that take no part go to `spare`.
  void with_interleaved(std::span<const int> offsets, int own, llvm::Value* spare,
                        llvm::function_ref<void(const Interleaved&)> move) {
    const auto lowest = [&](llvm::Value* address) {
      return b_.CreateGEP(part_type_, address, b_.getInt64(-own));
    };
    const auto by_steps = [&] {
      const auto* step = llvm::dyn_cast<llvm::ConstantInt>(place_.index.step);
      move({bits_type(), offsets, step != nullptr ? step->getSExtValue() : 0,
            [&](unsigned lane) { return lowest(lane_address(lane, 0)); }});
      return b_.getTrue();
    };
    by_steps_or(by_steps, [&] {
      // Reading the addresses back from the stack is faster than extracting them.
      llvm::Value* pointers = addresses(0, b_.CreateConstGEP1_64(part_type_, spare, own));
      llvm::Value* list = b_.new_local(pointers->getType());
      b_.CreateStore(pointers, list, /*isVolatile=*/true);
      move({bits_type(), offsets, 0, [&](unsigned lane) {
              llvm::Value* entry = b_.CreateConstGEP1_64(b_.getPtrTy(), list, lane);
              return lowest(b_.CreateLoad(b_.getPtrTy(), entry, /*isVolatile=*/true));
            }});
      return b_.getTrue();
    });
  }

  /// The memory of this access alone, whose lanes are `step` apart.
  void with_steps(int step, llvm::function_ref<void(const Interleaved&)> move) {
    move({bits_type(), std::array{0}, step, [&](unsigned lane) { return lane_address(lane, 0); }});
  }

  /// Whether the memory is a table that one permutation of two registers can index.
  [[nodiscard]] bool is_small_table() const {
    return place_.memory.op == Op::table && b_.isa.is_avx512 && parts_ == 1 &&
           size_of(type_) >= 4 && vector_bytes() >= cache_line &&
           place_.memory.immediate * size_of(type_) <= 2 * std::uint64_t{cache_line};
  }

  /// Tables are padded, so both registers can be loaded whole.
  llvm::Value* permute_table() {
    const unsigned length = cache_line / size_of(type_);
    llvm::Type* type = llvm::FixedVectorType::get(bits_type(), length);
    const auto half = [&](int which) {
      return b_.CreateAlignedLoad(type, b_.CreateConstGEP1_64(type, place_.base, which),
                                  alignment_);
    };
    llvm::Value* indices = b_.CreateTrunc(b_.to_vector(place_.index), b_.vector_of(bits_type()));
    llvm::SmallVector<llvm::Value*> parts;
    for (unsigned first = 0; first < b_.lanes; first += length) {
      parts.push_back(b_.CreateIntrinsic(type,
                                         size_of(type_) == 4
                                             ? llvm::Intrinsic::x86_avx512_vpermi2var_d_512
                                             : llvm::Intrinsic::x86_avx512_vpermi2var_q_512,
                                         {half(0), b_.slice(indices, first, length), half(1)}));
    }
    llvm::Value* values = b_.CreateBitCast(b_.concatenate(parts), b_.vector_of(part_type_));
    if (place_.active == nullptr) return values;
    return b_.CreateSelect(b_.to_bits(place_.active), values,
                           llvm::Constant::getNullValue(values->getType()));
  }

  llvm::Value* gather(unsigned part) {
    if (is_small_table()) return permute_table();
    llvm::Type* type = b_.vector_of(part_type_);
    const auto by_steps = [&] {
      llvm::Value* vector = llvm::PoisonValue::get(type);
      if (const int step = tiny_step(); step != 0) {
        with_steps(step,
                   [&](const Interleaved& memory) { vector = load_interleaved(b_, memory)[0]; });
        return b_.CreateBitCast(vector, type);
      }
      for (unsigned lane = 0; lane < b_.lanes; ++lane) {
        llvm::Value* value = b_.CreateAlignedLoad(part_type_, lane_address(lane, part), alignment_);
        vector = b_.CreateInsertElement(vector, value, lane);
      }
      return vector;
    };
    const auto by_addresses = [&]() -> llvm::Value* {
      return b_.CreateMaskedGather(type, addresses(part, zeros()), alignment_);
    };
    if (place_.index.step != nullptr) return by_steps_or(by_steps, by_addresses);
    if (place_.memory.op != Op::buffer || parts_ != 1) return by_addresses();
    // An index that is wrapped or clamped is consecutive everywhere but at the edges.
    return b_.either(
        happens_to_be_consecutive(),
        [&] { return b_.CreateAlignedLoad(type, lane_address(0, 0), alignment_); }, by_addresses);
  }

  /// Whether, at run time, all lanes are active and each index is one more than the one before.
  llvm::Value* happens_to_be_consecutive() {
    llvm::Value* indices = b_.to_vector(place_.index);
    llvm::Value* first = b_.CreateExtractElement(indices, std::uint64_t{0});
    llvm::Value* follows =
        b_.CreateICmpEQ(indices, b_.CreateAdd(b_.splat(first), b_.lane_numbers(first->getType())));
    llvm::Value* all = b_.all(b_.to_mask(follows));
    llvm::Value* active = place_.active;
    return active == nullptr ? all : b_.CreateAnd(all, is_mask(active) ? b_.all(active) : active);
  }

  void scatter(std::span<const Lanes> parts) {
    for (unsigned part = 0; part < parts_; ++part) {
      llvm::Value* vector = to_memory(b_.to_vector(parts[part]));
      const auto by_steps = [&]() -> llvm::Value* {
        if (const int step = tiny_step(); step > 1 && b_.isa.is_avx512) {
          with_steps(step, [&](const Interleaved& memory) {
            store_interleaved(b_, memory, b_.CreateBitCast(vector, b_.vector_of(bits_type())));
          });
          // Each way of storing gives an instruction, and this one has no last store to give.
          return b_.CreateIntrinsic(llvm::Intrinsic::donothing, {}, {});
        }
        llvm::Value* last = nullptr;
        for (unsigned lane = 0; lane < b_.lanes; ++lane) {
          last = b_.CreateAlignedStore(b_.CreateExtractElement(vector, lane),
                                       lane_address(lane, part), alignment_);
        }
        return last;
      };
      by_steps_or(by_steps, [&] {
        return b_.CreateMaskedScatter(vector, addresses(part, b_.new_local(part_type_)),
                                      alignment_);
      });
    }
  }

  llvm::Value* load_some(unsigned part) {
    llvm::Type* type = b_.vector_of(part_type_);
    llvm::Value* zero = llvm::Constant::getNullValue(type);
    if (has_masked_access(b_.isa, place_.memory.type)) {
      return b_.CreateMaskedLoad(type, lane_address(0, 0), alignment_, b_.to_bits(place_.active),
                                 zero);
    }
    llvm::Value* vector = b_.new_local(type);
    b_.CreateStore(zero, vector);
    for_each_active_lane([&](llvm::Value* lane) {
      llvm::Value* from = part_at(b_.in_lane(place_.index, DType::int64, lane), part);
      return b_.CreateStore(b_.CreateAlignedLoad(part_type_, from, alignment_),
                            b_.CreateGEP(part_type_, vector, lane));
    });
    return b_.CreateLoad(type, vector);
  }

  llvm::Value* store_some(llvm::Value* vector) {
    if (has_masked_access(b_.isa, place_.memory.type)) {
      return b_.CreateMaskedStore(vector, lane_address(0, 0), alignment_,
                                  b_.to_bits(place_.active));
    }
    llvm::Value* spilled = b_.new_local(vector->getType());
    b_.CreateStore(vector, spilled);
    return for_each_active_lane([&](llvm::Value* lane) {
      llvm::Value* element = b_.CreateAlignedLoad(
          element_type_, b_.CreateGEP(element_type_, spilled, lane), alignment_);
      return b_.CreateAlignedStore(
          element, part_at(b_.in_lane(place_.index, DType::int64, lane), 0), alignment_);
    });
  }

  void prefetch() {
    if (b_.isa.follows_streams && place_.memory.has_flag(flag::steady)) return;
    const bool is_far = place_.memory.has_flag(flag::prefetch_far);
    if (!is_far && !place_.memory.has_flag(flag::prefetch_near)) return;
    const unsigned distance = is_far ? 4096 : 1024;
    llvm::Value* address = part_at(place_.index.value, 0);
    for (unsigned line = 0; line < vector_bytes(); line += cache_line) {
      // The three constants ask for a read, into the nearest cache, of data.
      b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                         {b_.CreateConstGEP1_64(b_.getInt8Ty(), address, distance + line),
                          b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
    }
  }

  llvm::Value* load_whole(unsigned part) {
    if (part == 0) prefetch();
    llvm::Value* vector =
        b_.CreateAlignedLoad(llvm::FixedVectorType::get(part_type_, b_.lanes * parts_),
                             part_at(place_.index.value, 0), alignment_);
    if (parts_ == 1) return vector;
    llvm::SmallVector<int, 32> picks;
    for (unsigned lane = 0; lane < b_.lanes; ++lane)
      picks.push_back(static_cast<int>(2 * lane + part));
    return b_.CreateShuffleVector(vector, picks);
  }

  llvm::Value* interleave(std::span<const Lanes> parts) {
    llvm::Value* real = to_memory(b_.to_vector(parts[0]));
    if (parts_ == 1) return real;
    llvm::SmallVector<int, 64> picks;
    for (unsigned lane = 0; lane < b_.lanes; ++lane) {
      picks.append({static_cast<int>(lane), static_cast<int>(b_.lanes + lane)});
    }
    return b_.CreateShuffleVector(real, b_.to_vector(parts[1]), picks);
  }

  llvm::StoreInst* store_whole(llvm::Value* vector) {
    return b_.CreateAlignedStore(vector, part_at(place_.index.value, 0), alignment_);
  }

  llvm::Value* stream(llvm::Value* vector) {
    llvm::StoreInst* store = store_whole(vector);
    store->setAlignment(llvm::Align(std::min(vector_bytes(), cache_line)));
    store->setMetadata(
        llvm::LLVMContext::MD_nontemporal,
        llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    return store;
  }

  /// A store with a uniform index. All lanes write the same element, so any active lane may win.
  void store_one(std::span<const Lanes> parts) {
    llvm::Value* lane = place_.active != nullptr ? b_.first_lane(b_.packed(place_.active))
                                                 : b_.getInt32(b_.lanes - 1);
    for (unsigned part = 0; part < parts_; ++part) {
      b_.CreateAlignedStore(to_memory(b_.in_lane(parts[part], type_, lane)),
                            part_at(place_.index.value, part), alignment_);
    }
  }

  llvm::Value* for_each_active_lane(llvm::function_ref<llvm::Value*(llvm::Value*)> visit) {
    llvm::Value* lanes = b_.packed(place_.active);
    llvm::Value* remaining = b_.new_local(lanes->getType());
    llvm::Value* start = b_.CreateStore(lanes, remaining);
    const auto loop = [&] {
      repeat([&] {
        llvm::Value* bits = b_.CreateLoad(lanes->getType(), remaining);
        visit(b_.first_lane(bits));
        bits = b_.CreateAnd(bits, b_.CreateSub(bits, llvm::ConstantInt::get(bits->getType(), 1)));
        b_.CreateStore(bits, remaining);
        return b_.CreateIsNull(bits);
      });
      return start;
    };
    // A load's guard may leave no lane at all.
    return b_.either(b_.CreateIsNotNull(lanes), loop, [&] { return start; });
  }

  /// Loops until the step gives true.
  void repeat(llvm::function_ref<llvm::Value*()> step) {
    llvm::BasicBlock* again = b_.new_block("again");
    llvm::BasicBlock* done = b_.new_block("done");
    b_.CreateBr(again);
    b_.SetInsertPoint(again);
    llvm::Value* is_done = step();
    b_.CreateCondBr(is_done, done, again);
    b_.SetInsertPoint(done);
  }

  [[nodiscard]] bool is_unshared() const { return place_.memory.has_flag(flag::unshared); }

  /// Combines the operands of the active lanes into one.
  llvm::Value* of_all_lanes(Op op, Lanes operand) {
    llvm::Value* vector = b_.to_vector(operand);
    if (place_.active != nullptr) {
      llvm::Value* neutral =
          b_.CreateBitCast(b_.getIntN(bit_width(type_), neutral_operand(op, type_)), part_type_);
      vector = b_.CreateSelect(b_.to_bits(place_.active), vector, b_.splat(neutral));
    }
    for (unsigned distance = b_.lanes / 2; distance > 0; distance /= 2) {
      llvm::SmallVector<int, max_lanes> picks;
      for (unsigned lane = 0; lane < b_.lanes; ++lane)
        picks.push_back(static_cast<int>(lane ^ distance));
      vector = updated(op, vector, b_.CreateShuffleVector(vector, picks), nullptr);
    }
    return b_.CreateExtractElement(vector, std::uint64_t{0});
  }

  /// Combines neighbouring lanes that hit the same element, and takes the lock once for them all.
  void update_by_runs(Op op, unsigned part, Lanes operand) {
    const auto index = [&](unsigned lane) {
      return b_.CreateExtractElement(place_.index.value, lane);
    };
    llvm::Value* run = b_.in_lane(operand, type_, b_.getInt32(0));
    for (unsigned lane = 1; lane < b_.lanes; ++lane) {
      llvm::Value* next = b_.in_lane(operand, type_, b_.getInt32(lane));
      run = b_.either(
          b_.CreateICmpEQ(index(lane), index(lane - 1)),
          [&] { return updated(op, run, next, nullptr); },
          [&] {
            update(op, part_at(index(lane - 1), part), run, nullptr);
            return next;
          });
    }
    update(op, part_at(index(b_.lanes - 1), part), run, nullptr);
  }

  llvm::Value* updated(Op op, llvm::Value* old, llvm::Value* value, llvm::Value* desired) {
    const auto of = [&](Op primitive, llvm::Value* x, llvm::Value* y) {
      return emit_arithmetic(b_, {primitive, type_}, type_, std::array{x, y});
    };
    switch (op) {
      case Op::atomic_add: return of(Op::add, old, value);
      case Op::atomic_and: return b_.CreateAnd(old, value);
      case Op::atomic_or: return b_.CreateOr(old, value);
      case Op::atomic_xor: return b_.CreateXor(old, value);
      case Op::atomic_exchange: return value;
      case Op::atomic_cas:
        return b_.CreateSelect(b_.CreateICmpEQ(as_bits(old), as_bits(value)), desired, old);
      default: break;
    }
    llvm::Value* wins = op == Op::atomic_min ? of(Op::less, value, old) : of(Op::less, old, value);
    return b_.CreateSelect(b_.to_bits(b_.CreateOr(wins, of(Op::not_equal, value, value))), value,
                           old);
  }

  llvm::Value* as_bits(llvm::Value* x) {
    return is_integral(type_) ? x : b_.CreateBitCast(x, b_.getIntNTy(bit_width(type_)));
  }

  /// One lane's atomic. Gives the old value.
  llvm::Value* update(Op op, llvm::Value* address, llvm::Value* value, llvm::Value* desired) {
    if (is_unshared()) {
      llvm::Value* old = from_memory(b_.CreateAlignedLoad(part_type_, address, alignment_));
      b_.CreateAlignedStore(to_memory(updated(op, old, value, desired)), address, alignment_);
      return old;
    }
    constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
    if (op == Op::atomic_add && is_integral(type_)) {
      return b_.CreateAtomicRMW(llvm::AtomicRMWInst::Add, address, value, alignment_, relaxed);
    }
    llvm::Value* old = nullptr;
    repeat([&] {
      llvm::LoadInst* load = b_.CreateAlignedLoad(part_type_, address, alignment_);
      load->setAtomic(relaxed);
      old = from_memory(load);
      llvm::Value* next = as_bits(to_memory(updated(op, old, value, desired)));
      // Skip the exchange if the value stays the same, as it does for most minima and maxima. The
      // cache line can then stay shared.
      return b_.either(
          b_.CreateICmpEQ(next, as_bits(load)), [&] { return b_.getTrue(); },
          [&] {
            return b_.CreateExtractValue(
                b_.CreateAtomicCmpXchg(address, as_bits(load), next, alignment_, relaxed, relaxed),
                1);
          });
    });
    return old;
  }

  Simd& b_;
  const Place& place_;
  DType type_;
  unsigned parts_;
  llvm::Type* part_type_;
  llvm::Type* element_type_;
  llvm::Align alignment_;
};

}  // namespace

llvm::Value* emit_load(Simd& b, const Place& place, unsigned part) {
  return Accessor(b, place).load(part);
}

void emit_store(Simd& b, const Place& place, std::span<const Lanes> parts, llvm::Value* streaming) {
  Accessor(b, place).store(parts, streaming);
}

llvm::SmallVector<llvm::Value*> emit_loads(Simd& b, const Place& place,
                                           std::span<const GroupedAccess> fields) {
  return Accessor(b, place).load_group(fields);
}

void emit_stores(Simd& b, const Place& place, std::span<const GroupedAccess> fields,
                 std::span<const Lanes> values) {
  Accessor(b, place).store_group(fields, values);
}

llvm::Value* emit_atomic(Simd& b, const Place& place, const Instruction& instruction,
                         std::span<const Lanes> operands) {
  return Accessor(b, place).atomic(instruction, operands);
}

}  // namespace onepass::detail::inline codegen
