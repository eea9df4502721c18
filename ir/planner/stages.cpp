#include "ir/planner/stages.hpp"

#include <algorithm>
#include <set>

#include "ir/planner/body_writer.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/in_place.hpp"
#include "ir/planner/lines.hpp"
#include "ir/planner/partition.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Where a computed value waits for the later stages that read it.
struct Handover {
  Id last_reader = no_id;
  /// `no_id` if no slot was free, in which case the value goes through memory.
  Id scratch_slot = no_id;
};

class StageWriter {
 public:
  /// If `rows` is not null, the inputs that are transposed in it get `flag::transposed`.
  StageWriter(BodyWriter& body, const IndexSpace& space, const IndexSpace* rows,
              std::span<const Handover> handovers, Id first_temporary)
      : body_(body),
        graph_(body.group().graph),
        rows_(rows),
        handovers_(handovers),
        first_temporary_(first_temporary),
        has_rows_(space.has_rows()),
        indexer_(space, body.index(0), body.index(1), body.arguments()) {}

  /// All loads come before all stores, so a result may take an input's place.
  void write(const Part& part) {
    for (const Id term : part.nodes) {
      std::vector<Value> operands;
      for (const Id operand : graph_.operands(term)) operands.push_back(value(operand));
      if (!is_scatter(graph_[term].op)) values_[term] = body_.compute(term, operands);
    }
    for (const Id term : part.nodes) store(term);
  }

 private:
  Value value(Id term) {
    auto [entry, is_new] = values_.try_emplace(term);
    if (is_new) entry->second = fetch(term);
    return entry->second;
  }

  Value position(Id term) {
    const Term& array = body_.group().terms[term];
    if (array.is_only_named || element_count(array.extents) == 1)
      return body_.builder.constant(std::int64_t{0});
    return indexer_.offset(array.access.first.strides);
  }

  [[nodiscard]] std::uint16_t hints_for(Id leaf) const {
    const FusionGroup& group = body_.group();
    const Sizes& strides = group.terms[leaf].access.first.strides;
    if (!has_rows_) return rows_ != nullptr && rows_->is_transposed(strides) ? flag::transposed : 0;
    // The cells of a time step mostly find their lines in cache.
    const bool moves = (long_axes(group.shape) & ~moving_axes(strides)) == 0;
    return moves && group.origin.empty() ? flag::prefetch_far : 0;
  }

  Value fetch(Id term) {
    if (graph_[term].operand_count == 0)
      return body_.read(term, body_.open(term, hints_for(term)), position(term));
    const DType type = graph_[term].type;
    const Id slot = handovers_[term].scratch_slot;
    const auto load = [&](Value memory, Value at) {
      return body_.builder.add(Op::load, type, {memory, at});
    };
    if (slot != no_id) return load(body_.scratch(type, slot), indexer_.flat());
    if (!graph_[term].is(role::output))
      return load(body_.input(first_temporary_ + term, type, 0), indexer_.flat());
    const Term& stored = body_.group().terms[term];
    return load(body_.input(stored.array, type, 0, stored.access.first.offset), position(term));
  }

  void store(Id term) {
    if (is_scatter(graph_[term].op)) {
      std::vector<Value> operands;
      for (const Id operand : graph_.operands(term)) operands.push_back(values_[operand]);
      return body_.scatter(term, position(term), operands);
    }
    const auto store_to = [&](Value memory, Value position) {
      body_.builder.statement(Op::store, {memory, position, values_[term]});
    };
    const DType type = graph_[term].type;
    const auto [last_reader, slot] = handovers_[term];
    const bool is_reloaded = last_reader != no_id && slot == no_id;
    const Value flat = indexer_.flat();
    if (slot != no_id) store_to(body_.scratch(type, slot), flat);
    if (graph_[term].is(role::output)) {
      const Value at = position(term);
      store_to(body_.result(term, !is_reloaded && at.id == flat.id ? flag::write_only : 0), at);
    } else if (is_reloaded) {
      const Size bytes = element_count(body_.group().shape) * size_of(type);
      store_to(body_.result(first_temporary_ + term, type, bytes), flat);
    }
  }

  BodyWriter& body_;
  const Graph& graph_;
  const IndexSpace* rows_;
  std::span<const Handover> handovers_;
  Id first_temporary_;
  bool has_rows_;
  IndexSpace::Indexer indexer_;
  std::unordered_map<Id, Value> values_;
};

std::vector<Handover> plan_handovers(const std::vector<Part>& parts, Id term_count,
                                     std::uint32_t max_slots) {
  std::vector<Handover> handovers(term_count);
  for (Id stage = 0; stage < parts.size(); ++stage) {
    for (const Id array : parts[stage].reads) handovers[array].last_reader = stage;
  }
  std::vector<Id> free_slots;
  Id slots_used = 0;
  for (Id stage = 0; stage < parts.size(); ++stage) {
    for (const Id node : parts[stage].nodes) {
      if (handovers[node].last_reader == no_id) continue;
      if (free_slots.empty() && slots_used < max_slots) free_slots.push_back(slots_used++);
      if (free_slots.empty()) continue;
      handovers[node].scratch_slot = free_slots.back();
      free_slots.pop_back();
    }
    // Free the slots of the stage's inputs only after placing its results: values of different
    // sizes would overwrite each other in one slot.
    for (const Id array : parts[stage].reads) {
      const Handover& handover = handovers[array];
      if (handover.last_reader == stage && handover.scratch_slot != no_id) {
        free_slots.push_back(handover.scratch_slot);
      }
    }
  }
  return handovers;
}

