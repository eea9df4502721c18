#include "data/groups/matches.hpp"

#include <onepass/arrange.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

#include "data/groups/codes.hpp"
#include "data/table/text_coder.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data {
namespace {

/// What is left of a 64-bit integer beyond the nearest double.
Array<> beyond_double(const Column& column) {
  const Array<>& x = column.values;
  if (!is_integral(x.dtype()) || size_of(x.dtype()) < 8) return zeros_like(x).astype<int>();
  const Array<double> near = x.astype<double>();
  // A quarter of the double fits in `int64`, and the difference wraps as it should.
  const Positions rounded =
      where(abs(near) < 0x1p62, near.astype<std::int64_t>(), (near / 4).astype<std::int64_t>() * 4);
  return (x.astype<std::int64_t>() - rounded).astype<int>();
}

/// Adds keys over the rows of both sides, which are equal and ordered as the values are.
void add_joint_keys(const KeyPair& pair, std::vector<Column>& keys) {
  const auto& [left, right] = pair;
  if (left.kind == ColumnKind::text) {
    TextCoder coder;
    std::vector<Array<>> codes;
    for (const Column* side : {&left, &right}) codes.push_back(recoded(*side, coder));
    keys.push_back({concatenate(codes)});
    return;
  }
  const DType a = left.values.dtype();
  const DType b = right.values.dtype();
  const auto is_wide = [](DType type) { return is_integral(type) && size_of(type) == 8; };
  const DType both = common_type(std::array{a, b});
  if (is_integral(both) || (!is_wide(a) && !is_wide(b))) {
    const Array<> joint = concatenate({left.values.astype(both), right.values.astype(both)});
    // A missing value is the least `int64`, which would make the range of codes vast.
    const bool has_tag = may_hold_missing_time(left.tag()) || may_hold_missing_time(right.tag());
    // Beside a plain `int64`, for which that is a value, it has to stay one.
    const bool is_plain =
        left.tag() != right.tag() && (left.tag() == Tag::none ? a : b) == DType::int64;
    keys.push_back(Column::of(with_tag(joint, has_tag && !is_plain ? Tag::integer : Tag::none)));
    return;
  }
  keys.push_back({concatenate({left.values.astype<double>(), right.values.astype<double>()})});
  keys.push_back({concatenate({beyond_double(left), beyond_double(right)})});
}

/// The codes of the left rows, and then of the right ones.
Codes joint_codes(std::span<const KeyPair> pairs) {
  std::vector<Column> keys;
  for (const KeyPair& pair : pairs) add_joint_keys(pair, keys);
  return encode(keys);
}

Array<bool> any_missing(std::span<const KeyPair> keys, Column KeyPair::* side) {
  Array<bool> any = missing_in(keys[0].*side);
  for (const KeyPair& pair : keys.subspan(1)) rebind(any, any || missing_in(pair.*side));
  return any;
}

}  // namespace

Matches::Matches(std::span<const KeyPair> keys) {
  Codes codes = joint_codes(keys);
  // A table with a place for each code is faster than a sort, as long as it is not mostly empty.
  if (codes.range > 4 * codes.values.size() + (1 << 20)) codes = compacted(codes);
  const std::int64_t rows = keys[0].left.values.size();
  range_ = codes.range;
  left_ = where(any_missing(keys, &KeyPair::left), range_, codes.values(slice(0, rows)));
  right_ = where(any_missing(keys, &KeyPair::right), range_ + 1, codes.values(slice(rows, {})));
}

Array<> Matches::last_rows(const Positions& codes, std::int64_t unmatched) const {
  const DType type = codes.size() <= INT32_MAX ? DType::int32 : DType::int64;
  Array<> rows(constant_node(type, {range_ + 2}, codes.target(), -1));
  rows.put(codes, first_positions(codes.size(), codes.target()).astype(type));
  rows.assign({unmatched}, -1);
  eval(rows);
  return rows;
}

Array<bool> Matches::left_is_matched() const {
  return (looked_up(last_rows(right_, range_ + 1), left_) >= 0).as<bool>();
}

Array<bool> Matches::right_is_matched() const {
  return (looked_up(last_rows(left_, range_), right_) >= 0).as<bool>();
}

Matches::Pairs Matches::pairs(bool keeps_unmatched, FunctionRef<void(double)> check) const {
  const Array<> last = last_rows(right_, range_ + 1);
  // If no right key repeats, each left row has at most one match.
  if ((count_nonzero(last >= 0) == count_nonzero(right_ < range_)).item<bool>()) {
    const Array<> found = looked_up(last, left_);
    eval(found);
    if (keeps_unmatched) return {std::nullopt, found.astype<std::int64_t>()};
    const Positions rows = flatnonzero(found >= 0);
    if (rows.size() == found.size()) return {std::nullopt, found.astype<std::int64_t>()};
    return {rows, looked_up(found, rows).astype<std::int64_t>()};
  }

  const Positions sizes = bincount(right_, {.minlength = range_ + 2});
  const Positions matched = looked_up(sizes, left_);
  const Positions copies = maximum(matched, keeps_unmatched ? 1 : 0);
  eval(copies);
  check(sum(copies.astype<double>()).item());
  const Positions rows = repeat(first_positions(left_.size(), left_.target()), copies);
  // From a pair's own number to its right row's place among those sorted by code.
  const Positions offsets = looked_up(cumsum(sizes) - sizes, left_) - (cumsum(copies) - copies);
  eval(rows, offsets);
  const Array<bool> has_match = looked_up(matched, rows) > 0;
  const Positions places = first_positions(rows.size(), rows.target()) + looked_up(offsets, rows);
  return {rows, where(has_match, looked_up(argsort(right_), where(has_match, places, 0)), -1)};
}

Positions nearest_rows(std::span<const KeyPair> keys, bool looks_ahead) {
  const std::int64_t rows = keys[0].left.values.size();
  const Positions present = flatnonzero(!any_missing(keys, &KeyPair::right));
  if (rows == 0 || present.size() == 0) return repeated(-1, rows, present.target());

  const Positions codes = joint_codes(keys).values;
  const Positions by_code = argsort(looked_up(codes, present + rows));
  const Positions order = looked_up(present, by_code);
  const Positions places = searchsorted(looked_up(codes, order + rows), codes(slice(0, rows)),
                                        looks_ahead ? "left" : "right") -
                           (looks_ahead ? 0 : 1);
  const Positions found = looked_up(order, clip(places, 0, order.size() - 1));
  eval(places, found);
  Array<bool> is_found = 0 <= places && places < order.size() && !any_missing(keys, &KeyPair::left);
  if (keys.size() > 1) {
    const Positions exact = joint_codes(keys.first(keys.size() - 1)).values;
    rebind(is_found, is_found && exact(slice(0, rows)) == looked_up(exact, found + rows));
  }
  return where(is_found, found, -1);
}

}  // namespace onepass::detail::inline data
