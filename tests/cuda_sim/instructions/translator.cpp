// Resolves names, lays out memory, and inlines calls, so that a thread needs no stack.
#include "instructions/translator.hpp"

#include <algorithm>
#include <unordered_map>

#include "fault.hpp"
#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

// Adds a variable to an area that has `used` bytes so far.
Extent place(const ptx::Variable& variable, std::size_t& used) {
  const std::size_t offset =
      (used + variable.alignment - 1) / variable.alignment * variable.alignment;
  used = offset + variable.size;
  return {offset, variable.size};
}

void trap(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  warp.lane = std::countr_zero(lanes);
  fail(Status::launch_failed, "trap");
}

// cudaGraphSetConditional(handle, value)
void set_condition(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](int lane) {
    warp.lane = lane;
    const auto argument = [&](int index, std::size_t size) {
      return load_generic(warp, warp.row(instruction.operands[index])[lane], size);
    };
    warp.launch.conditions[argument(0, sizeof(Word))] = argument(1, sizeof(std::uint32_t)) != 0;
  });
}

class Translator final : Names {
 public:
  Translator(const ptx::Module& module, const GlobalAddresses& globals)
      : module_(module), globals_(globals) {}

  Kernel translate(const ptx::Function& entry) {
    kernel_.name = entry.name;
    kernel_.max_threads = entry.max_threads;
    Scope arguments;
    for (const ptx::Variable& parameter : entry.parameters) {
      kernel_.parameters.push_back(place(parameter, kernel_.parameter_size));
      arguments.addresses[parameter.name] =
          window_of(Space::param) + kernel_.parameters.back().offset;
    }
    try {
      expand(entry, std::move(arguments));
    } catch (const Fault& fault) {
      fail(fault.status, "kernel {}, PTX line {}: {}", entry.name, line_, fault.what());
    }
    kernel_.code.emplace_back().flow = Flow::exit;
    return std::move(kernel_);
  }

 private:
  struct Registers {
    Row first;
    int numbered;
  };

  // Registers and frame space are reused once their scope ends.
  struct Scope {
    std::unordered_map<std::string_view, Registers> registers;
    std::unordered_map<std::string_view, Word> addresses;
    Row next_row = rows::first_register;
    std::size_t frame_used = 0;
    std::size_t local_used = 0;
  };

  // One inlined copy of a function.
  struct Expansion {
    const ptx::Function* function;
    std::unordered_map<std::string_view, std::size_t> labels{};
    std::vector<std::pair<std::size_t, std::string_view>> branches{};
  };
  static constexpr std::string_view end_label = "end of function";

  Row constant(Word value) override {
    const auto [entry, is_new] =
        constants_.try_emplace(value, -1 - static_cast<Row>(constants_.size()));
    if (is_new) kernel_.constants.push_back(value);
    return entry->second;
  }

