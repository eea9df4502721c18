// What emitters may take for granted about a function, once its composite and complex ops are gone.
#include <algorithm>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function)
      : function_(function), visible_(function.size(), false) {}

  void run() {
    for (id_ = 0; id_ < function_.size(); ++id_) {
      const Instruction& instruction = function_[id_];
      require(!has(instruction.op, trait::composite), "a composite op was not expanded");
      require(std::ssize(instruction.inputs()) >= info(instruction.op).arity, "too few operands");
      for (const Id operand : instruction.inputs()) {
        require(operand < id_ && visible_[operand], "an operand is not in scope");
      }
      check_types(instruction);
      track_scope(instruction);
    }
    require(open_.empty(), "a region has no end");
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (holds) return;
    internal_error(fmt::format("{} at %{} of\n{}", otherwise, id_, to_string(function_)));
  }

  void track_scope(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::end || op == Op::else_) {
      require(!open_.empty(), "no region is open");
      const Id opener = open_.back();
      require(op == Op::end || function_[opener].op == Op::if_, "else outside an if");
      std::fill(visible_.begin() + opener, visible_.begin() + id_, false);
      if (op == Op::end) open_.pop_back();
    }
    if (has(op, trait::opens)) open_.push_back(id_);
    visible_[id_] = info(op).typing != Typing::none || op == Op::loop || op == Op::block;
  }

  /// The type of an operand that must be a number.
  [[nodiscard]] DType value_type(Id id) const {
    const Op op = function_[id].op;
    require(!is_memory(op) && op != Op::variable && !has(op, trait::opens), "not a value");
    return function_[id].type;
  }

  void expect(std::span<const Id> values, DType type) const {
    for (const Id id : values) require(value_type(id) == type, "an operand has the wrong type");
  }

  void check_access(const Instruction& instruction) const {
    const std::span<const Id> in = instruction.inputs();
    const Instruction& memory = function_[in[0]];
    require(is_memory(memory.op), "not memory");
    expect(in.subspan(1, 1), DType::int64);
    require(instruction.op == Op::store || instruction.type == part_of(memory.type), "wrong type");
    if (instruction.op == Op::load) return expect(in.subspan(2), DType::bool_);
    require(!memory.has_flag(flag::read_only), "a write to read-only memory");
    require(!is_complex(memory.type) || instruction.op != Op::store || in.size() == 4,
            "a complex element needs two parts");
    expect(in.subspan(2), part_of(memory.type));
  }

  void check_types(const Instruction& instruction) const {
    const std::span<const Id> in = instruction.inputs();
    const DType type = instruction.type;
    require(!is_complex(type) || is_memory(instruction.op), "a complex value was not split");
    if (is_access(instruction.op)) return check_access(instruction);
    switch (instruction.op) {
      case Op::read:
      case Op::assign:
        require(function_[in[0]].op == Op::variable, "not a variable");
        if (instruction.op == Op::read) return require(type == function_[in[0]].type, "wrong type");
        return expect(in.subspan(1), function_[in[0]].type);
      case Op::leave: return require(has(function_[in[0]].op, trait::opens), "not a region");
      case Op::if_: return expect(in, DType::bool_);
      case Op::bit_cast:
        return require(size_of(value_type(in[0])) == size_of(type), "the sizes differ");
      case Op::cast:
      case Op::result: return expect(in, value_type(in[0]));
      case Op::where: expect(in.first(1), DType::bool_); return expect(in.subspan(1), type);
      case Op::ldexp: expect(in.first(1), type); return expect(in.subspan(1), DType::int32);
      case Op::fail: return expect(in, DType::int64);
      case Op::word:
      case Op::table: return require(in.empty() || function_[in[0]].op == Op::word, "not a word");
      case Op::replica: return require(function_[in[0]].op == Op::buffer, "not a buffer");
      case Op::shuffle:
        require(type != DType::bool_, "a bool is shuffled");
        expect(in.first(1), type);
        return expect(in.subspan(1), DType::uint32);
      case Op::ballot:
        require(type == DType::uint32, "wrong type");
        return expect(in, DType::bool_);
      case Op::warp_reduce:
      case Op::block_reduce:
      case Op::block_scan:
      case Op::assume:
      case Op::update:
      case Op::call:
      case Op::subscript: return require(false, "an op was not lowered");
      default:
        if (info(instruction.op).typing != Typing::comparison) return expect(in, type);
        require(type == DType::bool_, "a comparison is not bool");
        return expect(in, value_type(in[0]));
    }
  }

  const Function& function_;
  std::vector<bool> visible_;
  std::vector<Id> open_;
  Id id_ = 0;
};

}  // namespace

void verify(const Function& function) { Verifier(function).run(); }

}  // namespace onepass::detail::inline ir
