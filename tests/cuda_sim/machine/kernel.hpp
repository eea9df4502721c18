// A kernel in the form that runs: one flat list of instructions, with every call inlined.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "control.hpp"

namespace onepass::cuda_sim {

inline constexpr int warp_size = 32;

using Word = std::uint64_t;
using Lanes = std::uint32_t;  // One bit for each thread of a warp.
inline constexpr Lanes all_lanes = ~Lanes{0};

constexpr bool has_lane(Lanes lanes, int lane) { return (lanes >> lane & 1) != 0; }

template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

// A row holds one Word for each lane. Constants have negative rows, and registers follow these.
using Row = std::int32_t;
namespace rows {
inline constexpr Row discard = 0;
inline constexpr Row carry = 1;
inline constexpr Row lane = 2;
inline constexpr Row dynamic_shared_size = 3;
inline constexpr Row thread_index = 4;  // This and the next four are three rows each.
inline constexpr Row block_size = 7;
inline constexpr Row block_index = 10;
inline constexpr Row grid_size = 13;
inline constexpr Row scratch = 16;
inline constexpr Row first_register = 19;
}  // namespace rows

// Each space but global has a window of addresses below 2^32, the same in generic addressing as
// in its own. So cvta changes nothing, and an address used in the wrong space is caught.
enum class Space { global, shared, local, param, generic };
inline constexpr int window_bits = 28;
constexpr Word window_of(Space space) { return static_cast<Word>(space) << window_bits; }

// Shared variables lie this far apart, so that an overrun never lands in a neighbour.
inline constexpr Word shared_stride = Word{1} << 20;

enum class Flow { next, branch, exit, warp_collective, warp_match, barrier };
enum class Reduction { none, count, all, any };

struct Warp;
struct Instruction;
using Handler = void (*)(Warp&, const Instruction&, Lanes);

struct Instruction {
  Handler run = nullptr;
  Flow flow = Flow::next;
  Row guard = rows::discard;  // Left so, the instruction is unconditional.
  bool guard_negated = false;
  std::array<Row, 5> operands{};  // Results first.
  int line = 0;
  std::uint64_t Counters::* counter = nullptr;  // If it is of a kind that is counted apart.

  std::size_t target = 0;                 // Of a branch.
  Row members = rows::discard;            // Of a warp collective.
  Reduction reduction = Reduction::none;  // Of a barrier.
  bool is_aligned = false;  // Of a barrier that all threads must enter at this very instruction.

  // Of a memory access.
  Row address = rows::discard;
  Word offset = 0;
  Space space = Space::generic;
  unsigned elements = 1;
  std::uint32_t used_bytes = 0;  // A mask, if some of the bytes are only padding.
  bool read_only = false;
  bool atomic = false;  // Or volatile: either may meet other threads' accesses.
  bool is_update = false;
};

struct Extent {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  std::vector<Word> constants;  // Row -1 comes first.
  Row row_count = rows::first_register;
  std::vector<Extent> parameters;
  std::size_t parameter_size = 0;
  std::vector<Extent> shared_variables{1};  // The first is the dynamic one, sized at launch.
  std::size_t static_shared_size = 0;
  std::size_t frame_size = 0;     // Local variables and the arguments of calls.
  std::size_t local_size = 0;     // Local variables alone.
  std::uint64_t max_threads = 0;  // From its launch bounds, else set when it is loaded.
};

}  // namespace onepass::cuda_sim
