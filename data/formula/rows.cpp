#include "data/formula/rows.hpp"

namespace onepass::detail::inline data::formula {

Groups& Rows::groups() {
  if (scope_.grouping != nullptr) return scope_.grouping->groups;
  if (whole_) return *whole_;
  if (operands_.empty() || operands_[0].as<None>() != nullptr) {
    if (!scope_.target)
      throw TypeError("there is no table whose rows could be counted; name an array");
    return whole_.emplace(std::span<const Column>(), scope_.shape_of_constant[0], *scope_.target);
  }
  const Array<> values = column_of(operands_[0]).values;
  if (values.shape().size() != 1)
    raise<ShapeError>("a column is needed, not an array of shape {}",
                      ir::to_string(values.shape()));
  return whole_.emplace(std::span<const Column>(), values.size(), values.target());
}

StateColumns Rows::states_of(const Reduction& reduction) {
  const std::string name = reduction.values ? fmt::format("{} {}", key_, asked_++) : count_name;
  if (scope_.grouping == nullptr) {
    Reductions alone(groups());
    alone.want(name, reduction);
    alone.run();
    return alone.known.at(name).states;
  }
  Reductions& shared = scope_.grouping->reductions;
  if (const StateColumns* states = shared.find(name)) return *states;
  if (!are_operands_pending_) shared.want(name, reduction);
  is_pending_ = true;
  return shared.stand_in(reduction);
}

Array<> Rows::fold(Fold fold, const Array<>& values, std::int64_t ddof) {
  if (needs_order(fold)) require_rows();
  return fold_groups(fold, values, ddof, [&](const Reduction& each) { return states_of(each); });
}

Term Rows::reduced(const Column& column) const {
  if (are_grouped() || column.kind == ColumnKind::text) return term_of(column);
  return term_of(column.tagged().reshape({}));
}

void Rows::require_rows() {
  if (groups().is_whole() && groups().rows() == 0)
    throw ShapeError("there are no rows to choose from");
}

}  // namespace onepass::detail::inline data::formula
