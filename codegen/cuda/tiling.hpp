// How an elementwise kernel uses memory, and from that, which elements each thread takes.
#pragma once

#include <span>
#include <vector>

#include "codegen/cuda/source.hpp"

namespace onepass::detail::inline codegen {

/// The memory accesses of one body.
struct Traffic {
  /// Memory that a body accesses once, at the element's own index.
  struct Stream {
    Id memory;
    bool is_written;
  };

  explicit Traffic(const Function& body);

  [[nodiscard]] bool is_stream(Id memory) const;

  std::vector<Stream> streams;
  /// The number of accesses whose index is neither the element's own nor a constant.
  int gathers = 0;
  /// The loads from a buffer that has `flag::transposed`.
  std::vector<Id> transposed_loads;
  /// Whether the body writes to anything but a stream.
  bool scatters = false;
};

struct Tiling {
  int threads = 128;
  /// Elements in a pack, and packs for each thread.
  int length = 1;
  int packs = 1;
  CudaStages::Tile tile = CudaStages::Tile::linear;
};

/// `traffic` has an entry for each body.
Tiling choose_tiling(const Kernel& kernel, std::span<const Traffic> traffic);

}  // namespace onepass::detail::inline codegen
