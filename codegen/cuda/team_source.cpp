#include "codegen/cuda/team_source.hpp"

#include <algorithm>

namespace onepass::detail {
namespace {

class TeamPrinter : public Printer {
 public:
  using Printer::Printer;

 private:
  bool print_special(Id id) override {
    const Instruction& instruction = function_[id];
    const std::uint64_t number = instruction.immediate;
    switch (instruction.op) {
      case Op::index: define(id, number == 0 ? "x" : "y"); break;
      case Op::lane: define(id, "threadIdx.x % TEAM"); break;
      case Op::exchange:
        define(id, fmt::format("from_thread<TEAM, {}>({}, threadIdx.x ^ {})", 2 * number,
                               operands(id), number));
        break;
      case Op::first_lane:
        define(id, fmt::format("from_thread<TEAM, TEAM>({}, threadIdx.x & -TEAM)", operands(id)));
        break;
      // The thread goes on, or its team would wait for it.
      case Op::fail: code_.line("report(fault, {});", operands(id)); break;
      default: return false;
    }
    return true;
  }
};

}  // namespace

void print_teams(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                 Code& code) {
  const int team = std::max(kernel.team.value_or(0), 1);
  source.block_threads = std::max(team, 128);
  source.tile_elements = source.block_threads / team;
  code.line("constexpr int THREADS = {}, TEAM = {}, TILE = THREADS / TEAM;", source.block_threads,
            team);
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    code.line("");
    code.line("DEVICE void stage_{}({}) {{", body, parameters);
    code.line("const i64 index = tile + threadIdx.x / TEAM;");
    code.line("if (index >= count) return;");
    code.line(fmt::runtime(kernel.team == 0
                               ? "const i64 y = (u64)index / width, x = index - y * width;"
                               : "const i64 y = index, x = 0;"));
    TeamPrinter(kernel.bodies[body], code).print();
    code.line("}}");
  }
}

}  // namespace onepass::detail
