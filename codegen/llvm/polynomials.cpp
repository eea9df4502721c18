// The most used single-precision functions, written out. A call would spill every vector register,
// and keep neighbouring vectors from overlapping. The coefficients are minimax fits.
#include <llvm/IR/IntrinsicsX86.h>

#include <limits>

#include "codegen/llvm/simd.hpp"

namespace onepass::detail::inline codegen {
namespace {

using llvm::Value;

class Polynomials {
 public:
  Polynomials(Simd& b, llvm::Type* floats)
      : b_(b), floats_(floats), integers_(floats->getWithNewType(b.getInt32Ty())) {}

  Value* exp(Value* x) {
    // Clamp x, since beyond these bounds the result is infinite or 0 anyway. NaN is left as it is.
    x = b_.CreateSelect(b_.CreateFCmpOGT(x, number(89)), number(89), x);
    x = b_.CreateSelect(b_.CreateFCmpOLT(x, number(-104)), number(-104), x);
    const auto [fraction, whole, exponent] = exp_parts(x);
    if (b_.isa.is_avx512 && floats_->isVectorTy() && b_.lanes >= 16) return scale(fraction, whole);
    // Scale in two steps, to reach subnormal numbers and infinity. Only the second step rounds.
    Value* half = b_.CreateAShr(exponent, 1);
    return b_.CreateFMul(b_.CreateFMul(fraction, power_of_two(half)),
                         power_of_two(b_.CreateSub(exponent, half)));
  }

  Value* log(Value* x) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    constexpr std::int32_t root_half = 0x3F35'04F3;
    Value* is_subnormal = b_.CreateFCmpOLT(x, number(std::numeric_limits<float>::min()));
    Value* normal = bits(b_.CreateSelect(is_subnormal, b_.CreateFMul(x, number(0x1p23F)), x));
    // x = (1 + f) * 2^exponent, with 1 + f between the roots of 1/2 and of 2.
    Value* exponent = b_.CreateAShr(b_.CreateSub(normal, integer(root_half)), mantissa_bits);
    Value* f = b_.CreateFSub(from_bits(b_.CreateSub(normal, b_.CreateShl(exponent, mantissa_bits))),
                             number(1));
    Value* power = b_.CreateSIToFP(exponent, floats_);
    power = b_.CreateSelect(is_subnormal, b_.CreateFSub(power, number(23)), power);
    Value* series = horner(f, {-0.0762317F, 0.12914729F, -0.132475F, 0.14180596F, -0.1660843F,
                               0.20002013F, -0.2500161F, 0.33333325F, -0.49999988F});
    Value* result = fma(power, number(ln2), fma(series, b_.CreateFMul(f, f), f));

    result = b_.CreateSelect(b_.CreateFCmpOLT(x, number(infinity)), result, x);
    result = b_.CreateSelect(b_.CreateFCmpOEQ(x, number(0)), number(-infinity), result);
    return b_.CreateSelect(b_.CreateFCmpOLT(x, number(0)), llvm::ConstantFP::getNaN(floats_),
                           result);
  }

  Value* erf(Value* x) {
    Value* near = fma(horner(b_.CreateFMul(x, x), {-0.000603366F, 0.005001376F, -0.026772043F,
                                                   0.112819605F, -0.37612507F, 0.12837915F}),
                      x, x);
    // Further out, the fit is to the logarithm of 1 - erf, which from 4 on is too small to show.
    Value* size = b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    Value* capped = b_.CreateSelect(b_.CreateFCmpOLT(size, number(4)), size, number(4));
    const auto [fraction, whole, exponent] =
        exp_parts(horner(capped, {-0.0012770661F, 0.015781222F, -0.09172798F, -0.6498391F,
                                  -1.1208484F, -0.0016941918F}));
    Value* far = fma(b_.CreateFNeg(fraction), power_of_two(exponent), number(1));
    return b_.CreateSelect(b_.CreateFCmpOGT(size, number(0.875F)),
                           b_.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, far, x), near);
  }

 private:
  static constexpr int mantissa_bits = 23;
  static constexpr float ln2 = 0.6931472F;

  Value* number(float value) { return llvm::ConstantFP::get(floats_, value); }
  Value* integer(std::int32_t value) { return llvm::ConstantInt::getSigned(integers_, value); }
  Value* bits(Value* x) { return b_.CreateBitCast(x, integers_); }
  Value* from_bits(Value* x) { return b_.CreateBitCast(x, floats_); }

  Value* fma(Value* a, Value* b, Value* c) {
    return b_.CreateIntrinsic(llvm::Intrinsic::fma, {floats_}, {a, b, c});
  }

  /// The highest power comes first.
  Value* horner(Value* x, std::initializer_list<float> coefficients) {
    Value* sum = nullptr;
    for (const float each : coefficients)
      sum = sum == nullptr ? number(each) : fma(sum, x, number(each));
    return sum;
  }

  Value* power_of_two(Value* exponent) {
    return from_bits(b_.CreateShl(b_.CreateAdd(exponent, integer(127)), mantissa_bits));
  }

  /// x * 2^whole in one instruction for each register.
  Value* scale(Value* x, Value* whole) {
    constexpr unsigned length = 16;
    constexpr int current_rounding = 4;
    llvm::SmallVector<Value*, 2> parts;
    for (unsigned first = 0; first < b_.lanes; first += length) {
      Value* part = b_.slice(x, first, length);
      parts.push_back(b_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_scalef_ps_512, {},
                                         {part, b_.slice(whole, first, length), part,
                                          b_.getInt16(0xFFFF), b_.getInt32(current_rounding)}));
    }
    return b_.concatenate(parts);
  }

  /// Returns {fraction, n as a float, n as an integer}, where e^x = fraction * 2^n.
  std::array<Value*, 3> exp_parts(Value* x) {
    constexpr float ln2_rest = -1.9046542e-9F;
    // Adding `rounder` rounds to a whole number, and leaves that number in the lowest bits.
    Value* rounder = number(0x1.8p23F);
    Value* shifted = fma(x, number(1.442695F), rounder);
    Value* whole = b_.CreateFSub(shifted, rounder);
    Value* rest = fma(whole, number(-ln2_rest), fma(whole, number(-ln2), x));
    // Evaluating the terms in pairs (Estrin's scheme) halves the dependency chain.
    Value* square = b_.CreateFMul(rest, rest);
    Value* high = fma(square, number(0.0013820967F), horner(rest, {0.008368672F, 0.041668262F}));
    Value* series = fma(square, high, horner(rest, {0.16666521F, 0.49999994F}));
    return {fma(square, series, b_.CreateFAdd(rest, number(1))), whole,
            b_.CreateSub(bits(shifted), bits(rounder))};
  }

  Simd& b_;
  llvm::Type* floats_;
  llvm::Type* integers_;
};

}  // namespace

Value* emit_polynomial(Simd& b, Op op, Value* x) {
  if (!b.isa.has_fma || !x->getType()->getScalarType()->isFloatTy()) return nullptr;
  switch (op) {
    case Op::exp: return Polynomials(b, x->getType()).exp(x);
    case Op::log: return Polynomials(b, x->getType()).log(x);
    case Op::erf: return Polynomials(b, x->getType()).erf(x);
    default: return nullptr;
  }
}

}  // namespace onepass::detail::inline codegen
