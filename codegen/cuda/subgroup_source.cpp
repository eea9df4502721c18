#include "codegen/cuda/subgroup_source.hpp"

#include <algorithm>

namespace onepass::detail::inline codegen {
namespace {

class SubgroupPrinter : public Printer {
 public:
  SubgroupPrinter(const Function& body, bool is_coalesced, Code& code)
      : Printer(body, code), is_coalesced_(is_coalesced) {}

 private:
  bool print_special(Id id) override {
    const Instruction& instruction = function_[id];
    const std::uint64_t number = instruction.immediate;
    switch (instruction.op) {
      case Op::index: define(id, number == 0 ? "x" : "y"); break;
      case Op::lane: define(id, is_coalesced_ ? "threadIdx.y" : "threadIdx.x % SUBGROUP"); break;
      case Op::exchange:
        define(id, is_coalesced_ ? fmt::format("through_block({}, (threadIdx.y ^ {}) * width + x)",
                                               operands(id), number)
                                 : fmt::format("from_thread<SUBGROUP, {}>({}, threadIdx.x ^ {})",
                                               2 * number, operands(id), number));
        break;
      case Op::first_lane:
        define(id, is_coalesced_
                       ? fmt::format("through_block({}, x)", operands(id))
                       : fmt::format("from_thread<SUBGROUP, SUBGROUP>({}, threadIdx.x & -SUBGROUP)",
                                     operands(id)));
        break;
      case Op::scratch:
        code_.line("{0}* {1} = ({0}*)(cell + {2} * (u32)args[{3}]);",
                   cuda_element_type(instruction.type), name(id), nest_slot_bytes / 16, number);
        break;
      case Op::barrier: code_.line("__syncthreads();"); break;
      // The thread does not return after a fault, because its subgroup would wait for it.
      case Op::fail: code_.line("report(fault, {});", operands(id)); break;
      default: return false;
    }
    return true;
  }

  bool is_coalesced_;
};

bool reads_axis(const Kernel& kernel, std::uint64_t axis) {
  return std::ranges::any_of(kernel.bodies, [&](const Function& body) {
    return std::ranges::any_of(body.code, [&](const Instruction& instruction) {
      return instruction.op == Op::index && instruction.immediate == axis;
    });
  });
}

void print_place(const Kernel& kernel, bool is_coalesced, Code& code) {
  if (is_coalesced) return code.line("const i64 y = tile, x = threadIdx.x;");
  code.line("const i64 index = tile + threadIdx.x / SUBGROUP;");
  code.line("if (index >= count) return;");
  if (kernel.subgroup != 0) return code.line("const i64 y = index;");
  if (!reads_axis(kernel, 1)) return code.line("const i64 x = index;");
  code.line("const i64 y = (u64)index / width, x = index - y * width;");
}

}  // namespace

void print_subgroups(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                     Code& code) {
  const int subgroup = std::max(kernel.subgroup.value_or(0), 1);
  const bool is_coalesced = kernel.subgroup != 0 && reads_axis(kernel, 0);
  source.tile = is_coalesced ? CudaStages::Tile::row : CudaStages::Tile::linear;
  source.block_threads = is_coalesced ? subgroup_block_threads : std::max(subgroup, 128);
  source.tile_elements = is_coalesced ? 1 : source.block_threads / subgroup;
  code.line("constexpr int THREADS = {}, SUBGROUP = {}, TILE = {};", source.block_threads, subgroup,
            source.tile_elements);
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    code.line("");
    code.line("DEVICE void stage_{}({}) {{", body, parameters);
    print_place(kernel, is_coalesced, code);
    SubgroupPrinter(kernel.bodies[body], is_coalesced, code).print();
    code.line("}}");
  }
}

}  // namespace onepass::detail::inline codegen
