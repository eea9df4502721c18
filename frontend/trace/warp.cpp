#include <onepass/warp.hpp>

#include "frontend/trace/trace.hpp"
#include "ir/kernel/grid.hpp"

namespace onepass {
namespace detail::inline frontend {
namespace {

/// The lane that a shuffle reads, or the thread's own if that one is outside the warp.
Value source_lane(Shuffle kind, Value number) {
  const Value by = number.to(DType::uint64);
  if (kind == Shuffle::index) return (by & by.like(warp_size - 1)).to(DType::uint32);
  const Value own = by.builder->add(Op::lane, DType::int64, {}).to(DType::uint64);
  const Value other = kind == Shuffle::up ? own - by : kind == Shuffle::down ? own + by : own ^ by;
  return select(other < by.like(warp_size), other, own).to(DType::uint32);
}

Value summand(Trace& trace, const TracedOperand& operand) {
  const Value x = trace.read(operand);
  return x.to(promoted(x.type()));
}

}  // namespace

Traced trace_lane() {
  Trace& trace = Trace::current_grid("lane_id");
  return trace.declare(trace.builder.add(Op::lane, DType::int64, {}));
}

Traced trace_shuffle(Shuffle kind, const TracedOperand& value, const TracedOperand& lane) {
  constexpr std::array names{"shuffle", "shuffle_up", "shuffle_down", "shuffle_xor"};
  Trace& trace = Trace::current_grid(names[static_cast<std::size_t>(kind)]);
  const Value x = trace.read(value);
  const Value source = source_lane(kind, trace.read(lane));
  return trace.declare(trace.builder.add(Op::shuffle, x.type(), {x, source}));
}

Traced trace_vote(Vote kind, const TracedOperand& condition) {
  constexpr std::array names{"ballot", "warp_any", "warp_all"};
  Trace& trace = Trace::current_grid(names[static_cast<std::size_t>(kind)]);
  const Value holds = trace.read(condition).to(DType::bool_);
  const Value lanes =
      trace.builder.add(Op::ballot, DType::uint32, {kind == Vote::all ? ~holds : holds});
  if (kind == Vote::ballot) return trace.declare(lanes);
  return trace.declare(kind == Vote::all ? lanes == lanes.like(0) : lanes != lanes.like(0));
}

Traced trace_reduce(Op scope, Op op, const TracedOperand& value) {
  const std::string_view what = op == Op::add ? "sum" : op == Op::minimum ? "min" : "max";
  Trace& trace =
      Trace::current_grid(fmt::format("{}_{}", scope == Op::warp_reduce ? "warp" : "block", what));
  const Value x = op == Op::add ? summand(trace, value) : trace.read(value);
  const Value wide = is_half(x.type()) ? x.to(DType::float32) : x;
  return trace.declare(
      trace.builder.add(scope, wide.type(), {wide}, static_cast<std::uint64_t>(op)).to(x.type()));
}

Traced trace_scan(const TracedOperand& value, ScanOptions options) {
  Trace& trace = Trace::current_grid("block_scan");
  const Value x = summand(trace, value);
  return trace.declare(trace.builder.add(Op::block_scan, x.type(), {x}, options.exclusive ? 1 : 0));
}

}  // namespace detail::inline frontend

void sync_warp() {
  detail::Trace::current_grid("sync_warp").builder.statement(detail::Op::warp_barrier);
}

}  // namespace onepass
