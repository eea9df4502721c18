#include <onepass/thread.hpp>

#include "frontend/trace/trace.hpp"
#include "ir/kernel/grid.hpp"

namespace onepass {

detail::Traced detail::trace_geometry(Geometry what, int axis) {
  struct Source {
    std::string_view name;
    Op op;
    std::uint32_t first;
  };
  constexpr std::array<Source, 5> sources{{{"grid", Op::index, 0},
                                           {"grid_size", Op::parameter, grid_slot::threads},
                                           {"thread_idx", Op::thread_index, 0},
                                           {"block_idx", Op::block_index, 0},
                                           {"block_dim", Op::parameter, grid_slot::block}}};
  const Source& source = sources[static_cast<std::size_t>(what)];
  Trace& trace = Trace::current_grid(source.name);
  return trace.declare(trace.builder.add(source.op, DType::int64, {}, source.first + axis));
}

void sync_threads() {
  detail::Trace::current_grid("sync_threads").builder.statement(detail::Op::barrier);
}

void thread_fence() {
  detail::Trace::current_kernel("thread_fence")
      .builder.statement(detail::Op::fence, {}, detail::fence_scope::grid);
}

void block_fence() {
  detail::Trace::current_kernel("block_fence")
      .builder.statement(detail::Op::fence, {}, detail::fence_scope::block);
}

}  // namespace onepass
