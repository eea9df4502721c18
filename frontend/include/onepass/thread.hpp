// What a kernel's thread knows about itself. Axes come x first, as in CUDA.
#pragma once

#include <cstdint>
#include <onepass/expr.hpp>
#include <string_view>

namespace onepass {

namespace detail::inline frontend {

enum class Geometry : std::uint8_t { grid, grid_size, thread_idx, block_idx, block_dim };

ONEPASS_API Traced trace_geometry(Geometry what, int axis);
ONEPASS_API void trace_print(std::string_view format, std::initializer_list<TracedOperand> values);

struct Index2 {
  Expr<std::int64_t> x, y;
};

struct Index3 {
  Expr<std::int64_t> x, y, z;
};

template <int N>
auto geometry(Geometry what) {
  static_assert(N >= 1 && N <= 3, "onepass: a grid has 1, 2 or 3 axes");
  const auto along = [&](int axis) { return Expr<std::int64_t>(trace_geometry(what, axis)); };
  if constexpr (N == 1) return along(0);
  if constexpr (N == 2) return Index2{along(0), along(1)};
  if constexpr (N == 3) return Index3{along(0), along(1), along(2)};
}

}  // namespace detail::inline frontend

/// The thread's index in the whole grid: one `Expr<int64_t>`, or `N` of them named x, y and z.
template <int N>
[[nodiscard]] auto grid() {
  return detail::geometry<N>(detail::Geometry::grid);
}

/// The number of threads in the grid along each of the first `N` axes.
template <int N>
[[nodiscard]] auto grid_size() {
  return detail::geometry<N>(detail::Geometry::grid_size);
}

[[nodiscard]] inline detail::Index3 thread_idx() {
  return detail::geometry<3>(detail::Geometry::thread_idx);
}
[[nodiscard]] inline detail::Index3 block_idx() {
  return detail::geometry<3>(detail::Geometry::block_idx);
}
[[nodiscard]] inline detail::Index3 block_dim() {
  return detail::geometry<3>(detail::Geometry::block_dim);
}

/// Waits for all threads of the block that have not called `return_`.
ONEPASS_API void sync_threads();

/// A thread that sees the result of a later atomic of this thread, through an atomic of its own,
/// also sees all that this thread wrote before the fence. `block_fence` works within a block.
ONEPASS_API void thread_fence();
ONEPASS_API void block_fence();

/// Writes a line to standard output by the time the launch returns. Braces are as in fmt.
template <detail::Traceable... X>
void print_(std::string_view format, X... values) {
  detail::trace_print(format, {detail::traced_operand(values)...});
}

}  // namespace onepass
