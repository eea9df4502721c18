// From an array graph to the fewest launches that compute its outputs.
#pragma once

#include <map>
#include <vector>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

// Launches refer to *arrays*: the graph's nodes by their ids, and temporaries by higher numbers.

/// An argument that only the runtime knows: an address in an array, or a scalar's bits.
struct Binding {
  std::uint32_t slot;
  Id array;
  std::int64_t byte_offset = 0;
  /// In `Strips`: how far the address moves for each line, and for each worker.
  std::int64_t line_bytes = 0;
  std::int64_t worker_bytes = 0;
};

/// An array that a launch puts in memory.
struct Result {
  Id array;
  std::int64_t bytes;
  /// An expiring input whose memory the result may take over, or `no_id`.
  Id reuses = no_id;
  /// In `Strips`: whether each worker needs so many bytes of its own.
  bool is_for_each_worker = false;
};

/// How much of its group a launch does. Long rows are cut into pieces, which a second launch
/// merges.
enum class Share : std::uint8_t { whole, pieces, merge };

/// Launches that all run for one strip of lines, and then all for the next. The last strip moves
/// back to overlap the one before.
struct Strips {
  std::size_t launches = 0;
  std::int64_t lines = 0;
  std::int64_t all_lines = 0;

  [[nodiscard]] std::int64_t count() const { return ceil_divide(all_lines, lines); }
};

struct Launch {
  /// What the launch does, in a few words.
  std::string label;
  /// The position of the launch's fusion group among those of the plan.
  Id group = 0;
  Share share = Share::whole;
  Kernel kernel;
  Extent extent;
  /// Extents, strides and scratch slots, with holes for the bindings.
  std::vector<std::uint64_t> arguments;
  std::vector<Binding> bindings;
  std::vector<Id> inputs;
  std::vector<Result> results;
  /// Results of this and earlier launches that are no longer needed.
  std::vector<Id> expired;
  /// The size of all inputs and results.
  std::int64_t bytes = 0;
  /// 0 unless some array is transposed, so that its neighbouring elements lie down the columns of
  /// the extent. Then it is the most columns whose cache lines last from one row to the next.
  std::int64_t cached_columns = 0;
  /// For a nest: the cycles that one index takes, and the loops as text.
  std::int64_t task_cost = 0;
  std::string loops;
  /// Set on the first of the launches that run in strips.
  Strips strips;
};

/// The table of a `take`, for the message about a bad index.
struct TakeSite {
  Shape shape;
  std::size_t axis;
};

struct Plan {
  std::vector<Launch> launches;
  std::vector<Alias> aliases;
  Id array_count = 0;
  /// By the `site` of a fault.
  std::map<std::int64_t, TakeSite> sites;
};

/// If `groups` is not null, it receives the fusion groups that `Launch::group` refers to.
Plan plan(const Graph& graph, const CostModel& model, std::vector<FusionGroup>* groups = nullptr);

}  // namespace onepass::detail::inline ir
