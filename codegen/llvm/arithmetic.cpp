// Each primitive op in LLVM IR, for scalars and vectors alike. What LLVM leaves undefined is
// guarded.
#include <llvm/IR/Module.h>

#include <bit>
#include <cmath>

#include "codegen/llvm/compiler.hpp"
#include "codegen/llvm/simd.hpp"

namespace onepass::detail::inline codegen {
namespace {

using llvm::Intrinsic::ID;
using Operands = std::span<llvm::Value* const>;
using Predicate = llvm::CmpInst::Predicate;

llvm::Value* integer_like(const llvm::Value* x, std::int64_t number) {
  return llvm::ConstantInt::getSigned(x->getType(), number);
}

llvm::Value* float_like(const llvm::Value* x, double number) {
  return llvm::ConstantFP::get(x->getType(), number);
}

llvm::Value* call(Simd& b, const std::string& name, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::SmallVector<llvm::Type*, 2> types;
  for (const llvm::Value* operand : operands) types.push_back(operand->getType());
  const llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(types[0], types, false));
  return b.CreateCall(callee, operands);
}

/// Calls a vector maths function of `length` lanes, once for each register. A scalar goes through
/// the same function, so that an element's result is the same in the vector loop and in the tail.
llvm::Value* call_by_register(Simd& b, const std::string& name, unsigned length, Operands in) {
  const bool is_vector = in[0]->getType()->isVectorTy();
  const bool is_short = !is_vector || b.lanes < length;
  // Only with a frame pointer does LLVM align the vectors that it saves around a call.
  b.GetInsertBlock()->getParent()->addFnAttr("frame-pointer", "all");
  // Lanes without an element repeat lane 0, since libmvec has a slow path for zeros.
  llvm::SmallVector<llvm::Value*, 2> filled(in.begin(), in.end());
  if (is_vector && b.present != nullptr) {
    for (llvm::Value*& x : filled)
      x = b.CreateSelect(b.to_bits(b.present), x,
                         b.splat(b.CreateExtractElement(x, std::uint64_t{0})));
  }
  llvm::SmallVector<llvm::Value*, 8> results;
  for (unsigned first = 0; first < (is_short ? 1 : b.lanes); first += length) {
    llvm::SmallVector<int, 16> picks;
    for (unsigned lane = 0; lane < length; ++lane) {
      picks.push_back(static_cast<int>((first + lane) % b.lanes));
    }
    llvm::SmallVector<llvm::Value*, 2> operands;
    for (llvm::Value* x : filled) {
      operands.push_back(is_vector ? b.CreateShuffleVector(x, picks)
                                   : b.CreateVectorSplat(length, x));
    }
    results.push_back(call(b, name, operands));
  }
  if (!is_vector) return b.CreateExtractElement(results[0], std::uint64_t{0});
  return is_short ? b.slice(results[0], 0, b.lanes) : b.concatenate(results);
}

llvm::Value* call_by_lane(Simd& b, const std::string& name, Operands in) {
  if (!in[0]->getType()->isVectorTy()) return call(b, name, {in.data(), in.size()});
  llvm::Value* result = llvm::PoisonValue::get(in[0]->getType());
  for (unsigned lane = 0; lane < b.lanes; ++lane) {
    llvm::SmallVector<llvm::Value*, 2> operands;
    for (llvm::Value* x : in) operands.push_back(b.CreateExtractElement(x, lane));
    result = b.CreateInsertElement(result, call(b, name, operands), lane);
  }
  return result;
}

llvm::Value* library_call(Simd& b, Op op, DType type, Operands in) {
  if (llvm::Value* value = emit_polynomial(b, op, in[0])) return value;
  if (op == Op::tgamma || op == Op::lgamma) {
    return call_by_lane(b, fmt::format("accurate_{}", info(op).name), in);
  }
  const std::string name = fmt::format("{}{}", info(op).name, type == DType::float32 ? "f" : "");
  if (b.isa.vector_abi != 0 && has(op, trait::approximate)) {
    const unsigned length = b.isa.vector_bits / bit_width(type);
    const std::string vector_name =
        fmt::format("_ZGV{}N{}{}_{}", b.isa.vector_abi, length, std::string(in.size(), 'v'), name);
    if (has_vector_function(vector_name)) return call_by_register(b, vector_name, length, in);
  }
  return call_by_lane(b, name, in);
}

/// No fast-math flags are set: LLVM would use them differently in the vector body and the tail.
llvm::Value* floating(Simd& b, const Instruction& instruction, Operands in) {
  const auto intrinsic = [&](ID id) {
    return b.CreateIntrinsic(id, {in[0]->getType()}, {in.data(), in.size()});
  };
  switch (instruction.op) {
    case Op::add: return b.CreateFAdd(in[0], in[1]);
    case Op::subtract: return b.CreateFSub(in[0], in[1]);
    case Op::multiply: return b.CreateFMul(in[0], in[1]);
    case Op::divide: return b.CreateFDiv(in[0], in[1]);
    case Op::negate: return b.CreateFNeg(in[0]);
    case Op::abs: return intrinsic(llvm::Intrinsic::fabs);
    case Op::sqrt: return intrinsic(llvm::Intrinsic::sqrt);
    case Op::floor: return intrinsic(llvm::Intrinsic::floor);
    case Op::ceil: return intrinsic(llvm::Intrinsic::ceil);
    case Op::trunc: return intrinsic(llvm::Intrinsic::trunc);
    case Op::round: return intrinsic(llvm::Intrinsic::round);
    case Op::rint: return intrinsic(llvm::Intrinsic::rint);
    case Op::copysign: return intrinsic(llvm::Intrinsic::copysign);
    case Op::fma:
      return intrinsic(instruction.has_flag(flag::fast_math) && !b.isa.has_fma
                           ? llvm::Intrinsic::fmuladd
                           : llvm::Intrinsic::fma);
    default: return library_call(b, instruction.op, instruction.type, in);
  }
}

llvm::Value* divide(Simd& b, Op op, DType type, llvm::Value* x, llvm::Value* divisor) {
  const bool has_sign = is_signed(type);
  llvm::Value* zero = integer_like(x, 0);
  llvm::Value* is_zero = b.CreateICmpEQ(divisor, zero);
  llvm::Value* negates = has_sign ? b.CreateICmpEQ(divisor, integer_like(x, -1))
                                  : llvm::ConstantInt::getFalse(is_zero->getType());
  llvm::Value* safe = b.CreateSelect(b.CreateOr(is_zero, negates), integer_like(x, 1), divisor);

  llvm::Value* quotient = nullptr;
  if (x->getType()->isVectorTy() && size_of(type) == 4 && !llvm::isa<llvm::Constant>(safe)) {
    // There is no vector integer division, but double holds these quotients exactly enough.
    llvm::Type* wide = b.vector_of(b.getDoubleTy());
    const auto in = has_sign ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
    const auto out = has_sign ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI;
    quotient = b.CreateCast(
        out, b.CreateFDiv(b.CreateCast(in, x, wide), b.CreateCast(in, safe, wide)), x->getType());
  } else {
    quotient = has_sign ? b.CreateSDiv(x, safe) : b.CreateUDiv(x, safe);
  }
  if (op == Op::modulo) return b.CreateSub(x, b.CreateMul(quotient, safe));
  return b.CreateSelect(is_zero, zero, b.CreateSelect(negates, b.CreateNeg(x), quotient));
}

/// Most remainders wrap an index that is less than one period out of range, which needs no
/// division.
llvm::Value* modulo(Simd& b, DType type, llvm::Value* x, llvm::Value* divisor) {
  const auto by_division = [&] { return divide(b, Op::modulo, type, x, divisor); };
  if (!x->getType()->isVectorTy() || llvm::isa<llvm::Constant>(divisor) || !is_signed(type))
    return by_division();
  llvm::Value* near = b.CreateSelect(b.CreateICmpSGE(x, divisor), b.CreateSub(x, divisor), x);
  llvm::Value* is_right =
      b.CreateAnd({b.CreateICmpSGT(divisor, integer_like(x, 0)), b.CreateICmpSLT(near, divisor),
                   b.CreateICmpSGT(near, b.CreateNeg(divisor))});
  return b.either(b.all(b.to_mask(is_right)), [&] { return near; }, by_division);
}

llvm::Value* shift(Simd& b, Op op, DType type, llvm::Value* x, llvm::Value* count) {
  llvm::Value* most = integer_like(x, bit_width(type) - 1);
  llvm::Value* in_range = b.CreateICmpULE(count, most);
  if (op == Op::shift_right && is_signed(type)) {
    return b.CreateAShr(x, b.CreateSelect(in_range, count, most));
  }
  count = b.CreateAnd(count, most);
  return b.CreateSelect(in_range,
                        op == Op::shift_left ? b.CreateShl(x, count) : b.CreateLShr(x, count),
                        integer_like(x, 0));
}

llvm::Value* integral(Simd& b, Op op, DType type, Operands in) {
  switch (op) {
    case Op::add: return b.CreateAdd(in[0], in[1]);
    case Op::subtract: return b.CreateSub(in[0], in[1]);
    case Op::multiply: return b.CreateMul(in[0], in[1]);
    case Op::divide: return divide(b, op, type, in[0], in[1]);
    case Op::modulo: return modulo(b, type, in[0], in[1]);
    case Op::negate: return b.CreateNeg(in[0]);
    case Op::abs:
      return is_signed(type) ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, in[0], b.getFalse())
                             : in[0];
    case Op::bit_and: return b.CreateAnd(in[0], in[1]);
    case Op::bit_or: return b.CreateOr(in[0], in[1]);
    case Op::bit_xor: return b.CreateXor(in[0], in[1]);
    case Op::popcount: return b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, in[0]);
    case Op::countl_zero:
      return b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, in[0], b.getFalse());
    case Op::countr_zero:
      return b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, in[0], b.getFalse());
    case Op::shift_left:
    case Op::shift_right: return shift(b, op, type, in[0], in[1]);
    default: internal_error(fmt::format("no CPU code for {} on {}", info(op).name, name_of(type)));
  }
}