/// The strides of each input and result. The last result comes first, and so sets the order of
/// iteration.
std::vector<Sizes> strides_in_memory(const FusionGroup& group) {
  std::vector<Sizes> arrays;
  for (Id term = group.graph.size(); term-- > 0;) {
    if (group.is_in_memory(term)) arrays.push_back(group.terms[term].access.first.strides);
  }
  return arrays;
}

/// Chooses the index space. Tiny rows are either done one by one in short vectors, which leaves
/// lanes idle, or flattened, which takes a division and a gather for each element.
IndexSpace space_for(const FusionGroup& group, std::span<const Sizes> arrays,
                     const CostModel& model) {
  constexpr std::int64_t gather_cost = 8;
  if (!model.has_rows) return {group.shape, arrays, INT64_MAX};
  if (element_count(group.shape) >= tuning::least_specialised) {
    IndexSpace by_rows(group.shape, arrays, 2);
    Size cost = 0;
    for (Id term = 0; term < group.graph.size(); ++term) cost += own_cost(group.graph, term);
    const Size width = by_rows.last_extent();
    if (cost * count_ones(width) / gather_cost <= width) return by_rows;
  }
  return {group.shape, arrays, tuning::least_row};
}

/// See `Launch::cached_columns`. Lines that lie a large power of two apart share few sets of the
/// nearest cache, so fewer of them fit.
Size cached_columns(const FusionGroup& group, const IndexSpace& rows) {
  Size spacing = 0;
  for (Id term = 0; term < group.graph.size(); ++term) {
    const Sizes& strides = group.terms[term].access.first.strides;
    if (!group.is_in_memory(term) || !rows.is_transposed(strides)) continue;
    const Size step = rows.last_stride(strides) * size_of(group.graph[term].type);
    spacing =
        larger(larger(spacing, tuning::cache_line_bytes), common_divisor(step, tuning::near_bytes));
  }
  return spacing == 0 ? 0 : larger(tuning::near_bytes / spacing, 2 * tuning::least_row);
}

/// Whether the cell is large, and reads several arrays that may be one array at different offsets.
bool looks_like_stencil(const FusionGroup& cell, const IndexSpace& rows) {
  if (!rows.has_rows() || rows.last_extent() < tuning::least_patch_width ||
      rows.extent().count() < tuning::least_patched)
    return false;
  std::vector<Sizes> seen;
  for (Id term = 0; term < cell.graph.size(); ++term) {
    const Sizes& strides = cell.terms[term].access.first.strides;
    if (cell.graph[term].op != Op::buffer || (long_axes(cell.shape) & ~moving_axes(strides)) != 0 ||
        is_row_major(cell.shape, strides))
      continue;
    if (std::ranges::count(seen, strides) > 0) return true;
    seen.push_back(strides);
  }
  return false;
}

/// Writes a region for each box of a group.
class RegionWriter {
 public:
  RegionWriter(const FusionGroup& group, const CostModel& model, DraftPlan& plan)
      : group_(group), cells_(group.boxes()), model_(model), plan_(plan), kernel_(model, plan) {}

  DraftLaunch write(const std::function<bool(Id)>& may_overwrite) {
    for (const FusionGroup& cell : cells_) write_region(cell);
    DraftLaunch launch = kernel_.finish();
    const auto width_of = [](const DraftRegion& region) { return region.extent.width; };
    const auto [narrowest, widest] = std::ranges::minmax(launch.regions, {}, width_of);
    if (launch.extent().height > 1 && width_of(narrowest) == width_of(widest) &&
        width_of(widest) < tuning::least_row)
      launch.kernel.fixed_width = static_cast<int>(width_of(widest));
    if (has_lines_ && launch.cached_columns == 0) find_lines(group_, launch);
    if (cells_.size() > 1 && plan_.describes_loops) launch.loops = describe_cells();
    place_results(launch, may_overwrite);
    return launch;
  }

 private:
  /// Where the terms of a cell are in its stages.
  struct Staging {
    std::vector<Part> parts;
    std::vector<Handover> handovers;
    /// By term: the stage that computes it, or for a leaf the last that loads from it.
    std::vector<Id> stages;
  };

