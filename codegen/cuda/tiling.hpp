// How an elementwise kernel uses memory, and from that, which elements each thread takes.
#pragma once

#include <span>
#include <vector>

#include "ir/kernel/kernel.hpp"

namespace onepass::detail::inline codegen {

struct Traffic {
  /// Memory that a body accesses once, at the element's own index.
  struct Stream {
    Id memory;
    bool is_written;
  };

  explicit Traffic(const Function& body);

  [[nodiscard]] bool is_stream(Id memory) const;

  std::vector<Stream> streams;
  /// Accesses at any other index that is not constant.
  int gathers = 0;
  /// The loads among those from a `crossed` buffer.
  std::vector<Id> crossings;
  /// Whether it stores to anything but a stream.
  bool scatters = false;
};

struct Tiling {
  int threads = 128;
  /// Elements in a pack, and packs for each thread.
  int length = 1;
  int packs = 1;
  /// Whether a tile is a square of the extent. Otherwise its elements are consecutive.
  bool is_square = false;
};

/// `traffic` is that of each body.
Tiling choose_tiling(const Kernel& kernel, std::span<const Traffic> traffic);

}  // namespace onepass::detail::inline codegen
