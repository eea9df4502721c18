#include "frontend/explain/explanation.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "frontend/array/counted.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {
namespace {

void find_terms(KernelFacts& kernel) {
  const Graph& graph = kernel.group.graph;
  std::unordered_set<Id> results;
  for (const Result& result : kernel.launch.results) {
    if (results.insert(result.array).second) kernel.bytes_written += result.bytes_written;
  }
  kernel.is_used.resize(graph.size());
  kernel.is_written.resize(graph.size());
  for (Id term = graph.size(); term-- > 0;) {
    kernel.is_written[term] =
        graph[term].is(role::output) && results.contains(kernel.group.terms[term].array);
    if (kernel.is_written[term] || is_fold(graph[term].op)) kernel.is_used[term] = true;
    if (!kernel.is_used[term] || kernel.only_merges(term)) continue;
    for (const Id operand : graph.operands(term)) kernel.is_used[operand] = true;
  }
}

void count_operations(KernelFacts& kernel) {
  const Graph& graph = kernel.group.graph;
  std::map<std::vector<Id>, Id> calls;
  kernel.leaders.resize(graph.size());
  for (Id term = 0; term < graph.size(); ++term) {
    kernel.leaders[term] = term;
    if (!kernel.is_used[term]) continue;
    if (graph[term].op == Op::call) {
      std::vector<Id> call(graph.operands(term).begin(), graph.operands(term).end());
      call.push_back(graph[term].callee);
      kernel.leaders[term] = calls.try_emplace(call, term).first->second;
    }
    const std::string name = operation_name(graph, term);
    if (kernel.leaders[term] == term && !name.empty())
      add_operation(kernel.operations, {name, times_applied(graph[term])});
  }
}

/// The ways in which a kernel reads one memory.
struct Reads {
  std::int64_t element_bytes = 0;
  std::vector<Layout> whole;
  /// Layouts of which the kernel reads only `samples` elements, and it is not known which.
  std::vector<Layout> sampled;
  std::int64_t samples = 0;

