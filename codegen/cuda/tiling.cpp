#include "codegen/cuda/tiling.hpp"

#include <algorithm>
#include <bit>

namespace onepass::detail::inline codegen {

Traffic::Traffic(const Function& body) {
  for (Id id = 0; id < body.size(); ++id) {
    const Instruction& access = body[id];
    const Id memory = access.operands[0];
    if (!is_access(access.op) || body[memory].op == Op::table) continue;
    const Op index = body[access.operands[1]].op;
    if (index == Op::index) {
      if (!is_stream(memory)) streams.push_back({memory, access.op == Op::store});
      continue;
    }
    gathers += index == Op::constant ? 0 : 1;
    scatters |= access.op != Op::load;
    if (body[memory].has_flag(flag::transposed)) transposed_loads.push_back(id);
  }
}

bool Traffic::is_stream(Id memory) const {
  return std::ranges::find(streams, memory, &Stream::memory) != streams.end();
}

Tiling choose_tiling(const Kernel& kernel, std::span<const Traffic> traffic) {
  // Bodies that cost more are bound by arithmetic, so unrolling them would only add compile time.
  constexpr std::int64_t heavy = 600;
  constexpr int pack_bytes = 16;
  int widest = 1;
  int loads = 1;
  std::int64_t cost = 0;
  bool gathers = false;
  bool gathers_mostly = false;
  bool transposes = false;
  for (std::size_t i = 0; i < traffic.size(); ++i) {
    const auto& streams = traffic[i].streams;
    for (const Traffic::Stream& stream : streams)
      widest = std::max(widest, size_of(kernel.bodies[i][stream.memory].type));
    const auto reads = std::ranges::count(streams, false, &Traffic::Stream::is_written);
    loads = std::max(loads, static_cast<int>(reads) + traffic[i].gathers);
    cost = std::max(cost, kernel.bodies[i].cost());
    gathers |= traffic[i].gathers > 0;
    gathers_mostly |= traffic[i].gathers >= std::ssize(streams);
    transposes |= !traffic[i].transposed_loads.empty();
  }
  if (cost > heavy) return {};
  // Scratch slots may take all the shared memory that a square would need.
  if (transposes && kernel.scratch_slots == 0) {
    constexpr int packs = 4;
    return {CudaStages::side * CudaStages::side / packs, 1, packs, CudaStages::Tile::square};
  }

  // With packs, neighbouring threads gather from addresses further apart. So a kernel that gathers
  // uses packs only for small elements.
  const bool is_patch = kernel.is_stencil;
  const auto tile = is_patch ? CudaStages::Tile::patch : CudaStages::Tile::linear;
  const int length =
      is_patch || gathers_mostly || (gathers && widest >= 4) ? 1 : pack_bytes / widest;
  // A thread's cell of a scratch slot holds one pack.
  if (kernel.stages.size() > 1 && (!is_patch || kernel.scratch_slots > 0))
    return {.length = length, .tile = tile};
  // Unroll further for gathers of single elements: it takes more loads to keep as many bytes in
  // flight, and gathers often overlap.
  const int loads_in_flight = gathers && length == 1 ? 16 : 4;
  int packs = std::min(ceil_divide(loads_in_flight, loads), 8);
  while (packs > 1 && cost * length * packs > 2 * heavy) packs /= 2;
  if (is_patch) packs = static_cast<int>(std::bit_floor<unsigned>(packs));
  return {.length = length, .packs = packs, .tile = tile};
}

}  // namespace onepass::detail::inline codegen
