// The entry function of an array kernel: a block takes one tile after another through the stages of
// a chain.
#include <fmt/format.h>

#include "codegen/cuda/elementwise_source.hpp"
#include "codegen/cuda/subgroup_source.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// The words of `CudaStages::schedule`. First, where each chain starts in the table, and where the
/// last chain ends. Then a word for each stage, with its body in the high half and its first
/// argument in the low half.
std::vector<std::uint64_t> schedule_of(const Kernel& kernel, std::uint32_t chains) {
  if (kernel.stages.size() == 1) return {};
  std::vector<std::uint64_t> words(chains + 1, kernel.argument_count + chains + 1);
  for (const Stage& stage : kernel.stages) {
    words.push_back(std::uint64_t{stage.body} << 32 | stage.first_argument);
    words[stage.chain + 1] = kernel.argument_count + words.size();
  }
  return words;
}

void print_dispatch(const Kernel& kernel, std::string_view arguments, Code& code) {
  code.line("for (u32 stage = starts[chain]; stage < starts[chain + 1]; ++stage) {{");
  code.line("const u64* args = table.words + (u32)table.words[stage];");
  code.line("switch (table.words[stage] >> 32) {{");
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    code.line("case {0}: stage_{0}({1}); break;", body, arguments);
  }
  code.line("}}");
  code.line(
      R"(asm volatile("" ::: "memory");  // The next stage may read a cell as another type.)");
  code.line("}}");
}

/// An expression for the first index of the tile that the generated variable `tile` names.
std::string_view first_index(CudaStages::Tile tile) {
  switch (tile) {
    case CudaStages::Tile::square:
    case CudaStages::Tile::patch: return "Tile(tile, width).first";
    case CudaStages::Tile::row: return "tile * width";
    default: return "tile";
  }
}

}  // namespace

CudaStages cuda_source(Kernel kernel, std::size_t parameter_limit) {
  for (Function& body : kernel.bodies) body = flush_in_software(body);
  const StrictFloats strict;
  CudaStages source;
  source.may_contract = may_contract(kernel.bodies);
  source.chains = kernel.stages.back().chain + 1;
  source.schedule = schedule_of(kernel, source.chains);

  const bool has_scratch = kernel.scratch_slots > 0;
  const std::string parameters = fmt::format(
      "const u64* args, i64 tile, i64 count, i64 width, bool aligned, bool in_place, const Faults& "
      "fault{}",
      has_scratch ? ", uint4* cell" : "");
  // The stages of a nest share the block's scratch memory, and others give each thread its own.
  const std::string_view cell = kernel.subgroup ? ", scratch" : ", scratch + threadIdx.x";
  Code code;
  code.line("");
  (kernel.subgroup ? print_subgroups : print_elementwise)(kernel, parameters, source, code);

  const bool has_patches = source.tile == CudaStages::Tile::patch;
  const std::string arguments =
      fmt::format("args, {}, count, width, aligned, in_place, head.faults{}",
                  has_patches ? "patch.first + row * width" : "tile", has_scratch ? cell : "");
  const bool is_scheduled = !source.schedule.empty();
  const std::size_t first_count = kernel.argument_count + source.schedule.size();
  const std::string head_and_table = code.declare_table(
      source, first_count + (is_scheduled ? 2 * source.chains : 0), parameter_limit);
  // Without a least number of blocks, the assembler spills the sums of columns to fit one more.
  code.line(R"(extern "C" __global__ void __launch_bounds__(THREADS{}))",
            kernel.subgroup && source.tile == CudaStages::Tile::row ? ", 2" : "");
  code.line("{}({}) {{", cuda_entry_name, head_and_table);
  code.line("i64 count = head.words[0], width = head.words[1];");
  code.line("const bool aligned = head.words[2] != 0, in_place = head.words[3] != 0;");
  if (has_scratch) {
    code.line("__shared__ uint4 scratch[{} * {}];", kernel.scratch_slots,
              kernel.subgroup ? std::to_string(nest_slot_bytes / 16) : "THREADS");
  }
  if (is_scheduled) {
    code.line("const u64* starts = table.words + {};", kernel.argument_count);
    code.line("for (u32 chain = blockIdx.y; chain < {}; chain += gridDim.y) {{", source.chains);
    code.line("count = table.words[{} + 2 * chain];", first_count);
    code.line("width = table.words[{} + 2 * chain];", first_count + 1);
  } else {
    code.line("const u64* args = table.words;");
  }
  code.line("for (i64 tile = (i64)blockIdx.x * TILE; {} < count; tile += (i64)gridDim.x * TILE) {{",
            first_index(source.tile));
  if (has_patches) {
    code.line("const Tile patch(tile, width);");
    code.line("if (patch.left + threadIdx.x >= width) continue;");
    code.line("#pragma unroll 1");
    code.line("for (int row = 0; row < {} && patch.first + row * width < count; row += PACKS) {{",
              CudaStages::patch_rows);
  }
  is_scheduled ? print_dispatch(kernel, arguments, code) : code.line("stage_0({});", arguments);
  if (has_patches) code.line("}}");
  code.line("}}");
  if (is_scheduled) code.line("}}");
  code.line("}}");
  source.text = code.finish();
  return source;
}

}  // namespace onepass::detail::inline codegen
