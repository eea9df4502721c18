#include "ir/planner/cursor.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Cursor::Cursor(BodyWriter& body, const Nest& nest, const Schedule& schedule,
               const std::set<Id>& terms, std::uint16_t prefetch)
    : body_(&body), nest_(&nest), schedule_(&schedule) {
  for (const Id term : terms) {
    if (nest.graph[term].operand_count == 0) opened_[term] = body.open(term, prefetch);
  }
}

Cursor Cursor::at(std::size_t axis, const Indices& indices) const {
  Cursor inner = *this;
  inner.indices_.emplace_back(axis, indices);
  inner.bound_ |= schedule_->axes[axis].covers;
  return inner;
}

int Cursor::lane_bits() const {
  int bits = 0;
  for (const auto& [axis, indices] : indices_) bits |= indices.step.lane_bits();
  return bits;
}

std::vector<Cursor::Copy> Cursor::copies(AxisSet axes) const {
  std::vector<Copy> all{0};
  Copy unit = 1;
  for (const auto& [axis, indices] : indices_) {
    if ((schedule_->axes[axis].covers & axes) != 0) {
      for (const Copy outer : std::exchange(all, {})) {
        for (int number = 0; number < indices.step.unroll; ++number)
          all.push_back(outer + number * unit);
      }
    }
    unit *= indices.step.unroll;
  }
  return all;
}

Cursor::Copy Cursor::along(AxisSet axes, Copy copy) const {
  Copy kept = 0;
  Copy unit = 1;
  for (const auto& [axis, indices] : indices_) {
    if ((schedule_->axes[axis].covers & axes) != 0)
      kept += copy / unit % indices.step.unroll * unit;
    unit *= indices.step.unroll;
  }
  return kept;
}

template <class Visit>
void Cursor::for_each_bound(Copy copy, const Visit& visit) const {
  for (const auto& [axis, indices] : indices_) {
    visit(axis, indices,
          static_cast<std::int64_t>(copy % indices.step.unroll) * indices.step.lanes);
    copy /= indices.step.unroll;
  }
}

/// A tiny stride is part of the code, so that lanes can share loads.
Value Cursor::stride(Size number, Id owner) const {
  const bool is_fixed =
      number == 0 || number == 1 || (nest_->is_large() && tuning::is_tiny_stride(number));
  return is_fixed ? body_->builder.constant(number.fixed()) : body_->argument(number, owner);
}

// What the copies share is summed from the outermost loop, so the part that an inner loop does not
// change is the very value that was computed before that loop.
Value Cursor::position(const Sizes& strides, Id owner, Copy copy) const {
  Builder& builder = body_->builder;
  Value shared = builder.constant(std::int64_t{0});
  Value own = shared;
  for_each_bound(copy, [&](std::size_t number, const Indices& indices, std::int64_t distance) {
    const Axis& axis = schedule_->axes[number];
    if (const std::optional<Size> step = axis.stride_in(strides)) {
      if (*step != 0 && !axis.is_unrolled()) shared = shared + indices.first * stride(*step, owner);
      if (*step != 0 && distance != 0)
        own = own + builder.constant(distance) * stride(*step, owner);
      return;
    }
    Sizes extents;
    for (const Axis::Dimension& dimension : axis.dimensions) extents.push_back(dimension.extent);
    // All arrays share these arguments, and so the arithmetic.
    constexpr Id arguments_for_axis = 8 * max_rank;
    Id owner_of_next = no_id - 1 - number * arguments_for_axis;
    const std::vector<Value> parts = unravel(
        indices.first, extents, [&](Size each) { return body_->argument(each, owner_of_next--); });
    for (std::size_t i = 0; i < parts.size(); ++i)
      shared = shared + parts[i] * stride(strides[axis.dimensions[i].last], owner);
  });
  return shared + own;
}

Value Cursor::position(const PackLayout& pack, Id owner, Copy copy) const {
  Builder& builder = body_->builder;
  Value shared = builder.constant(std::int64_t{0});
  Value own = shared;
  for_each_bound(copy, [&](std::size_t axis, const Indices& indices, std::int64_t distance) {
    const auto pitch = std::ranges::find(pack.pitches, axis, &PackLayout::Pitch::axis);
    if (pitch == pack.pitches.end()) return;
    const Value step = pitch->is_fixed ? builder.constant(pitch->within.fixed())
                                       : body_->argument(pitch->within, owner);
    if (pitch->tile != 0) shared = shared + indices.tile * body_->argument(pitch->tile, owner);
    shared = shared + indices.within * step;
    own = own + builder.constant(distance) * step;
  });
  return shared + own;
}

Value Cursor::compute(Id term, Copy copy) {
  const Graph& graph = nest_->graph;
  if (const auto pack = packs_.find(term); pack != packs_.end()) {
    return body_->builder.add(Op::load, graph[term].type,
                              {pack->second->memory, position(*pack->second, term, copy)});
  }
  if (graph[term].operand_count == 0)
    return body_->read(term, opened_.at(term), position(term, copy));
  if (is_fold(graph[term].op)) internal_error("a fold is used before its loop");
  std::vector<Value> inputs;
  for (const Id operand : graph.operands(term)) inputs.push_back(values_.at(key(operand, copy)));
  return body_->compute(term, inputs);
}

Value Cursor::value(Id term, Copy copy) {
  const auto is_known = [&](Id each) { return values_.contains(key(each, copy)); };
  for (std::vector<Id> stack{term}; !stack.empty();) {
    const Id next = stack.back();
    const std::span<const Id> operands = nest_->graph.operands(next);
    const auto missing = std::ranges::find_if_not(operands, is_known);
    if (is_known(next)) {
      stack.pop_back();
    } else if (missing != operands.end() && !packs_.contains(next)) {
      stack.push_back(*missing);
    } else {
      define(next, copy, compute(next, copy));
    }
  }
  return values_.at(key(term, copy));
}

std::vector<Value> Cursor::operands(Id fold, Copy copy) {
  std::vector<Value> values;
  for (const Id operand : nest_->graph.operands(fold)) values.push_back(value(operand, copy));
  return values;
}

}  // namespace onepass::detail::inline ir
