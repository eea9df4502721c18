// Kernels as CUDA C++, and what the runtime must know to launch them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/kernel/grid.hpp"
#include "ir/kernel/kernel.hpp"

namespace onepass::detail::inline codegen {

inline constexpr const char* cuda_entry_name = "onepass_kernel";

/// A kernel's parameters may take this many bytes on any card and toolkit.
inline constexpr std::size_t cuda_least_parameter_limit = 4096;
/// The limit from CUDA 12.1 and compute capability 7.0 on.
inline constexpr std::size_t cuda_large_parameter_limit = 32764;

/// Scratch slots are shared memory, and this many fill the 48 KiB that every card gives a block.
inline constexpr std::uint32_t cuda_max_scratch_slots = 24;

/// What is left of them for a nest, beside the cells through which a block exchanges values.
inline constexpr std::int64_t cuda_nest_scratch_bytes = 45 << 10;

/// Replicas are shared memory too, for kernels that have no other.
inline constexpr std::int64_t cuda_replica_bytes = 32 << 10;

/// What the first thread to fail leaves in pinned host memory.
struct CudaReport {
  Fault fault;
  std::int64_t tag = 0;
  std::int64_t has_claimed = 0;
};

/// Needed only by a kernel that may fail.
struct CudaFaults {
  /// The address of a word of device memory, which is 0 until a thread fails.
  std::uint64_t claim = 0;
  CudaReport* report = nullptr;
  std::int64_t tag = 0;

  bool operator==(const CudaFaults&) const = default;
};

/// The first parameter of every kernel.
struct CudaHead {
  /// Each kind of kernel has its own use for them.
  std::array<std::int64_t, 4> words{};
  CudaFaults faults;

  bool operator==(const CudaHead&) const = default;
};

/// The second and last parameter of every kernel is its table of 64-bit words: by value if that
/// fits the parameter limit, else a pointer to device memory.
struct CudaSource {
  std::string text;
  bool table_is_by_value = true;
  /// Whether products and sums may be fused. The compiler allows that everywhere or nowhere.
  bool may_contract = false;
};

/// An array kernel. The head's words are the launch's count and width, and whether it is aligned
/// and in place. The table is the launch's arguments followed by `schedule` and, if that is not
/// empty, by the count and width of each chain. Any grid covers all the work: blocks stride over
/// tiles in x, and over chains in y.
struct CudaStages : CudaSource {
  enum class Tile : std::uint8_t {
    /// Consecutive indices.
    linear,
    /// A square of the extent, with this `side`.
    square,
    /// `patch_rows` rows of the extent, and a column for each thread.
    patch,
    /// One row of the extent. The block is as wide as the row, and its height is the subgroup size.
    row,
  };
  Tile tile = Tile::linear;
  /// Threads in a block. For `Tile::row`, the upper limit.
  int block_threads = 0;
  /// The indices that one block covers at a time, for `Tile::linear`.
  std::int64_t tile_elements = 0;
  static constexpr int side = 32;
  static constexpr int patch_rows = 16;
  std::uint32_t chains = 0;
  /// The words that tell the kernel which stages each chain has. Empty if there is one stage.
  std::vector<std::uint64_t> schedule;

  /// The launch may pass `aligned` as true only if each such argument is a multiple of its `bytes`.
  struct Alignment {
    std::uint32_t argument;
    std::uint32_t bytes;
  };
  std::vector<Alignment> alignments;
};

CudaStages cuda_source(Kernel kernel, std::size_t parameter_limit);

/// The head's first three words are added to `blockIdx`, so several launches can cover a grid that
/// is too large for one. Threads beyond the grid's size do nothing.
struct CudaGrid : CudaSource {
  /// The dynamic shared memory that the launch must ask for.
  std::int64_t shared_bytes = 0;
  std::size_t table_words = 0;
  bool may_fail = false;
  /// Each block has replicas, and strides over the user's blocks to make them pay. So one launch of
  /// any size covers the grid.
  bool strides = false;
};

/// With a `block_bound`, the compiler leaves enough registers for a block of that many threads.
CudaGrid cuda_source(const Function& thread, std::size_t parameter_limit,
                     std::int64_t block_bound = 0);

}  // namespace onepass::detail::inline codegen
