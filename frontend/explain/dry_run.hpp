// A dry run: an evaluation that only plans.
#pragma once

#include <deque>
#include <map>
#include <onepass/explain.hpp>

#include "ir/planner/plan.hpp"

namespace onepass::detail::inline frontend {

/// What a `Graph` leaves out about a node.
struct NodeFacts {
  /// The column's name, if the node is a column.
  std::string name;
  bool is_asked_for = false;
  /// For a `buffer`: a number that views of the same memory share, and its first element there.
  Id memory = no_id;
  std::int64_t offset = 0;
  Scalar scalar{};
  /// Keeps the callee alive, since graphs hold only a pointer to it.
  std::shared_ptr<const Callee> callee{};
};

/// One graph that `evaluate` plans: one for each target, and one for each subgraph.
struct PlannedGraph {
  Target target;
  Graph graph;
  std::vector<NodeFacts> facts{};
  std::vector<FusionGroup> groups{};
  Plan plan{};
  /// The memory number of array 0. Memory numbers are unique across all graphs of a dry run.
  Id first_memory = 0;
  /// For the invocations among the launches.
  std::map<const Subgraph*, std::unique_ptr<PlannedGraph>> bodies{};

  [[nodiscard]] bool is_input(Id array) const {
    return array < graph.size() && graph[array].op == Op::buffer;
  }
  [[nodiscard]] Id memory_of(Id array) const {
    return is_input(array) ? facts[array].memory : first_memory + array;
  }
  [[nodiscard]] std::string name_of(Id array) const {
    return array < graph.size() ? facts[array].name : std::string();
  }
};

std::deque<PlannedGraph> dry_run(const Request& request);

}  // namespace onepass::detail::inline frontend
