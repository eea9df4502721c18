#include "ir/planner/stages.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "ir/planner/body_writer.hpp"
#include "ir/planner/estimates.hpp"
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
        has_rows_(space.extent().height > 1),
        indexer_(space, body.index(0), body.index(1), body.arguments()) {}

  /// All loads come before all stores, so a result may take an input's place.
  void write(const Part& part) {
    for (const Id term : part.nodes) {
      std::vector<Value> operands;
      for (const Id operand : graph_.operands(term)) operands.push_back(value(operand));
      values_[term] = body_.compute(term, operands);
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
    return indexer_.offset(body_.group().terms[term].access.first.strides);
  }

  [[nodiscard]] std::uint16_t hints_for(Id leaf) const {
    const Shape& strides = body_.group().terms[leaf].access.first.strides;
    if (has_rows_) return std::ranges::count(strides, 0) == 0 ? flag::prefetch_far : 0;
    return rows_ != nullptr && rows_->is_transposed(strides) ? flag::transposed : 0;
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
    return load(body_.input(body_.group().terms[term].array, type, 0), position(term));
  }

  void store(Id term) {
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
      const std::int64_t bytes = element_count(body_.group().shape) * size_of(type);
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

/// Gives each of a stage's results an expiring input that the stage is the last to read, and that
/// the group reads in no other way.
void reuse_inputs(const FusionGroup& group, const Part& part, std::span<const Id> last_reads,
                  std::span<Result> results) {
  for (const Id input : last_reads) {
    const Term& read = group.terms[input];
    if (!group.graph[input].is(role::expiring) ||
        std::ranges::count(group.terms, read.array, &Term::array) > 1) {
      continue;
    }
    for (const Id term : part.nodes) {
      const Term& written = group.terms[term];
      const auto result = std::ranges::find(results, written.array, &Result::array);
      if (group.graph[term].is(role::output) && group.graph[term].op != Op::store &&
          result->reuses == no_id && written.bytes == read.bytes && written.access == read.access &&
          size_of(group.graph[term].type) == size_of(group.graph[input].type)) {
        result->reuses = read.array;
        break;
      }
    }
  }
}

/// The strides of each input and result. The last result comes first, and so sets the order of
/// iteration.
std::vector<Shape> strides_in_memory(const FusionGroup& group) {
  std::vector<Shape> arrays;
  for (Id term = group.graph.size(); term-- > 0;) {
    if (group.is_in_memory(term)) arrays.push_back(group.terms[term].access.first.strides);
  }
  return arrays;
}

/// Chooses the index space. Tiny rows are either done one by one in short vectors, which leaves
/// lanes idle, or flattened, which takes a division and a gather for each element.
IndexSpace space_for(const FusionGroup& group, std::span<const Shape> arrays,
                     const CostModel& model) {
  constexpr std::int64_t gather_cost = 8;
  if (!model.has_rows) return {group.shape, arrays, INT64_MAX};
  if (element_count(group.shape) >= tuning::least_specialised) {
    IndexSpace by_rows(group.shape, arrays, 2);
    std::int64_t cost = 0;
    for (Id term = 0; term < group.graph.size(); ++term) cost += own_cost(group.graph, term);
    const std::int64_t width = by_rows.last_extent();
    if (cost * std::popcount(static_cast<std::uint64_t>(width)) / gather_cost <= width)
      return by_rows;
  }
  return {group.shape, arrays, tuning::least_row};
}

/// See `Launch::cached_columns`. Lines that lie a large power of two apart share few sets of the
/// nearest cache, so fewer of them fit.
std::int64_t cached_columns(const FusionGroup& group, const IndexSpace& rows) {
  std::int64_t spacing = 0;
  for (Id term = 0; term < group.graph.size(); ++term) {
    const Shape& strides = group.terms[term].access.first.strides;
    if (!group.is_in_memory(term) || !rows.is_transposed(strides)) continue;
    const std::int64_t step = rows.last_stride(strides) * size_of(group.graph[term].type);
    spacing = std::max({spacing, tuning::cache_line_bytes, std::gcd(step, tuning::near_bytes)});
  }
  return spacing == 0 ? 0 : std::max(tuning::near_bytes / spacing, 2 * tuning::least_row);
}

}  // namespace

void write_stages(const FusionGroup& group, const CostModel& model, bool may_overwrite,
                  Plan& plan) {
  const std::vector<Shape> arrays = strides_in_memory(group);
  const IndexSpace space = space_for(group, arrays, model);
  const IndexSpace rows =
      model.has_rows ? space : IndexSpace(group.shape, arrays, tuning::least_row);
  const std::vector<Part> parts = partition(group.graph);
  const std::vector<Handover> handovers =
      plan_handovers(parts, group.graph.size(), model.max_scratch_slots);

  KernelWriter kernel(model);
  if (space.extent().height > 1 && space.extent().width < tuning::least_row)
    kernel.launch.kernel.fixed_width = static_cast<int>(space.extent().width);
  kernel.launch.cached_columns = cached_columns(group, rows);
  const bool marks_crossings =
      !model.has_rows && kernel.launch.cached_columns > 0 &&
      std::min(rows.extent().width, rows.extent().height) >= 2 * tuning::least_row;
  kernel.launch.extent = (marks_crossings ? rows : space).extent();
  for (Id stage = 0; stage < parts.size(); ++stage) {
    const std::size_t first_result = kernel.launch.results.size();
    BodyWriter body(group, kernel.launch);
    StageWriter(body, space, marks_crossings ? &rows : nullptr, handovers, plan.array_count)
        .write(parts[stage]);
    kernel.add_stage(body, parts[stage].chain);
    if (!may_overwrite) continue;
    std::vector<Id> last_reads = parts[stage].reads;
    std::erase_if(last_reads, [&](Id input) { return handovers[input].last_reader != stage; });
    reuse_inputs(group, parts[stage], last_reads,
                 std::span(kernel.launch.results).subspan(first_result));
  }
  if (std::ranges::any_of(kernel.launch.results,
                          [&](const Result& result) { return result.array >= plan.array_count; })) {
    plan.array_count += group.graph.size();
  }
  plan.launches.push_back(kernel.finish());
}

}  // namespace onepass::detail::inline ir
