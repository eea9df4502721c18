// How much of one memory a kernel reads.
#pragma once

#include <span>

#include "ir/core/layout.hpp"

namespace onepass::detail::inline frontend {

struct Amount {
  std::int64_t count = 0;
  /// If false, `count` is an upper bound.
  bool is_exact = true;
};

/// How many different elements the layouts name between them.
Amount count_union(std::span<const Layout> layouts);

}  // namespace onepass::detail::inline frontend
