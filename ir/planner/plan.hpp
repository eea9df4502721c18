// From an array graph to the fewest launches that compute its outputs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

// Launches refer to *arrays*: the graph's nodes by their ids, and temporaries by higher numbers.
//
// The planner writes a `DraftPlan`, in which the integers `N` and the costs `C` may be symbols.
// Resolving those gives a `Plan`, with plain numbers.

/// An argument that only the runtime knows: an address in an array, or a scalar's bits.
template <class N>
struct BasicBinding {
  std::uint32_t slot;
  Id array;
  N byte_offset = 0;
  /// In `Strips`: how far the address moves for each line, and for each worker.
  N line_bytes = 0;
  N worker_bytes = 0;
};

/// An array that a launch puts in memory.
template <class N>
struct BasicResult {
  Id array;
  N bytes;
  /// An expiring input whose memory the result may take over, or `no_id`.
  Id reuses = no_id;
  /// In `Strips`: whether each worker needs so many bytes of its own.
  bool is_for_each_worker = false;
  /// The input whose elements the result must hold before the launch, which writes only some of
  /// them, or `no_id`.
  Id starts_as = no_id;
  N bytes_written = bytes;
  /// Whether it must hold zeros before the launch. Only plans for a GPU ask for that.
  bool starts_as_zeros = false;
};

/// How much of its group a launch does. Long rows are cut into pieces, which a second launch
/// merges. On a GPU, the launches that prepare a write by index count as pieces too.
enum class Share : std::uint8_t { whole, pieces, merge };

/// Launches that all run for one strip of lines, and then all for the next. The last strip moves
/// back to overlap the one before.
template <class N>
struct BasicStrips {
  std::size_t launches = 0;
  N lines = 0;
  N all_lines = 0;

  [[nodiscard]] N count() const { return ceil_divide(all_lines, lines); }
};

/// A box of a launch's index space, with stages of its own.
template <class N>
struct BasicRegion {
  BasicExtent<N> extent;
  std::uint32_t first_stage = 0;
  std::uint32_t stage_count = 0;
  /// The cycles that one index takes, in all and in the costliest chain.
  N cost = 0;
  N largest_chain = 0;
  /// If the launch has lines: those of the region, and how many indices in a row belong to each.
  /// Where axes lie outside the lines, the indices go through all lines several times.
  N first_line = 0;
  N lines = 0;
  N line_elements = 0;
};

/// How the lines of a launch touch an array.
template <class N>
struct BasicLineAccess {
  Id array;
  bool writes = false;
  /// The bytes from one of the array's lines to the next. 0 if any line may touch any element.
  N pitch = 0;
  N lines = 0;
  /// How far a line of the launch may be from the lines that it touches, and whether that is
  /// measured round the ends of the array, as for a `roll`.
  N distance = 0;
  bool wraps = false;
  /// What all lines touch together.
  N bytes = 0;
};

/// A run of a subgraph, which has a plan of its own.
struct Invocation {
  struct Operand {
    Id array;
    /// Whether the subgraph may overwrite it, and whether only if nothing can fail after that.
    bool is_donated;
    bool is_needed_on_failure;
  };

  /// With its arguments in the layouts of the operands.
  std::shared_ptr<const Subgraph> subgraph;
  std::vector<Operand> operands;
  /// By result of the subgraph: the array, or `no_id` if it is not needed.
  std::vector<Id> results;
};

/// What a launch does whose op `is_sort`. Each target has its own code for that.
template <class N>
struct BasicSorting {
  Op op;
  /// That of the elements.
  DType type;
  N rows;
  N length;
  /// For `order_statistic`: the number of ranks for each row, and whether all rows have the same.
  N ranks = 0;
  bool shares_ranks = false;
};

/// The arguments of such a launch, which are addresses. A GPU's last result is the workspace, whose
/// size the device fills in.
enum class SortSlot : std::uint8_t { elements, ranks_or_keys, result, workspace };

/// One step of a plan: a kernel, a sorting or an invocation.
template <class N, class C>
struct BasicLaunch {
  /// What the launch does, in a few words.
  std::string label;
  /// The position of the launch's fusion group among those of the plan.
  Id group = 0;
  Share share = Share::whole;
  Kernel kernel;
  /// The largest comes first.
  std::vector<BasicRegion<N>> regions;
  std::optional<BasicSorting<N>> sorting;
  std::optional<Invocation> invocation;
  /// Extents, strides and scratch slots, with holes for the bindings.
  std::vector<N> arguments;
  std::vector<BasicBinding<N>> bindings;
  std::vector<Id> inputs;
  std::vector<BasicResult<N>> results;
  /// Results of this and earlier launches that are no longer needed.
  std::vector<Id> expired;
  /// The size of all inputs and results.
  N bytes = 0;
  /// 0 unless some array is transposed, so that its neighbouring elements lie down the columns of
  /// the extent. Then it is the most columns whose cache lines last from one row to the next.
  N cached_columns = 0;
  /// The loops as text, if there is more to say than their shape.
  std::string loops;
  /// Set on the first of the launches that run in strips.
  BasicStrips<N> strips;
  /// See `find_lines`. 0 if the launch can only run as a whole.
  N lines = 0;
  std::vector<BasicLineAccess<N>> line_accesses;
  /// The cycles of all regions.
  C work = 0;

  [[nodiscard]] const BasicExtent<N>& extent() const { return regions[0].extent; }
  [[nodiscard]] std::span<const Stage> stages_of(const BasicRegion<N>& region) const {
    return std::span(kernel.stages).subspan(region.first_stage, region.stage_count);
  }
};

/// The table of a `take`, for the message about a bad index.
struct TakeSite {
  Sizes shape;
  payload::Take take;
};

template <class N, class C>
struct BasicPlan {
  std::vector<BasicLaunch<N, C>> launches;
  std::vector<Alias> aliases;
  Id array_count = 0;
  /// By the `site` of a fault.
  std::map<std::int64_t, TakeSite> sites;
  /// If an input is overwritten before all results that need it are stored: the most arrays that a
  /// failure must then store in their nodes. Otherwise 0.
  std::size_t checkpoints = 0;
};

using Binding = BasicBinding<std::int64_t>;
using Result = BasicResult<std::int64_t>;
using Strips = BasicStrips<std::int64_t>;
using Region = BasicRegion<std::int64_t>;
using LineAccess = BasicLineAccess<std::int64_t>;
using Sorting = BasicSorting<std::int64_t>;
using Launch = BasicLaunch<std::int64_t, double>;
using Plan = BasicPlan<std::int64_t, double>;

/// Plans for the graph's own sizes. If `groups` is not null, it receives the fusion groups that
/// `Launch::group` refers to, and the launches get their `loops`.
Plan plan(const Graph& graph, const CostModel& model, std::vector<FusionGroup>* groups = nullptr);

}  // namespace onepass::detail::inline ir
