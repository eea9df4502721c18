// A group while fusion is still adding to it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// A term as it is first made: users come before their operands.
struct Draft {
  Id node = no_id;
  /// To the node's elements in row-major order, unless it is gathered.
  Access access{};
  /// How many reductions of its group stand between it and memory.
  int depth = 0;
  /// It is the table of a `take`.
  bool is_gathered = false;
  /// A reduction or scan takes it as it is.
  bool starts_loop = false;
  bool is_computed = false;
  bool is_stored = false;
  std::int64_t step = 0;
  std::vector<Id> operands{};
  Cut cut = Cut::none;
};

/// Reductions can share loops if they agree in this.
struct RowKind {
  Shape extents;
  bool is_ordered = false;
  bool runs_across = false;

  bool operator==(const RowKind&) const = default;
};

/// Arrays that nobody asked for, and that are all in memory while one group runs.
struct Temporaries {
  int count = 0;
  double bytes = 0;

  /// Or else `x = f(x); total += sum(x);` would store every step before summing any.
  [[nodiscard]] bool are_enough() const { return count >= 8 && bytes >= 1 << 25; }
};

struct DraftGroup {
  Shape shape;
  bool may_reduce = false;
  std::optional<AxisSet> inner{};
  RowKind kind{};
  bool broadcasts_back = false;
  std::vector<Draft> terms{};
  /// The groups that read what it stores.
  std::vector<Id> readers{};
  Temporaries written{};
  /// Those that its reductions start from.
  Temporaries reduced{};
  Cut apart = Cut::none;

  [[nodiscard]] bool is_full() const { return written.are_enough() || reduced.are_enough(); }
};

/// A group gains axes when it takes on a reduction. What was made before does not move along them.
void extend(Layout& layout, const Shape& shape);

/// The order to run them in.
std::vector<Id> producers_first(std::span<const DraftGroup> groups);

/// Uses up the draft. `names` is as for `fuse`.
FusionGroup finish(DraftGroup& draft, const Graph& graph, std::span<const Id> names);

}  // namespace onepass::detail::inline ir
