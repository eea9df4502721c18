// The step of a plan that runs a subgraph: a recorded function, or a loop.
#pragma once

#include <unordered_map>

#include "ir/planner/lifetimes.hpp"

namespace onepass::detail::inline ir {

class InvocationWriter {
 public:
  InvocationWriter(const Graph& graph, const Lifetimes& lifetimes, const CostModel& model)
      : graph_(graph), lifetimes_(lifetimes), model_(model) {}

  /// Adds the launch of the group with this number.
  void write(const FusionGroup& group, std::size_t number, DraftPlan& plan);

 private:
  std::shared_ptr<const Subgraph> specialise(const FusionGroup& group, Id invoke);

  const Graph& graph_;
  const Lifetimes& lifetimes_;
  const CostModel& model_;
  /// By the hash of the callee and of its operands' layouts.
  std::unordered_map<Hash, std::shared_ptr<const Subgraph>, Hash::Hasher> known_;
};

}  // namespace onepass::detail::inline ir
