#include <algorithm>

#include "ir/kernel/complex_math.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

class Splitter {
 public:
  explicit Splitter(const Function& source) : source_(source), copies_(source.size()) {}

  Function run() {
    for (Id id = 0; id < source_.size(); ++id) {
      builder_.set_float_mode(source_[id].float_mode());
      copies_[id] = split(source_[id]);
    }
    return builder_.finish();
  }

 private:
  /// The instruction on one part of each operand. A real operand serves both parts.
  Value on_part(Instruction instruction, Value Parts::* part) {
    for (Id& operand : instruction.inputs()) {
      const Parts& parts = copies_[operand];
      operand = (parts.*part ? parts.*part : parts.real).id;
    }
    instruction.type = part_of(instruction.type);
    return builder_.add(instruction);
  }

  Parts split(Instruction instruction) {
    const std::span<const Id> in = instruction.inputs();
    const auto operand = [&](std::size_t i) { return i < in.size() ? copies_[in[i]] : Parts{}; };
    const DType part = part_of(instruction.type);
    const bool takes_complex = std::ranges::any_of(in, [&](Id id) { return !!copies_[id].imag; });

    if (is_memory(instruction.op)) {
      for (Id& buffer : instruction.inputs()) buffer = copies_[buffer].real.id;
      return {builder_.add(instruction)};
    }
    if (!takes_complex && !is_complex(instruction.type))
      return {on_part(instruction, &Parts::real)};

    switch (instruction.op) {
      case Op::make_complex: return {operand(0).real, operand(1).real};
      case Op::cast: {
        const Value real = operand(0).real.to(part);
        return {real, takes_complex ? operand(0).imag.to(part) : real.like(0)};
      }
      case Op::store:
        builder_.statement(Op::store,
                           {operand(0).real, operand(1).real, operand(2).real, operand(2).imag});
        return {};
      // The imaginary part is the next slot of an argument, and part 1 of an element.
      case Op::parameter:
      case Op::load: {
        const Value real = on_part(instruction, &Parts::real);
        ++instruction.immediate;
        return {real, on_part(instruction, &Parts::real)};
      }
      case Op::variable:
      case Op::read:
      case Op::assign:
      case Op::exchange:
      case Op::first_lane:
      case Op::shuffle:
      case Op::warp_reduce:
      case Op::block_reduce:
      case Op::block_scan:
      case Op::where:
        return {on_part(instruction, &Parts::real), on_part(instruction, &Parts::imag)};
      default: return complex_apply(instruction.op, operand(0), operand(1));
    }
  }

  const Function& source_;
  Builder builder_;
  std::vector<Parts> copies_;
};

}  // namespace

Function split_complex(const Function& function) { return Splitter(function).run(); }

}  // namespace onepass::detail::inline ir