  void write_region(const FusionGroup& cell) {
    const std::vector<Sizes> arrays = strides_in_memory(cell);
    const bool is_thin =
        element_count(cell.shape) * tuning::thin_cell <= element_count(cells_[0].shape);
    const IndexSpace space =
        is_thin ? IndexSpace(cell.shape, model_.has_rows) : space_for(cell, arrays, model_);
    const IndexSpace rows =
        model_.has_rows ? space : IndexSpace(cell.shape, arrays, tuning::least_row);
    Staging& staging = stagings_.emplace_back(
        Staging{partition(cell.graph), {}, std::vector<Id>(cell.graph.size(), 0)});
    staging.handovers = plan_handovers(staging.parts, cell.graph.size(), model_.max_scratch_slots);

    DraftLaunch& launch = kernel_.launch;
    if (&cell == cells_.data()) launch.cached_columns = cached_columns(cell, rows);
    const bool marks_crossings =
        !model_.has_rows && launch.cached_columns > 0 && cells_.size() == 1 &&
        std::min(rows.extent().width, rows.extent().height) >= 2 * tuning::least_row;
    const bool is_stencil = model_.parallelism == Parallelism::simt && &cell == cells_.data() &&
                            !marks_crossings && looks_like_stencil(cell, rows);
    launch.kernel.is_stencil |= is_stencil;
    kernel_.begin_region((marks_crossings || is_stencil ? rows : space).extent());
    const std::size_t first_result = launch.results.size();
    for (Id stage = 0; stage < staging.parts.size(); ++stage) {
      const Part& part = staging.parts[stage];
      BodyWriter body(cell, launch);
      StageWriter(body, space, marks_crossings ? &rows : nullptr, staging.handovers,
                  plan_.array_count)
          .write(part);
      kernel_.add_stage(body, part.chain);
      for (const Id term : part.nodes) staging.stages[term] = stage;
      for (const Id term : part.reads) {
        if (cell.graph[term].operand_count == 0) staging.stages[term] = stage;
      }
    }

    const bool spills = std::ranges::any_of(
        std::span(launch.results).subspan(first_result),
        [&](const DraftResult& result) { return result.array >= plan_.array_count; });
    if (spills) plan_.array_count += cell.graph.size();
    has_lines_ &= !spills && space.is_in_order();
  }

  [[nodiscard]] std::string describe_cells() const {
    return fmt::format("{} boxes, each with a loop of its own; the largest is {}\n", cells_.size(),
                       to_string(cells_[0].shape));
  }

  /// Gives each result the memory of a dead input where it can: a write that of its base, and any
  /// other that of an input which its stage is the last to read.
  void place_results(DraftLaunch& launch, const std::function<bool(Id)>& may_overwrite) const {
    std::optional<Accesses> accesses;
    std::set<Id> taken;
    std::unordered_map<Id, DraftResult*> results;
    for (DraftResult& result : launch.results) results[result.array] = &result;
    const auto comes_first = [&](Accesses::Place read, Accesses::Place write) {
      const Staging& staging = stagings_[write.cell];
      const Id reader = staging.stages[read.term];
      const Id writer = staging.stages[write.term];
      return reader <= writer && staging.parts[reader].chain == staging.parts[writer].chain;
    };
    const auto try_reusing = [&](DraftResult& result, Id input) {
      if (result.reuses != no_id || taken.contains(input) || !may_overwrite(input)) return;
      if (!accesses) accesses.emplace(group_);
      if (!accesses->may_share(result.array, input, comes_first)) return;
      taken.insert(result.reuses = input);
      launch.kernel.overwrites_gathered |= std::ranges::any_of(
          group_.terms, [&](const Term& term) { return term.array == input && term.indexed != 0; });
    };

    for (const Term& written : group_.terms) {
      if (written.starts_as_base) start_as(launch, written.array, written.base);
    }
    for (const Term& written : group_.terms) {
      if (written.base != no_id && std::ranges::binary_search(launch.inputs, written.base))
        try_reusing(*results.at(written.array), written.base);
    }
    const FusionGroup& cell = cells_[0];
    for (const Part& part : stagings_[0].parts) {
      for (const Id term : part.nodes) {
        const GraphNode& node = cell.graph[term];
        if (!node.is(role::output) || node.op == Op::store) continue;
        const Term& written = cell.terms[term];
        DraftResult& result = *results.at(written.array);
        for (const Id input : part.reads) {
          const Term& read = cell.terms[input];
          if (result.starts_as == no_id && cell.graph[input].op == Op::buffer &&
              read.bytes == written.bytes && read.access == written.access &&
              size_of(cell.graph[input].type) == size_of(node.type)) {
            try_reusing(result, read.array);
          }
        }
      }
    }
  }

  const FusionGroup& group_;
  const std::span<const FusionGroup> cells_;
  const CostModel& model_;
  DraftPlan& plan_;
  KernelWriter kernel_;
  /// By cell.
  std::vector<Staging> stagings_;
  bool has_lines_ = model_.parallelism == Parallelism::simd;
};

}  // namespace

void write_stages(const FusionGroup& group, const CostModel& model,
                  const std::function<bool(Id)>& may_overwrite, DraftPlan& plan) {
  plan.launches.push_back(RegionWriter(group, model, plan).write(may_overwrite));
}

}  // namespace onepass::detail::inline ir