  Row row(const ptx::Operand& operand) override {
    const std::string_view name = operand.name;
    if (name.empty()) return constant(operand.value);
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    int number = 0;
    for (const char digit : name.substr(stem.size(), 9)) number = 10 * number + (digit - '0');
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      const Scope& scope = scopes_[depth];
      if (const auto found = scope.registers.find(name); found != scope.registers.end()) {
        return found->second.first;
      }
      if (const auto found = scope.registers.find(stem);
          found != scope.registers.end() && number < found->second.numbered) {
        return found->second.first + number;
      }
      if (const auto found = scope.addresses.find(name); found != scope.addresses.end()) {
        return constant(found->second + operand.value);
      }
    }
    for (const ptx::Variable& variable : module_.variables) {
      if (variable.name != name) continue;
      const Word address =
          variable.space == ".shared" ? shared_address(variable) : globals_.at(name);
      return constant(address + operand.value);
    }
    return special_row(name);
  }

  Row special_row(std::string_view name) {
    if (name == "_") return rows::discard;
    if (name == "WARP_SZ") return constant(warp_size);
    if (name == "%laneid") return rows::lane;
    if (name == "%dynamic_smem_size") return rows::dynamic_shared_size;
    const int axis = name.back() - 'x';
    if (axis >= 0 && axis < 3) {
      const std::string_view vector = name.substr(0, name.size() - 1);
      if (vector == "%tid.") return rows::thread_index + axis;
      if (vector == "%ntid.") return rows::block_size + axis;
      if (vector == "%ctaid.") return rows::block_index + axis;
      if (vector == "%nctaid.") return rows::grid_size + axis;
    }
    fail(Status::invalid_ptx, "unknown name '{}'", name);
  }

  Word shared_address(const ptx::Variable& variable) {
    std::size_t& index = shared_indices_[&variable];
    if (index == 0 && variable.size != 0) {
      index = kernel_.shared_variables.size();
      kernel_.shared_variables.push_back(place(variable, kernel_.static_shared_size));
    }
    return window_of(Space::shared) + index * shared_stride;
  }

  void declare(const ptx::Variable& variable) {
    Scope& scope = scopes_.back();
    if (variable.space == ".reg") {
      scope.registers[variable.name] = {scope.next_row, variable.numbered};
      scope.next_row += std::max(variable.numbered, 1);
      kernel_.row_count = std::max(kernel_.row_count, scope.next_row);
    } else if (variable.space == ".shared") {
      scope.addresses[variable.name] = shared_address(variable);
    } else if (variable.space == ".local" || variable.space == ".param") {
      scope.addresses[variable.name] =
          window_of(Space::local) + place(variable, scope.frame_used).offset;
      if (variable.space == ".local") place(variable, scope.local_used);
      kernel_.frame_size = std::max(kernel_.frame_size, scope.frame_used);
      kernel_.local_size = std::max(kernel_.local_size, scope.local_used);
    } else {
      fail(Status::invalid_ptx, "unknown directive '{}'", variable.space);
    }
  }

  void open_scope(Scope scope) {
    if (!scopes_.empty()) {
      scope.next_row = scopes_.back().next_row;
      scope.frame_used = scopes_.back().frame_used;
      scope.local_used = scopes_.back().local_used;
    }
    scopes_.push_back(std::move(scope));
  }

  void expand(const ptx::Function& function, Scope arguments) {
    expansions_.push_back({&function});
    open_scope(std::move(arguments));
    for (const ptx::Statement& statement : function.body) {
      using Kind = ptx::Statement::Kind;
      line_ = statement.line;
      switch (statement.kind) {
        case Kind::instruction: decode(statement); break;
        case Kind::declaration: declare(statement.variable); break;
        case Kind::label: expansions_.back().labels[statement.name] = kernel_.code.size(); break;
        case Kind::branch_targets: break;
        case Kind::open_scope: open_scope({}); break;
        case Kind::close_scope: scopes_.pop_back(); break;
      }
    }
    Expansion& expansion = expansions_.back();
    expansion.labels[end_label] = kernel_.code.size();
    for (const auto& [position, label] : expansion.branches) {
      if (!expansion.labels.contains(label)) fail(Status::invalid_ptx, "unknown label '{}'", label);
      kernel_.code[position].target = expansion.labels[label];
    }
    scopes_.pop_back();
    expansions_.pop_back();
  }

  void decode(const ptx::Statement& statement) {
    Decoder d(statement, *this, kernel_.code);
    const std::size_t first = kernel_.code.size();
    std::uint64_t Counters::* counter = nullptr;
    if (!decode_control(d, statement) && !decode_access(d) && !decode_collective(d) &&
        !decode_bitwise(d)) {
      if (decode_real(d)) {
        if (statement.name.find(".f64") != std::string_view::npos)
          counter = &Counters::double_instructions;
      } else {
        decode_integer(d);
        if (d.opcode() == "div" || d.opcode() == "rem") counter = &Counters::integer_divisions;
      }
    }
    if (counter != nullptr) kernel_.code.at(first).counter = counter;
    d.finish();
  }

  bool decode_control(Decoder& d, const ptx::Statement& statement) {
    const std::string_view op = d.opcode();
    if (op == "bra") {
      branch(d, d.operand(0).name);
    } else if (op == "ret" && expansions_.size() > 1) {
      branch(d, end_label);
    } else if (op == "ret" || op == "exit") {
      d.emit(Flow::exit);
    } else if (op == "trap") {
      d.emit(trap);
    } else if (op == "brx" && d.take("idx") && !statement.guard) {
      indexed_branch(d);
    } else if (op == "call" && !statement.guard) {
      call(d);
    } else {
      return false;
    }
    d.take("uni");
    return true;
  }

  Instruction& branch(Decoder& d, std::string_view label) {
    expansions_.back().branches.emplace_back(kernel_.code.size(), label);
    return d.emit(Flow::branch);
  }

  void indexed_branch(Decoder& d) {
    const auto& body = expansions_.back().function->body;
    const auto table = std::ranges::find(body, d.operand(1).name, &ptx::Statement::name);
    if (table == body.end()) d.refuse();
    for (std::size_t i = 0; i < table->operands.size(); ++i) {
      d.compute({rows::scratch, d.row(0), constant(i)},
                [](std::uint32_t index, std::uint32_t choice) { return index == choice; });
      branch(d, table->operands[i].name).guard = rows::scratch;
    }
    d.emit(trap);
  }

  // call (results), name, (arguments), where either list may be left out.
  void call(Decoder& d) {
    const std::size_t name_index = d.operand(0).name.empty() ? 1 : 0;
    const std::string_view name = d.operand(name_index).name;
    std::vector<Row> actuals;
    for (std::size_t i = 0; i < d.operand_count(); ++i) {
      for (const ptx::Operand& item : d.operand(i).items) actuals.push_back(row(item));
    }
    if (std::ranges::any_of(actuals, [](Row actual) { return actual >= 0; })) d.refuse();
    if (name == "vprintf" && actuals.size() == 3) {
      d.emit(print, {actuals[0], actuals[1], actuals[2]});
      return;
    }
    if (name == "cudaGraphSetConditional" && actuals.size() == 2) {
      d.emit(set_condition, {actuals[0], actuals[1]});
      return;
    }
    const auto callee = std::ranges::find(module_.functions, name, &ptx::Function::name);
    if (callee == module_.functions.end()) fail(Status::invalid_ptx, "unknown function '{}'", name);
    if (std::ranges::count(expansions_, &*callee, &Expansion::function) != 0) {
      fail(Status::invalid_ptx, "'{}' is recursive, which the stand-in cannot run", name);
    }
    if (actuals.size() != callee->results.size() + callee->parameters.size()) d.refuse();
    Scope arguments;
    auto actual = actuals.begin();
    for (const auto* formals : {&callee->results, &callee->parameters}) {
      for (const ptx::Variable& formal : *formals) {
        arguments.addresses[formal.name] = kernel_.constants[-1 - *actual++];
      }
    }
    expand(*callee, std::move(arguments));
  }

  const ptx::Module& module_;
  const GlobalAddresses& globals_;
  Kernel kernel_;
  std::vector<Scope> scopes_;
  std::vector<Expansion> expansions_;
  std::unordered_map<Word, Row> constants_;
  std::unordered_map<const ptx::Variable*, std::size_t> shared_indices_;
  int line_ = 0;
};

}  // namespace

Kernel translate(const ptx::Module& module, const ptx::Function& entry,
                 const GlobalAddresses& globals) {
  return Translator(module, globals).translate(entry);
}

}  // namespace onepass::cuda_sim