  [[nodiscard]] Amount bytes() const {
    std::vector<Layout> both = whole;
    both.insert(both.end(), sampled.begin(), sampled.end());
    const Amount sure = count_union(whole);
    const std::int64_t most =
        sampled.empty() ? sure.count : std::min(count_union(both).count, sure.count + samples);
    return {most * element_bytes, sure.is_exact && most == sure.count};
  }
};

void add_read(Reads& reads, const PlannedGraph& planned, const FusionGroup& cell, Id leaf,
              std::int64_t lookups) {
  const Term& term = cell.terms[leaf];
  const Access& access = term.access;
  reads.element_bytes = size_of(cell.graph[leaf].type);
  const bool is_table = cell.graph[leaf].is(role::gathered);
  const bool is_input = planned.is_input(term.array);

  Layout layout = !is_table  ? access.then.empty() ? access.first : access.then.back()
                   : is_input ? planned.graph.layout(term.array)
                             : row_major({term.bytes / reads.element_bytes});
  if (is_input) layout.offset += planned.facts[term.array].offset;
  // Each layout in a chain names positions in the next, and may or may not name them all.
  Amount named = count_union({&access.first, 1});
  for (const Layout& next : access.then) {
    const bool names_all = named.is_exact && named.count == element_count(next.shape);
    named = names_all ? count_union({&next, 1}) : Amount{named.count, false};
  }
  if (!is_table && (access.then.empty() || named.is_exact)) return reads.whole.push_back(layout);
  reads.sampled.push_back(layout);
  reads.samples += is_table ? lookups : named.count;
}

/// Finds the kernel's inputs and the bytes that it reads. `sizes` holds the bytes of earlier
/// launches' results, by memory.
void count_reads(KernelFacts& kernel, const std::unordered_map<Id, std::int64_t>& sizes) {
  const Graph& graph = kernel.group.graph;
  std::unordered_map<Id, Reads> by_memory;
  std::unordered_set<Id> leaves;
  for (Id term = 0; term < graph.size(); ++term) {
    if (graph[term].op == Op::buffer) leaves.insert(kernel.group.terms[term].array);
  }
  for (const FusionGroup& cell : kernel.group.boxes()) {
    // A cell has only the terms that it uses.
    const auto is_used = [&](Id term) { return &cell != &kernel.group || kernel.is_used[term]; };
    std::vector<std::int64_t> lookups(cell.graph.size(), 0);
    for (Id term = 0; term < cell.graph.size(); ++term) {
      if (is_used(term) && cell.graph[term].op == Op::take)
        lookups[cell.graph.operands(term)[0]] += distinct_elements(cell.terms[term].access.first);
      for (const Id operand :
           is_sort(cell.graph[term].op) ? cell.graph.operands(term) : std::span<const Id>())
        lookups[operand] += element_count(cell.terms[operand].extents);
      if (cell.graph[term].op == Op::add_at)
        lookups[cell.graph.operands(term)[0]] += element_count(cell.shape);
    }
    for (Id term = 0; term < cell.graph.size(); ++term) {
      if (cell.graph[term].op != Op::buffer || !is_used(term)) continue;
      const Id array = cell.terms[term].array;
      const auto [entry, is_new] = by_memory.try_emplace(kernel.planned.memory_of(array));
      if (is_new) kernel.inputs.push_back(array);
      add_read(entry->second, kernel.planned, cell, term, lookups[term]);
    }
  }
  for (const auto& [memory, reads] : by_memory) {
    const Amount bytes = reads.bytes();
    kernel.bytes_read.count += bytes.count;
    kernel.bytes_read.is_exact &= bytes.is_exact;
  }
  // The remaining inputs are the partial states of a split reduction.
  for (const Id array : kernel.launch.inputs) {
    if (leaves.contains(array)) continue;
    kernel.inputs.push_back(array);
    kernel.bytes_read.count += sizes.at(kernel.planned.memory_of(array));
  }
}

/// Equal for kernels that do the same work on arrays of the same sizes.
Hash signature_of(const KernelFacts& kernel) {
  const Graph& graph = kernel.group.graph;
  Hash hash;
  hash.add(kernel.launch.label);
  hash.add(to_string(kernel.group.shape));
  hash.add(std::array{kernel.bytes_read.count, kernel.bytes_written,
                      static_cast<std::int64_t>(kind_of(kernel.planned.target)),
                      std::int64_t{kernel.planned.target.device()}});
  for (Id term = 0; term < graph.size(); ++term) {
    hash.add(operation_name(graph, term));
    hash.add(graph.operands(term));
    hash.add(std::array{static_cast<int>(graph[term].op), static_cast<int>(graph[term].type),
                        static_cast<int>(kernel.group.terms[term].cut),
                        kernel.is_written[term] ? 1 : 0});
  }
  for (const std::string& hint : kernel.hints) hash.add(hint);
  return hash;
}

std::string title_of(const PlannedGraph& planned, const Invocation& invocation,
                     std::string_view label) {
  const auto& [subgraph, operands, results] = invocation;
  if (subgraph->kind == Subgraph::Kind::call) return fmt::format("a call of {}", label);
  if (subgraph->kind == Subgraph::Kind::conditional)
    return "a loop that runs while its condition holds";
  const Id trips = operands[0].array;
  const bool is_known = trips < planned.graph.size() && planned.graph[trips].op == Op::parameter;
  return is_known ? "a loop of " + counted(planned.facts[trips].scalar.bits, "trip")
                  : "a loop whose count is computed";
}

std::vector<Repetition> find_repetitions(const std::vector<KernelFacts>& kernels) {
  constexpr std::size_t longest_period = 32;
  constexpr std::size_t fewest_times = 3;
  std::vector<Hash> signatures(kernels.size());
  std::ranges::transform(kernels, signatures.begin(), signature_of);
  std::vector<Repetition> repetitions;
  for (std::size_t first = 0; first < kernels.size(); first = repetitions.back().end()) {
    Repetition best{first};
    for (std::size_t period = 1; period <= longest_period; ++period) {
      std::size_t end = first + period;
      while (end < kernels.size() && signatures[end] == signatures[end - period]) ++end;
      const Repetition repetition{first, period, (end - first) / period};
      if (repetition.times >= fewest_times && repetition.end() > best.end()) best = repetition;
    }
    repetitions.push_back(best);
  }
  return repetitions;
}

}  // namespace

void add_operation(std::vector<Operation>& operations, const Operation& operation) {
  const auto known = std::ranges::find(operations, operation.name, &Operation::name);
  if (known == operations.end()) return operations.push_back(operation);
  known->count += operation.count;
}

void Explanation::add_kernels(const PlannedGraph& planned, int depth,
                              std::unordered_map<Id, std::int64_t>& sizes) {
  for (const Launch& launch : planned.plan.launches) {
    if (launch.invocation) {
      const std::size_t section = sections.size();
      sections.push_back(
          {title_of(planned, *launch.invocation, launch.label), kernels.size(), 0, depth});
      add_kernels(*planned.bodies.at(launch.invocation->subgraph.get()), depth + 1, sizes);
      sections[section].end = kernels.size();
      continue;
    }
    KernelFacts& kernel =
        kernels.emplace_back(KernelFacts{planned, launch, planned.groups[launch.group]});
    find_terms(kernel);
    count_operations(kernel);
    count_reads(kernel, sizes);
    for (const Result& result : launch.results)
      sizes[planned.memory_of(result.array)] = result.bytes;
  }
}

Explanation::Explanation(const Request& request)
    : fast_math(request.mode.fast_math), planned_graphs(dry_run(request)) {
  std::unordered_map<Id, std::int64_t> sizes;
  for (const PlannedGraph& planned : planned_graphs) add_kernels(planned, 0, sizes);
  give_reasons(*this);
  point_out_double_literals(*this);
  repetitions = find_repetitions(kernels);
}

}  // namespace onepass::detail::inline frontend