llvm::Value* compare(Simd& b, Op op, DType type, Operands in) {
  const auto pick = [&](Predicate floats, Predicate with_sign, Predicate without) {
    const Predicate predicate = is_floating(type) ? floats : is_signed(type) ? with_sign : without;
    return b.to_mask(b.CreateCmp(predicate, in[0], in[1]));
  };
  switch (op) {
    case Op::equal: return pick(Predicate::FCMP_OEQ, Predicate::ICMP_EQ, Predicate::ICMP_EQ);
    case Op::not_equal: return pick(Predicate::FCMP_UNE, Predicate::ICMP_NE, Predicate::ICMP_NE);
    case Op::less: return pick(Predicate::FCMP_OLT, Predicate::ICMP_SLT, Predicate::ICMP_ULT);
    default: return pick(Predicate::FCMP_OLE, Predicate::ICMP_SLE, Predicate::ICMP_ULE);
  }
}

/// Converts floating point to an integer with saturation. LLVM's intrinsic for this would go lane
/// by lane.
llvm::Value* saturate(Simd& b, llvm::Value* x, DType to, llvm::Type* type) {
  const int width = bit_width(to);
  const bool has_sign = is_signed(to);
  const double beyond = std::ldexp(1.0, has_sign ? width - 1 : width);
  llvm::Value* least = float_like(x, has_sign ? -beyond : 0);
  llvm::Value* too_large = b.CreateFCmpOGE(x, float_like(x, beyond));
  llvm::Value* raised = b.CreateSelect(b.CreateFCmpOLT(x, least), least, x);
  llvm::Value* safe =
      b.CreateSelect(b.CreateFCmpOLT(x, float_like(x, beyond)), raised, float_like(x, 0));
  llvm::Value* whole = width < 32
                           ? b.CreateTrunc(b.CreateFPToSI(safe, type->getWithNewBitWidth(32)), type)
                       : has_sign ? b.CreateFPToSI(safe, type)
                                  : b.CreateFPToUI(safe, type);
  const llvm::APInt most =
      has_sign ? llvm::APInt::getSignedMaxValue(width) : llvm::APInt::getMaxValue(width);
  return b.CreateSelect(too_large, llvm::ConstantInt::get(type, most), whole);
}

