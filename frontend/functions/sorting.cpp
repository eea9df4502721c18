// Sorts and partitions. Their nodes sort rows in rising order, so other axes are moved last, and
// other orders are those of keys.
#include "frontend/functions/sorting.hpp"

#include <onepass/select.hpp>

#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Array<> sort_node(Op op, const Shape& shape, std::initializer_list<Array<>> operands) {
  const Array<>& rows = *operands.begin();
  const DType type = op == Op::argsort ? DType::int64 : rows.dtype();
  check_shape(info(op).name, shape, type);
  NodePtr node = pending_node(op, type, shape, rows.target());
  for (const Array<>& operand : operands) {
    NodePtr own = operand_node({&handle_of(operand)}, rows.target());
    const bool lies_in_order =
        own->is_materialised() && own->op == Op::buffer && is_row_major(own->shape, own->strides);
    node->operands.push_back(lies_in_order ? own : whole_node(own, rows.target()));
  }
  node = finish(std::move(node));
  if (must_run_now(*node)) evaluate(*node);
  return Array<>(std::move(node));
}

/// An array as rows to sort, and the way back.
class Rows {
 public:
  Rows(std::string_view function, const Array<>& x, const MaybeInt& axis, bool is_descending)
      : type_(x.dtype()), tag_(tag_of(x)), is_descending_(is_descending) {
    require_real(function, "x", x);
    const Array<> whole = untagged(axis ? x : x.flatten()).astype(computed_type(type_));
    axis_ = axis_of(function, axis.value_or(0), whole);
    const Array<> directed = reversed(swapaxes(whole, axis_, -1));
    // Taking 1 away wraps a missing time around to the greatest key.
    rebind(keys, may_hold_missing_time(tag_) ? directed - 1 : directed);
  }

  [[nodiscard]] Int length() const { return keys.shape()[rank_of(keys) - 1]; }
  /// Both are row-major once they are stored.
  [[nodiscard]] Array<> positions(const Array<>& rows) const {
    const Array<> result = swapaxes(rows, axis_, -1);
    return Array<>(whole_node(handle_of(result), result.target()));
  }
  [[nodiscard]] Array<> values(const Array<>& rows) const {
    const Array<> own = reversed(may_hold_missing_time(tag_) ? rows + 1 : rows);
    return with_tag(positions(own.astype(type_)), tag_);
  }

  /// They rise in the wanted order. Those of halves are floats.
  Array<> keys;

 private:
  [[nodiscard]] Array<> reversed(const Array<>& x) const {
    if (!is_descending_) return x;
    if (!is_integral(x.dtype()) || tag_ != Tag::none) return -x;
    return x.dtype() == DType::bool_ ? Array<>(!x) : (~x).astype(x.dtype());
  }

  DType type_;
  Tag tag_;
  bool is_descending_;
  Int axis_ = 0;
};

Array<> sorted(Op op, const Array<>& rows) { return sort_node(op, rows.shape(), {rows}); }

/// Partitions each row around the elements at the ranks `kth`; `op` is `sort` or `argsort`. It is a
/// stable sort by bytes, which say where among those elements each one belongs.
Array<> partitioned(std::string_view function, Op op, const Rows& rows, const Shape& kth) {
  constexpr std::size_t most_pivots = 16;
  const Int length = rows.length();
  std::vector<Int> ranks;
  for (const Int rank : kth) {
    if (rows.keys.size() > 0 && (rank < -length || rank >= length))
      raise<ValueError>("{}: kth is {}, but the axis has {} elements", function, rank, length);
    ranks.push_back(rank < 0 ? rank + length : rank);
  }
  // A sort is a partition too, and in short rows the faster one.
  const bool is_short = length <= (op == Op::sort ? 4096 : 256);
  if (is_short || ranks.empty() || ranks.size() > most_pivots || rows.keys.size() == 0)
    return sorted(op, rows.keys);
  const Array<> pivots = order_statistics(rows.keys, Array(ranks));
  Array<> part = constant(0, DType::int32);
  for (Int i = 0; i < std::ssize(ranks); ++i) {
    const Array<> pivot = pivots(ellipsis, slice(i, i + 1));
    rebind(part, part + sorts_before(pivot, rows.keys) + !sorts_before(rows.keys, pivot));
  }
  const Array<> bytes = part.astype(DType::uint8);
  return op == Op::argsort ? sorted(op, bytes)
                           : sort_node(Op::sort_by, bytes.shape(), {rows.keys, bytes});
}

/// NumPy's `argsort` and `argpartition` take an array with no axes for a list of one.
Array<> at_least_1d(const Array<>& x) { return rank_of(x) > 0 ? x : x.flatten(); }

Array<> in_rows(const Array<>& rows, const Array<>& positions) {
  return looked_up_along(rows, positions, rank_of(rows) - 1);
}

}  // namespace

Array<> order_statistics(const Array<>& rows, const Array<>& ranks) {
  Shape shape = rows.shape();
  shape[shape.size() - 1] = ranks.shape()[rank_of(ranks) - 1];
  return sort_node(Op::order_statistic, shape, {rows.astype(computed_type(rows.dtype())), ranks});
}

Array<> sort(const Array<>& x, const MaybeInt& axis, const bool& descending) {
  const Rows rows("sort", x, axis, descending);
  return rows.values(sorted(Op::sort, rows.keys));
}

Array<> argsort(const Array<>& x, const MaybeInt& axis, const bool& descending) {
  const Rows rows("argsort", at_least_1d(x), axis, descending);
  return rows.positions(sorted(Op::argsort, rows.keys));
}

Array<> partition(const Array<>& x, const Shape& kth, const MaybeInt& axis) {
  const Rows rows("partition", x, axis, false);
  return rows.values(partitioned("partition", Op::sort, rows, kth));
}

Array<> argpartition(const Array<>& x, const Shape& kth, const MaybeInt& axis) {
  const Rows rows("argpartition", at_least_1d(x), axis, false);
  return rows.positions(partitioned("argpartition", Op::argsort, rows, kth));
}

std::pair<Array<>, Array<>> first_sorted(const Array<>& x, Int k, Int axis, bool is_descending) {
  const TargetOf target({x});
  const Rows rows("top_k", x, axis, is_descending);
  if (k < 0 || k > rows.length())
    raise<ValueError>("top_k: k is {}, and must be from 0 to the axis's {}", k, rows.length());
  const Array<> chosen =
      partitioned("top_k", Op::argsort, rows, {std::max<Int>(k - 1, 0)})(ellipsis, slice(0, k));
  const Array<> keys = in_rows(rows.keys, chosen);
  const Array<> order = sorted(Op::argsort, keys);
  return {rows.values(in_rows(keys, order)), rows.positions(in_rows(chosen, order))};
}

}  // namespace onepass::detail::inline frontend::numpy
