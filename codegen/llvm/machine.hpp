// The processor that code is generated for. One emitter serves them all through these few facts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onepass::detail::inline codegen {

struct Machine {
  std::string triple;
  std::string cpu;
  /// In LLVM's form, "+avx2,-avx512f". Empty means those of `cpu`.
  std::string features{};
  /// Whether to call libmvec. Otherwise each lane calls the scalar function.
  bool has_vector_math = false;
};

/// What a value of `ONEPASS_CPU` leaves of a processor, whose features must all be listed.
Machine restricted(Machine processor, std::string_view choice);

/// This processor, as `ONEPASS_CPU` restricts it. Also sets up LLVM for it. Code for any other kind
/// of processor needs that done by the caller.
const Machine& host_machine();

/// What the instruction set offers.
struct Isa {
  unsigned vector_bits = 128;
  unsigned vector_registers = 16;
  /// Mask registers, and conversions of 64-bit integers.
  bool is_avx512 = false;
  bool has_fma = false;
  /// The letter in the names of its vector maths functions, or 0 to call scalar ones.
  char vector_abi = 0;
  /// Whether prefetch instructions only slow a steady stream down.
  bool follows_streams = false;
};

/// How a body's threads are put on lanes.
struct Lineup {
  /// Rows as short as a thread block's would leave interleaved vectors unfilled.
  bool has_short_rows = false;
  /// Unless 0, the lanes are exactly one subgroup of this size.
  unsigned subgroup = 0;
  /// Unless 0, every tile has whole rows of this many elements.
  unsigned fixed_width = 0;
};

}  // namespace onepass::detail::inline codegen
