// Turns one PTX instruction into executable ones. A modifier that nobody takes is an error, so
// nothing is ever run on a guess.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "machine/launch.hpp"
#include "ptx/syntax.hpp"

namespace onepass::cuda_sim {

struct Type {
  char kind;  // 'b', 's', 'u', 'f', or 'p' for a predicate.
  int bits;

  bool is_real(int width) const { return kind == 'f' && bits == width; }
};

// What the names in an instruction mean where it stands.
class Names {
 public:
  virtual Row row(const ptx::Operand& operand) = 0;
  virtual Row constant(Word value) = 0;

 protected:
  ~Names() = default;
};

template <class Function, class... Sources, std::size_t... I>
void apply_lanewise(Warp& warp, const Instruction& instruction, Lanes lanes,
                    std::index_sequence<I...> /*sources*/) {
  Word* result = warp.row(instruction.operands[0]);
  const std::array<const Word*, sizeof...(I)> sources{warp.row(instruction.operands[I + 1])...};
  for_each_lane(lanes, [&](int lane) {
    result[lane] = to_word(Function{}(from_word<Sources>(sources[I][lane])...));
  });
}

// Makes a handler of a lambda, whose parameters say how to read the source registers.
template <class Function, class = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Result, class... Sources>
struct Lanewise<Function, Result (Function::*)(Sources...) const> {
  static constexpr std::size_t sources = sizeof...(Sources);
  static void run(Warp& warp, const Instruction& instruction, Lanes lanes) {
    apply_lanewise<Function, Sources...>(warp, instruction, lanes,
                                         std::index_sequence_for<Sources...>{});
  }
};

class Decoder {
 public:
  Decoder(const ptx::Statement& statement, Names& names, std::vector<Instruction>& code);

  std::string_view opcode() const { return opcode_; }
  bool take(std::string_view modifier);
  // The first of these that is present, or nothing.
  std::string_view take_any(std::initializer_list<std::string_view> modifiers);
  Type take_type();
  bool has_real_type() const;
  void finish() const;
  [[noreturn]] void refuse() const;

  std::uint32_t used_bytes() const { return statement_.used_bytes; }
  std::size_t operand_count() const { return statement_.operands.size(); }
  const ptx::Operand& operand(std::size_t index) const;
  Row row(std::size_t index) { return row(operand(index)); }
  // May emit code: a negated predicate is computed into a scratch row.
  Row row(const ptx::Operand& operand);
  Row constant(Word value) { return names_.constant(value); }

  // Appends an instruction under the statement's guard.
  Instruction& emit(Handler handler, std::initializer_list<Row> operands = {});
  Instruction& emit(Flow flow);
  // Appends one whose operands are the statement's own.
  void emit_as_written(Handler handler, std::size_t sources);

  template <class Function>
  void compute(Function /*lambda*/) {
    emit_as_written(Lanewise<Function>::run, Lanewise<Function>::sources);
  }

  template <class Function>
  void compute(std::initializer_list<Row> operands, Function /*lambda*/) {
    emit(Lanewise<Function>::run, operands);
  }

  // These call `visit` with a value of the C++ type that matches.
  template <class Visit>
  void with_integer(Type type, Visit visit) const {
    const bool is_signed = type.kind == 's';
    if (type.kind == 'f') refuse();
    if (type.bits == 16) return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    if (type.bits == 32) return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    if (type.bits == 64) return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
    refuse();
  }

  template <class Visit>
  void with_integer_or_byte(Type type, Visit visit) const {
    if (type.bits != 8) return with_integer(type, visit);
    return type.kind == 's' ? visit(std::int8_t{}) : visit(std::uint8_t{});
  }

  template <class Visit>
  void with_real(Type type, Visit visit) const {
    if (!type.is_real(32) && !type.is_real(64)) refuse();
    return type.bits == 32 ? visit(float{}) : visit(double{});
  }

 private:
  const ptx::Statement& statement_;
  Names& names_;
  std::vector<Instruction>& code_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
};

template <class T>
T flush_subnormal(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
}

// Each returns false if the instruction is not of its family.
bool decode_access(Decoder& decoder);
bool decode_bitwise(Decoder& decoder);
bool decode_collective(Decoder& decoder);
bool decode_real(Decoder& decoder);
// The last resort, which refuses what it does not know.
void decode_integer(Decoder& decoder);

// vprintf. The operands are the addresses of its result and its two arguments.
void print(Warp& warp, const Instruction& instruction, Lanes lanes);

// Checked accesses of 1, 4 or 8 bytes at a generic address, for the warp's current lane.
Word load_generic(Warp& warp, Word address, std::size_t size);
void store_generic(Warp& warp, Word address, std::uint32_t value);

}  // namespace onepass::cuda_sim
