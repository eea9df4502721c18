#include "ir/planner/row_terms.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

bool moves_along(const FusionGroup& group, Id term) {
  return std::ranges::any_of(select_axes(group.terms[term].access.first.strides, group.inner),
                             [](std::int64_t stride) { return stride != 0; });
}

RowTerms::RowTerms(RowThread& thread, const std::set<Id>& terms, std::uint16_t prefetch)
    : thread_(thread), body_(thread.body), graph_(thread.body.group().graph), terms_(terms) {
  if (thread.schedule.pieces() > 1 && thread.schedule.subgroup > 1)
    prefetch = flag::prefetch_far | flag::steady;
  if (thread.schedule.chunk_width > 0) prefetch = flag::prefetch_near | flag::steady;
  for (const Id term : terms) {
    if (graph_[term].operand_count > 0) continue;
    const Value memory = body_.open(term, prefetch);
    if (moves_along(body_.group(), term)) {
      track(term);
      tracks_[term].memory = memory;
    } else {
      fixed_[term] = body_.read(term, memory, thread.row_start(term));
    }
  }
  compute_fixed();
}

void RowTerms::add_fixed(Id known, Value value) {
  fixed_[known] = value;
  compute_fixed();
}

void RowTerms::compute_fixed() {
  const auto is_fixed = [&](Id term) { return fixed_.contains(term); };
  for (const Id term : terms_) {
    const std::span<const Id> operands = graph_.operands(term);
    if (operands.empty() || is_fold(graph_[term].op) || is_fixed(term) ||
        !std::ranges::all_of(operands, is_fixed)) {
      continue;
    }
    std::vector<Value> values;
    for (const Id operand : operands) values.push_back(fixed_[operand]);
    fixed_[term] = body_.compute(term, values);
  }
}

void RowTerms::track(Id term) {
  const FusionGroup& group = body_.group();
  const std::int64_t step = thread_.space.along().last_stride(
      select_axes(group.terms[term].access.first.strides, group.inner));
  tracks_[term] = {.memory = {},
                   .row_start = thread_.row_start(term),
                   .step = step == 1   ? Value{}
                           : step == 0 ? body_.builder.constant(std::int64_t{0})
                                       : body_.argument(step)};
}

void RowTerms::start_line(Value line) {
  const FusionGroup& group = body_.group();
  IndexSpace::Indexer indexer(thread_.space.along(), line.like(0), line, body_.arguments());
  for (auto& [term, track] : tracks_) {
    track.line_start = track.row_start;
    if (thread_.schedule.lines == 1) continue;
    const Shape strides = select_axes(group.terms[term].access.first.strides, group.inner);
    track.line_start = track.row_start + indexer.offset(strides);
  }
}

Value RowTerms::position(Id term, Value column) {
  const Track& track = tracks_.at(term);
  return track.line_start + (track.step ? column * track.step : column);
}

Value RowTerms::at(Id term, Value column, Values& values) {
  const auto find = [&](Id wanted) {
    const auto found = values.find(wanted);
    return found != values.end()     ? found->second
           : fixed_.contains(wanted) ? fixed(wanted)
                                     : Value{};
  };
  for (std::vector<Id> stack{term}; !stack.empty();) {
    const Id next = stack.back();
    const std::span<const Id> operands = graph_.operands(next);
    const auto missing = std::ranges::find_if(operands, [&](Id operand) { return !find(operand); });
    if (find(next)) {
      stack.pop_back();
    } else if (missing != operands.end()) {
      stack.push_back(*missing);
    } else if (operands.empty()) {
      values[next] = body_.read(next, tracks_.at(next).memory, position(next, column));
    } else {
      std::vector<Value> inputs;
      for (const Id operand : operands) inputs.push_back(find(operand));
      values[next] = body_.compute(next, inputs);
    }
  }
  return find(term);
}

std::vector<Value> RowTerms::element(Id fold, Value column, Values& values) {
  std::vector<Value> operands;
  for (const Id operand : graph_.operands(fold)) operands.push_back(at(operand, column, values));
  return operands;
}

}  // namespace onepass::detail::inline ir
