#include "data/groups/reductions.hpp"

#include <onepass/math.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/reduce.hpp"

namespace onepass::detail::inline data {
namespace {

bool picks_row(Accumulator each) {
  return each == Accumulator::first_row || each == Accumulator::last_row;
}

bool gives_values(const Reduction& reduction) {
  return reduction.values &&
         (picks_row(reduction.accumulator) || reduction.values->kind == ColumnKind::text);
}

Accumulator accumulator_for(Fold fold, DType type) {
  const bool has_integers = is_integral(type);
  switch (fold) {
    case Fold::sum: return has_integers ? Accumulator::integer_sum : Accumulator::sum;
    case Fold::prod: return has_integers ? Accumulator::integer_product : Accumulator::product;
    case Fold::min: return has_integers ? Accumulator::integer_min : Accumulator::min;
    case Fold::max: return has_integers ? Accumulator::integer_max : Accumulator::max;
    case Fold::nanmin: return has_integers ? Accumulator::integer_min : Accumulator::nanmin;
    default: return has_integers ? Accumulator::integer_max : Accumulator::nanmax;
  }
}

/// A fold that has an accumulator of its own, in the accumulator's type. `run` applies that.
Array<> fold_once(Fold fold, const Array<>& values,
                  FunctionRef<Array<>(Accumulator, const Array<>&)> run) {
  const DType type = values.dtype();
  check_type(name_of(fold), fold, type);
  if (is_complex(type)) {
    if (fold == Fold::prod) throw TypeError("groups have no product of complex numbers");
    const Array<> reals = fold_once(fold, real(values), run);
    return make_complex(reals, fold_once(fold, imag(values), run));
  }
  // Flipping the highest bit puts unsigned numbers in the order of signed ones.
  const bool is_flipped = type == DType::uint64 && needs_order(fold);
  const Array<> result = run(accumulator_for(fold, type),
                             is_flipped ? values.astype(DType::int64) ^ INT64_MIN : values);
  return is_flipped ? result ^ INT64_MIN : result;
}

States arrays_in(const StateColumns& columns) {
  States states;
  for (const Column& column : columns) states.push_back(column.values);
  return states;
}

StateColumns columns_of(const States& states) {
  StateColumns columns;
  for (const Array<>& word : states) columns.push_back({word});
  return columns;
}

}  // namespace

const StateColumns* Reductions::find(const std::string& name) const {
  const auto found = known.find(name);
  return found != known.end() ? &found->second.states : nullptr;
}

void Reductions::want(const std::string& name, Reduction reduction) {
  Wanted wanted{{reduction.accumulator}, std::nullopt, reduction.accumulator};
  if (reduction.values && gives_values(reduction)) wanted.source = reduction.values;
  if (reduction.values && reduction.values->kind == ColumnKind::text &&
      !picks_row(wanted.accumulator)) {
    // The empty text is missing, so it loses to any other.
    const bool is_least = wanted.accumulator == Accumulator::min;
    const auto loser = static_cast<std::int32_t>(is_least ? reduction.values->texts->size() : -1);
    wanted.accumulation = {
        is_least ? Accumulator::integer_min : Accumulator::integer_max,
        {where(missing_in(*reduction.values), loser, sort_keys(*reduction.values))}};
  } else if (reduction.values && !wanted.source) {
    wanted.accumulation.inputs = {reduction.values->values};
  }
  wanted_.emplace(name, std::move(wanted));
}

StateColumns Reductions::stand_in(const Reduction& reduction) const {
  if (reduction.values && gives_values(reduction))
    return {blank_like(*reduction.values, groups_.count())};
  return columns_of(empty_states(reduction.accumulator, groups_.count(), groups_.target()));
}

bool Reductions::run() {
  if (wanted_.empty()) return false;
  std::vector<Accumulation> all;
  all.reserve(wanted_.size());
  for (const auto& [name, wanted] : wanted_) all.push_back(wanted.accumulation);
  const std::vector<States> found = groups_.accumulate(all);
  const States* states = found.data();
  for (const auto& [name, wanted] : std::exchange(wanted_, {})) {
    const Array<>& first = (*states)[0];
    StateColumns columns = columns_of(*states++);
    if (wanted.source && groups_.rows() == 0) {
      columns = {blank_like(*wanted.source, groups_.count())};
    } else if (wanted.source) {
      columns = {picks_row(wanted.accumulator) ? rows_at(*wanted.source, first.as<std::int64_t>())
                                               : texts_at_ranks(*wanted.source, first)};
    }
    known.insert_or_assign(name, Known{wanted.accumulator, std::move(columns)});
  }
  return true;
}

void Reductions::merge(const std::map<std::string, Known>& partial) {
  for (const auto& [name, each] : partial) {
    if (const Reduction again{each.accumulator, each.states[0]}; gives_values(again)) {
      want(name, again);
    } else {
      wanted_.emplace(
          name, Wanted{{each.accumulator, arrays_in(each.states), true}, {}, each.accumulator});
    }
  }
  run();
}

std::pair<Array<>, Array<>> variance_of_present(const Array<>& values, std::int64_t ddof,
                                                StatesOf states_of) {
  if (is_complex(values.dtype())) {
    const auto part = [&](const Array<>& own) {
      return variance_of_present(where(isnan(values), std::numeric_limits<float>::quiet_NaN(), own),
                                 ddof, states_of);
    };
    const auto [of_reals, present] = part(real(values));
    return {of_reals + part(imag(values)).first, present};
  }
  const States moments = arrays_in(states_of({Accumulator::moments, Column{values}}));
  return {moments[2] / maximum(moments[0] - ddof, 0), moments[0]};
}

Array<> fold_groups(Fold fold, const Array<>& values, std::int64_t ddof, StatesOf states_of) {
  if (tag_of(values) != Tag::none) {
    return fold_tagged(fold, values, true, [&](Fold each, const Array<>& plain) {
      return fold_groups(each, plain, ddof, states_of);
    });
  }
  const auto folded = [&](Fold each, const Array<>& x) {
    return fold_once(each, x, [&](Accumulator accumulator, const Array<>& reals) {
      return result_of(accumulator, arrays_in(states_of({accumulator, Column{reals}})));
    });
  };
  const auto size = [&] { return states_of({Accumulator::count})[0].values; };
  const DType type = values.dtype();
  const auto nonzero = [&] {
    return is_complex(type) ? values != false : values.astype(DType::bool_);
  };
  const Array<> present = is_integral(type) ? values : where(values == values, values, false);
  // A sum of 64-bit integers could wrap.
  const auto for_mean = [&](const Array<>& x) {
    return is_integral(type) && size_of(type) == 8 ? x.astype(DType::float64) : x;
  };
  const Array<> result = [&]() -> Array<> {
    switch (fold) {
      case Fold::any: return folded(Fold::max, nonzero());
      case Fold::all: return folded(Fold::min, nonzero());
      case Fold::count_nonzero: return folded(Fold::sum, nonzero());
      case Fold::nansum: return folded(Fold::sum, present);
      case Fold::mean: {
        const Array<> total = folded(Fold::sum, for_mean(values));
        return true_divide(total, size());
      }
      case Fold::nanmean: {
        const Array<> total = folded(Fold::sum, for_mean(present));
        return true_divide(total, folded(Fold::sum, values == values));
      }
      case Fold::var:
      case Fold::stddev: {
        const auto [variance, count] = variance_of_present(values, ddof, states_of);
        return where(count < size(), std::numeric_limits<double>::quiet_NaN(),
                     fold == Fold::var ? variance : sqrt(variance));
      }
      default: return folded(fold, values);
    }
  }();
  return result.astype(ir::result_of(fold, type));
}

Array<> scan_groups(Fold fold, const Array<>& values, Groups& groups) {
  if (tag_of(values) != Tag::none) {
    return fold_tagged(fold, values, false, [&](Fold each, const Array<>& plain) {
      return scan_groups(each, plain, groups);
    });
  }
  return fold_once(fold, values,
                   [&](Accumulator accumulator, const Array<>& reals) {
                     return groups.accumulate_running({accumulator, {reals}});
                   })
      .astype(ir::result_of(fold, values.dtype()));
}

}  // namespace onepass::detail::inline data
