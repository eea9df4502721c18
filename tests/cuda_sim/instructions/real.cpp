// Floating-point arithmetic, comparison and conversion. Rounding modes, .ftz and .sat become
// instructions of their own around the operation, which keeps the usual case fast.
#include <algorithm>
#include <cfenv>
#include <limits>

#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

template <int mode>
void set_rounding(Warp& /*warp*/, const Instruction& /*instruction*/, Lanes /*lanes*/) {
  std::fesetround(mode);
}

// A card's single-precision arithmetic has only one NaN.
float canonical(float x) { return std::isnan(x) ? std::bit_cast<float>(0x7FFF'FFFF) : x; }
double canonical(double x) { return x; }

template <class T>
T minimum(T a, T b) {
  if (a == b) return std::signbit(a) ? a : b;
  return a < b || std::isnan(b) ? a : b;
}

template <class Integer, class T>
Integer saturate(T x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) {
    const bool gives_zero = sizeof(T) == 4 && sizeof(Integer) <= 4;
    return gives_zero ? 0 : static_cast<Integer>(Word{1} << (8 * sizeof(Integer) - 1));
  }
  if (x <= static_cast<T>(Limits::min())) return Limits::min();
  return x >= static_cast<T>(Limits::max()) ? Limits::max() : static_cast<Integer>(x);
}

// A float16 is a count of steps, whose size doubles after each 1,024 from the second on.
float from_float16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return canonical(NAN);
  const int steps = exponent == 0 ? fraction : 1024 + fraction;
  const float size =
      exponent == 31 ? INFINITY : std::ldexp(static_cast<float>(steps), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

std::uint16_t to_float16(float x) {
  if (std::isnan(x)) return 0x7FFF;
  const float size = std::min(std::abs(x), 0x1p16F);
  const int exponent = size < 0x1p-14F ? -14 : std::ilogb(size);
  const auto steps = static_cast<int>(std::rint(std::ldexp(size, 10 - exponent)));
  return static_cast<std::uint16_t>((std::signbit(x) ? 0x8000 : 0) + (exponent + 14) * 1024 +
                                    steps);
}

// The modifiers that real instructions have in common.
class RealDecoder {
 public:
  explicit RealDecoder(Decoder& decoder)
      : d_(decoder), flush_(d_.take("ftz")), rounding_(d_.take_any({"rn", "rz", "rm", "rp"})) {}

  void decode() {
    const Type type = d_.take_type();
    if (d_.opcode() == "cvt") return convert(type, d_.take_type());
    d_.with_real(type, [&]<class T>(T) {
      load_sources<T>();
      if (d_.opcode() == "setp") return compare<T>();
      rounded([&] { calculate<T>(); });
      finish_result<T>();
    });
  }

 private:
  template <class T>
  void flush(Row result, Row source) {
    d_.compute({result, source}, [](T x) { return flush_subnormal(x); });
  }

  template <class T>
  void load_sources() {
    if (d_.operand_count() > sources_.size() + 1) d_.refuse();
    for (std::size_t i = 0; i + 1 < d_.operand_count(); ++i) {
      sources_[i] = d_.row(i + 1);
      if (!flush_) continue;
      const Row flushed = rows::scratch + static_cast<Row>(i);
      flush<T>(flushed, std::exchange(sources_[i], flushed));
    }
  }

  template <class T>
  void finish_result() {
    if (flush_) flush<T>(d_.row(0), d_.row(0));
    if (d_.take("sat")) {
      d_.compute({d_.row(0), d_.row(0)}, [](T x) { return x > 0 ? std::min(x, T{1}) : T{0}; });
    }
  }

  template <class Emit>
  void rounded(Emit emit) {
    if (rounding_ == "rz") d_.emit(set_rounding<FE_TOWARDZERO>);
    if (rounding_ == "rm") d_.emit(set_rounding<FE_DOWNWARD>);
    if (rounding_ == "rp") d_.emit(set_rounding<FE_UPWARD>);
    emit();
    if (!rounding_.empty() && rounding_ != "rn") d_.emit(set_rounding<FE_TONEAREST>);
  }

  template <class Function>
  void compute(Function function) {
    if (d_.operand_count() != Lanewise<Function>::sources + 1) d_.refuse();
    d_.compute({d_.row(0), sources_[0], sources_[1], sources_[2]}, function);
  }

  template <class T>
  void calculate() {
    const std::string_view op = d_.opcode();
    if (d_.take("approx")) return approximate<T>();
    if (op == "add") return compute([](T a, T b) { return canonical(a + b); });
    if (op == "sub") return compute([](T a, T b) { return canonical(a - b); });
    if (op == "mul") return compute([](T a, T b) { return canonical(a * b); });
    if (op == "div" && (!rounding_.empty() || d_.take("full"))) {
      return compute([](T a, T b) { return canonical(a / b); });
    }
    if (op == "fma" || op == "mad") {
      return compute([](T a, T b, T c) { return canonical(std::fma(a, b, c)); });
    }
    if (op == "sqrt") return compute([](T a) { return canonical(std::sqrt(a)); });
    if (op == "rcp") return compute([](T a) { return canonical(1 / a); });
    if (op == "abs") return compute([](T a) { return std::abs(a); });
    if (op == "neg") return compute([](T a) { return -a; });
    if (op == "copysign") return compute([](T sign, T a) { return std::copysign(a, sign); });
    if (op != "min" && op != "max") d_.refuse();
    const bool keeps_nan = d_.take("NaN");
    if (keeps_nan) {
      d_.compute({rows::scratch + 2, sources_[0], sources_[1]},
                 [](T a, T b) { return std::isunordered(a, b); });
    }
    if (op == "min") compute([](T a, T b) { return canonical(minimum(a, b)); });
    if (op == "max") compute([](T a, T b) { return canonical(-minimum(-a, -b)); });
    if (keeps_nan) {
      d_.compute({d_.row(0), d_.row(0), rows::scratch + 2}, [](T result, bool unordered) {
        return unordered ? canonical(std::numeric_limits<T>::quiet_NaN()) : result;
      });
    }
  }

  // Of the two floats around an inexact result, the one that is further away.
  template <class T>
  static T badly_rounded(double exact) {
    const T nearest = canonical(static_cast<T>(exact));
    if (nearest == exact || !std::isnormal(nearest)) return nearest;
    const T other = std::nextafter(nearest, nearest < exact ? T{INFINITY} : -T{INFINITY});
    return std::isnormal(other) ? other : nearest;
  }

  // A card may be off by an ulp or two, and these are off by up to one.
  template <class T>
  void approximate() {
    const std::string_view op = d_.opcode();
    if (op == "div") {
      // The reciprocal of a huge divisor is flushed to zero.
      return compute(
          [](T a, T b) { return canonical(std::abs(b) > 0x1p126F ? a * (0 / b) : a / b); });
    }
    if (op == "rcp") return compute([](T a) { return badly_rounded<T>(1 / double{a}); });
    if (op == "sqrt") return compute([](T a) { return badly_rounded<T>(std::sqrt(double{a})); });
    if (op == "rsqrt")
      return compute([](T a) { return badly_rounded<T>(1 / std::sqrt(double{a})); });
    if (op == "ex2") return compute([](T a) { return badly_rounded<T>(std::exp2(double{a})); });
    if (op == "lg2") return compute([](T a) { return badly_rounded<T>(std::log2(double{a})); });
    if (op == "sin") return compute([](T a) { return badly_rounded<T>(std::sin(double{a})); });
    if (op == "cos") return compute([](T a) { return badly_rounded<T>(std::cos(double{a})); });
    if (op == "tanh") return compute([](T a) { return badly_rounded<T>(std::tanh(double{a})); });
    d_.refuse();
  }

  template <class T>
  void compare() {
    if (d_.take("eq")) return compute([](T a, T b) { return a == b; });
    if (d_.take("ne")) return compute([](T a, T b) { return a < b || a > b; });
    if (d_.take("lt")) return compute([](T a, T b) { return a < b; });
    if (d_.take("le")) return compute([](T a, T b) { return a <= b; });
    if (d_.take("gt")) return compute([](T a, T b) { return a > b; });
    if (d_.take("ge")) return compute([](T a, T b) { return a >= b; });
    if (d_.take("equ")) return compute([](T a, T b) { return !(a < b || a > b); });
    if (d_.take("neu")) return compute([](T a, T b) { return a != b; });
    if (d_.take("ltu")) return compute([](T a, T b) { return !(a >= b); });
    if (d_.take("leu")) return compute([](T a, T b) { return !(a > b); });
    if (d_.take("gtu")) return compute([](T a, T b) { return !(a <= b); });
    if (d_.take("geu")) return compute([](T a, T b) { return !(a < b); });
    if (d_.take("num")) return compute([](T a, T b) { return !std::isunordered(a, b); });
    if (d_.take("nan")) return compute([](T a, T b) { return std::isunordered(a, b); });
    d_.refuse();
  }

  template <class T>
  void round_to_integer() {
    const std::string_view mode = d_.take_any({"rni", "rzi", "rmi", "rpi"});
    if (mode.empty()) return;
    const std::initializer_list<Row> operands{rows::scratch, sources_[0]};
    if (mode == "rni") d_.compute(operands, [](T a) { return std::rint(a); });
    if (mode == "rzi") d_.compute(operands, [](T a) { return std::trunc(a); });
    if (mode == "rmi") d_.compute(operands, [](T a) { return std::floor(a); });
    if (mode == "rpi") d_.compute(operands, [](T a) { return std::ceil(a); });
    sources_[0] = rows::scratch;
  }

  template <class From>
  void convert_to_real(Type to) {
    // A long double holds any 64-bit integer, so the only rounding is in the mode asked for.
    using Exact = std::conditional_t<std::is_same_v<From, Word>, long double, From>;
    d_.with_real(to, [&]<class To>(To) {
      rounded([&] { compute([](From a) { return static_cast<To>(static_cast<Exact>(a)); }); });
      flush_ = flush_ && to.bits == 32;
      finish_result<To>();
    });
  }

  // Only from and to single precision, and only to the nearest.
  void convert_float16(Type to, Type from) {
    if (flush_) d_.refuse();
    if (to.is_real(32) && rounding_.empty())
      return compute([](std::uint16_t bits) { return from_float16(bits); });
    if (!from.is_real(32) || rounding_ != "rn") d_.refuse();
    compute([](float x) { return to_float16(x); });
  }

  void convert(Type to, Type from) {
    sources_[0] = d_.row(1);
    if (to.is_real(16) || from.is_real(16)) return convert_float16(to, from);
    if (from.kind != 'f') {
      return d_.with_integer_or_byte(from, [&]<class From>(From) { convert_to_real<From>(to); });
    }
    d_.with_real(from, [&]<class From>(From) {
      if (from.bits == 32) load_sources<From>();
      round_to_integer<From>();
      if (to.kind == 'f') return convert_to_real<From>(to);
      d_.take("sat");
      d_.with_integer_or_byte(
          to, [&]<class To>(To) { compute([](From a) { return saturate<To>(a); }); });
    });
  }

  Decoder& d_;
  bool flush_;
  std::string_view rounding_;
  std::array<Row, 3> sources_{};
};

}  // namespace

bool decode_real(Decoder& decoder) {
  if (!decoder.has_real_type()) return false;
  RealDecoder(decoder).decode();
  return true;
}

}  // namespace onepass::cuda_sim