/// Places each 32-bit half in the mantissa of a power of two, so that only the final sum rounds.
llvm::Value* int64_vector_to_double(Simd& b, llvm::Value* x, llvm::Type* type) {
  const auto bits = [&](double power) {
    return integer_like(x, std::bit_cast<std::int64_t>(power));
  };
  llvm::Value* low = b.CreateOr(b.CreateAnd(x, 0xFFFF'FFFF), bits(0x1p52));
  llvm::Value* high = b.CreateXor(b.CreateLShr(x, 32), bits(0x1p84 + 0x1p63));
  llvm::Value* excess = llvm::ConstantFP::get(type, 0x1p84 + 0x1p63 + 0x1p52);
  return b.CreateFAdd(b.CreateFSub(b.CreateBitCast(high, type), excess),
                      b.CreateBitCast(low, type));
}

llvm::Value* cast(Simd& b, llvm::Value* x, DType from, DType to) {
  const bool is_vector = x->getType()->isVectorTy();
  llvm::Type* type = b.value_type(to, is_vector);
  if (from == DType::float16 || to == DType::float16) {
    // Everywhere else a half is an i16, which LLVM moves without converting it.
    llvm::Type* half = is_vector ? b.vector_of(b.getHalfTy()) : b.getHalfTy();
    return to == DType::float16 ? b.CreateBitCast(b.CreateFPTrunc(x, half), type)
                                : b.CreateFPExt(b.CreateBitCast(x, half), type);
  }
  if (from == DType::bool_) {
    return b.CreateSelect(
        b.to_bits(x),
        is_floating(to) ? llvm::ConstantFP::get(type, 1) : llvm::ConstantInt::get(type, 1),
        llvm::Constant::getNullValue(type));
  }
  if (to == DType::bool_) {
    return b.to_mask(is_floating(from) ? b.CreateFCmpUNE(x, float_like(x, 0))
                                       : b.CreateIsNotNull(x));
  }
  if (is_floating(from))
    return is_floating(to) ? b.CreateFPCast(x, type) : saturate(b, x, to, type);
  if (!is_floating(to)) return b.CreateIntCast(x, type, is_signed(from));
  if (is_vector && from == DType::int64 && to == DType::float64 && !b.isa.is_avx512) {
    return int64_vector_to_double(b, x, type);
  }
  return is_signed(from) ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type);
}

}  // namespace

llvm::Value* emit_arithmetic(Simd& b, const Instruction& instruction, DType from,
                             Operands operands) {
  const Op op = instruction.op;
  if (op == Op::where) return b.CreateSelect(b.to_bits(operands[0]), operands[1], operands[2]);
  if (op == Op::cast) return cast(b, operands[0], from, instruction.type);
  if (op == Op::bit_cast) {
    const bool is_vector = operands[0]->getType()->isVectorTy();
    return b.CreateBitCast(operands[0], b.value_type(instruction.type, is_vector));
  }
  if (info(op).typing == Typing::comparison) return compare(b, op, from, operands);
  return is_integral(from) ? integral(b, op, from, operands) : floating(b, instruction, operands);
}

}  // namespace onepass::detail::inline codegen
