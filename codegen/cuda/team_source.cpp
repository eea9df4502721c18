#include "codegen/cuda/team_source.hpp"

#include <algorithm>

namespace onepass::detail {
namespace {

class TeamPrinter : public Printer {
 public:
  TeamPrinter(const Function& body, bool are_abreast, Code& code)
      : Printer(body, code), are_abreast_(are_abreast) {}

 private:
  bool print_special(Id id) override {
    const Instruction& instruction = function_[id];
    const std::uint64_t number = instruction.immediate;
    switch (instruction.op) {
      case Op::index: define(id, number == 0 ? "x" : "y"); break;
      case Op::lane: define(id, are_abreast_ ? "threadIdx.y" : "threadIdx.x % TEAM"); break;
      case Op::exchange:
        define(id, are_abreast_ ? fmt::format("through_block({}, (threadIdx.y ^ {}) * width + x)",
                                              operands(id), number)
                                : fmt::format("from_thread<TEAM, {}>({}, threadIdx.x ^ {})",
                                              2 * number, operands(id), number));
        break;
      case Op::first_lane:
        define(id, are_abreast_ ? fmt::format("through_block({}, x)", operands(id))
                                : fmt::format("from_thread<TEAM, TEAM>({}, threadIdx.x & -TEAM)",
                                              operands(id)));
        break;
      // The thread goes on, or its team would wait for it.
      case Op::fail: code_.line("report(fault, {});", operands(id)); break;
      default: return false;
    }
    return true;
  }

  bool are_abreast_;
};

bool reads_axis(const Kernel& kernel, std::uint64_t axis) {
  return std::ranges::any_of(kernel.bodies, [&](const Function& body) {
    return std::ranges::any_of(body.code, [&](const Instruction& instruction) {
      return instruction.op == Op::index && instruction.immediate == axis;
    });
  });
}

void print_place(const Kernel& kernel, bool are_abreast, Code& code) {
  if (are_abreast) return code.line("const i64 y = tile, x = threadIdx.x;");
  code.line("const i64 index = tile + threadIdx.x / TEAM;");
  code.line("if (index >= count) return;");
  if (kernel.team != 0) return code.line("const i64 y = index;");
  if (!reads_axis(kernel, 1)) return code.line("const i64 x = index;");
  code.line("const i64 y = (u64)index / width, x = index - y * width;");
}

}  // namespace

void print_teams(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                 Code& code) {
  const int team = std::max(kernel.team.value_or(0), 1);
  const bool are_abreast = kernel.team != 0 && reads_axis(kernel, 0);
  source.tile = are_abreast ? CudaStages::Tile::row : CudaStages::Tile::run;
  source.block_threads = are_abreast ? team_block : std::max(team, 128);
  source.tile_elements = are_abreast ? 1 : source.block_threads / team;
  code.line("constexpr int THREADS = {}, TEAM = {}, TILE = {};", source.block_threads, team,
            source.tile_elements);
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    code.line("");
    code.line("DEVICE void stage_{}({}) {{", body, parameters);
    print_place(kernel, are_abreast, code);
    TeamPrinter(kernel.bodies[body], are_abreast, code).print();
    code.line("}}");
  }
}

}  // namespace onepass::detail
