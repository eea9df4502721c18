#include "data/groups/groups.hpp"

#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

#include "data/groups/codes.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data {

Groups::Groups(std::span<const Column> keys, std::int64_t rows, Target target)
    : rows_(rows), target_(target), is_whole_(keys.empty()) {
  const Codes codes = is_whole_ ? Codes{} : encode(keys);
  if (is_whole_ || rows == 0) {
    count_ = is_whole_ ? 1 : 0;
    sizes_ = repeated(rows, count_, target);
    first_rows_ = repeated(0, count_, target);
    ids_ = repeated(0, rows, target);
    order_ = places_ = first_positions(rows, target);
  } else if (suits_chunks(rows, codes.range, target)) {
    find_by_counting(codes.values, codes.range);
  } else {
    find_by_sorting(codes.values.astype(codes.range <= INT32_MAX ? DType::int32 : DType::int64));
  }
}

Groups Groups::without_rows(std::int64_t count, Target target) {
  Groups groups({}, 0, target);
  groups.count_ = count;
  groups.is_whole_ = false;
  return groups;
}

void Groups::find_by_counting(const Positions& codes, std::int64_t range) {
  const Walk& walk = by_code_.emplace(Walk{range, codes.astype<std::int32_t>()});
  const std::vector<States> found = data::accumulate(
      walk, std::vector<Accumulation>{{Accumulator::count}, {Accumulator::first_row}});
  used_codes_ = flatnonzero(found[0][0]);
  count_ = used_codes_.size();
  sizes_ = looked_up(found[0][0].as<std::int64_t>(), used_codes_);
  first_rows_ = looked_up(found[1][0].as<std::int64_t>(), used_codes_);
  eval(sizes_, first_rows_);
}

void Groups::find_by_sorting(const Array<>& codes) {
  const Positions& order = order_.emplace(argsort(codes));
  const Array<> rising = looked_up(codes, order);
  eval(order, rising);
  const Positions changes = flatnonzero(rising(slice(1, {})) != rising(slice({}, -1)));
  const Positions& starts = starts_.emplace(
      concatenate({repeated(0, 1, target_), changes + 1, repeated(rows_, 1, target_)}));
  count_ = changes.size() + 1;
  sizes_ = starts(slice(1, {})) - starts(slice({}, -1));
  first_rows_ = looked_up(order, starts(slice({}, -1)));
  eval(starts, first_rows_);
}

const Positions& Groups::starts() {
  if (!starts_) eval(starts_.emplace(concatenate({repeated(0, 1, target_), cumsum(sizes_)})));
  return *starts_;
}

const Positions& Groups::ids() {
  if (ids_) return *ids_;
  if (by_code_) {
    Positions by_code = repeated(0, by_code_->groups, target_);
    by_code.put(used_codes_, first_positions(count_, target_));
    return ids_.emplace(looked_up(by_code, by_code_->rows));
  }
  Positions begins = repeated(0, rows_, target_);
  begins.put(starts()(slice(1, -1)), 1);
  const Positions found = unsorted(cumsum(begins)).as<std::int64_t>();
  eval(found);
  return ids_.emplace(found);
}

const Positions& Groups::order() {
  if (order_) return *order_;
  // Codes of 16 bits get a counting sort, which is faster.
  const Array<> codes = by_code_.value_or(Walk{}).rows;
  const bool is_narrow = by_code_ && by_code_->groups <= UINT16_MAX;
  eval(order_.emplace(argsort(is_narrow ? codes.astype(DType::uint16) : codes)));
  return *order_;
}

const Positions& Groups::places() {
  if (places_) return *places_;
  Positions found = uninitialised(DType::int64, {rows_}, target_).as<std::int64_t>();
  found.put(order(), first_positions(rows_, target_));
  return places_.emplace(found);
}

Array<> Groups::sorted(const Array<>& values) {
  return is_whole_ ? values : looked_up(values, order());
}

Array<> Groups::unsorted(const Array<>& values) {
  return is_whole_ ? values : looked_up(values, places());
}

std::vector<States> Groups::accumulate(std::span<const Accumulation> all) {
  std::vector<States> states;
  if (is_whole_ && rows_ > 0 && std::ranges::all_of(all, &Accumulation::merges))
    return data::accumulate({1, repeated(0, rows_, target_)}, all);
  if (rows_ == 0 || is_whole_) {
    for (const Accumulation& each : all) {
      states.push_back(is_whole_ ? accumulate_whole(each, rows_, target_)
                                 : empty_states(each.accumulator, count_, target_));
    }
  } else if (by_code_) {
    states = data::accumulate(*by_code_, all);
    for (States& words : states) {
      for (Array<>& word : words) rebind(word, looked_up(word, used_codes_));
    }
  } else {
    return data::accumulate({count_, order(), starts()}, all);
  }
  eval(states);
  return states;
}

Array<> Groups::accumulate_running(const Accumulation& one) {
  return data::accumulate_running({count_, order(), starts()}, one);
}

}  // namespace onepass::detail::inline data
