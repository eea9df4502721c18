// The processor that code is generated for. One emitter serves all processors, and knows only these
// few facts about each.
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

/// Restricts a processor as `choice`, a value of `ONEPASS_CPU`, asks. The processor's `features`
/// must list all that it has.
Machine restricted(Machine processor, std::string_view choice);

/// The host's processor, as `ONEPASS_CPU` restricts it. Also initialises LLVM's native target. To
/// generate code for another architecture, the caller must initialise that target.
const Machine& host_machine();

/// What the instruction set offers.
struct Isa {
  unsigned vector_bits = 128;
  unsigned vector_registers = 16;
  /// AVX-512 brings mask registers, and vector conversions of 64-bit integers.
  bool is_avx512 = false;
  bool has_fma = false;
  /// The ISA letter in the names of libmvec's functions, or 0 to call scalar functions.
  char vector_abi = 0;
  /// Whether the hardware prefetcher is best left alone on buffers with `flag::steady`.
  bool follows_streams = false;
  /// Whether x86's control register can have subnormal numbers taken for zero.
  bool has_flush_mode = false;
  /// Whether instructions convert between `float16` and `float32`.
  bool converts_float16 = false;
};

/// How a body's threads are put on lanes.
struct LaneMapping {
  /// Whether rows are as short as a thread block's, and so would not fill interleaved vectors.
  bool has_short_rows = false;
  /// Unless 0, the lanes are exactly one subgroup of this size.
  unsigned subgroup = 0;
  /// Unless 0, every tile has whole rows of this many elements.
  unsigned fixed_width = 0;
};

}  // namespace onepass::detail::inline codegen
