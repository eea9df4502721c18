// The planner's decisions, in words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <unordered_map>

#include "frontend/explain/explanation.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::string_view words_for(Cut cut) {
  switch (cut) {
    case Cut::none: break;
    case Cut::unfused_target: return "The interpreter does not fuse; cpu and cuda do.";
    case Cut::result: return "It is stored anyway, so it is read and not computed again.";
    case Cut::result_read_otherwise:
      return "It is stored anyway, and its users do not simply go over all of it in order, so they "
             "cannot store it on their way. If you do not need it, leave it out of eval.";
    case Cut::table:
      return "take may pick any of its elements, so all must be there first; a formula pads a "
             "rolling result with one. Taking from the inputs instead would fuse.";
    case Cut::scan:
      return "A scan or a long rolling window goes along its axis in order, so it has a kernel of "
             "its own, which fuses only the work before it.";
    case Cut::too_many_reshapes:
      return "It is read through so many reshapes of transposed or sliced views that finding an "
             "element would cost more than storing it. Fewer such reshapes would fuse.";
    case Cut::heavy:
      return "It has too many operations or inputs, with the pending steps before it, for the one "
             "loop of the reduction or scan that takes it. Reducing its parts one by one may fuse.";
    case Cut::costly:
      return "Its elements are each used several times, by a broadcast, by shifted views or by "
             "several kernels, and computing them again would cost more than storing them.";
    case Cut::copied:
      return "It is needed by several kernels or shifted views, and a copy of its work for each "
             "would make too much code.";
    case Cut::many_temporaries:
      return "One kernel would need too many large temporary arrays in memory at once.";
    case Cut::in_strips:
      return "The kernels take turns on a strip of a few lines, so it stays in cache.";
    case Cut::subgraph:
      return "A loop or a compiled function takes its arrays from memory, and leaves them there.";
    case Cut::sorted:
      return "Sorting and selecting go over whole rows several times, so they take them from "
             "memory, and leave their result there.";
    case Cut::written:
      return "It is a version of an array that is written to. Stored, the next version can take "
             "over its memory, and its readers need not repeat the write.";
    case Cut::overwritten:
      return "It comes from an array that is about to be written in place, so it is copied out "
             "first.";
    case Cut::pieces_read_otherwise:
      return "It is made of pieces, and a reduction, a scan, a window or a reshape reads it, whose "
             "loop cannot be split where they meet.";
    case Cut::many_pieces:
      return "Its pieces would split the loop of its user into too many parts.";
    case Cut::shared_reduction:
      return "The reduction is needed by several kernels or in several ways, and runs only once.";
    case Cut::checked_rows:
      return "Only some rows of the reduction are used, but a take's indices must be checked in "
             "all. Slicing before the reduction would fuse.";
    case Cut::user_cannot_reduce:
      return "Its user is a scan, or has too many operations or inputs to loop over the "
             "reduction's rows as well.";
    case Cut::deep_reductions:
      return "A kernel holds at most three reductions that depend on each other, since each goes "
             "over the row again.";
    case Cut::rearranged_reduction:
      return "The reduction is read through a window or an uneven reshape, which would repeat or "
             "scatter its rows.";
    case Cut::other_rows:
      return "Reductions share a kernel with other work only if all of it runs along the same "
             "rows: the same axes, lengths and order.";
    case Cut::tiled:
      return "A matrix product or a reduction of a reduction is tiled, which leaves no room for "
             "another long product, or for a second loop over its rows.";
    case Cut::long_rows:
      return "Each element needs the reduction of its whole row or array, which is too long to "
             "leave to one thread or block. With many rows, or short ones, it would fuse.";
    case Cut::long_columns:
      return "Each element needs the reduction of its whole column, and the columns are too long "
             "to stay in cache. Along the last axis it could fuse.";
    case Cut::other_shape: return "Only results of one shape share a kernel.";
    case Cut::other_loops:
      return "Elementwise results share a kernel with reductions only if they use them or feed "
             "them.";
  }
  internal_error("a cut without a reason");
}

/// The subject of a sentence about some stored terms, such as "The result of sum".
std::string subject(const KernelFacts& kernel, const std::vector<Id>& terms) {
  const Graph& graph = kernel.group.graph;
  Id term = terms[0];
  const std::string column = kernel.planned.name_of(kernel.group.terms[term].array);
  while (graph[term].operand_count > 0 && operation_name(graph, term).empty())
    term = graph.operands(term)[0];
  const std::string operation = operation_name(graph, term);
  const std::string first = !column.empty()      ? fmt::format("Column \"{}\"", column)
                            : !operation.empty() ? "The result of " + operation
                                                 : "A copy";
  return terms.size() == 1 ? first : fmt::format("{}, like {} more,", first, terms.size() - 1);
}

/// Says why fusion stopped at a kernel. `readers` holds the first kernel that reads each memory.
std::string reason_for(const Explanation& explanation, std::size_t number,
                       const std::unordered_map<Id, std::size_t>& readers) {
  const KernelFacts& kernel = explanation.kernels[number];
  const PlannedGraph& planned = kernel.planned;
  std::vector<std::string> sentences;
  if (kernel.launch.share == Share::pieces &&
      is_scatter(kernel.group.graph[kernel.group.graph.size() - 1].op)) {
    sentences.emplace_back(
        "The indices are taken side by side. Their order must not show in the result, so it is "
        "prepared in integers first.");
  } else if (kernel.launch.share == Share::pieces) {
    sentences.push_back(fmt::format(
        "The rows are long, so they are cut into pieces that run side by side. Kernel {} merges "
        "those.",
        number + 1));
  }

  std::map<Cut, std::vector<Id>> cuts;
  std::vector<Id> kept;
  for (Id term = 0; term < kernel.group.graph.size(); ++term) {
    if (!kernel.is_written[term]) continue;
    const Term& stored = kernel.group.terms[term];
    if (stored.cut != Cut::none) cuts[stored.cut].push_back(term);
    if (stored.array < planned.graph.size() && planned.graph[stored.array].is(role::output) &&
        !planned.facts[stored.array].is_asked_for) {
      kept.push_back(term);
    }
  }
  if (!kept.empty()) {
    sentences.push_back(fmt::format(
        "{} is not asked for, but another array still holds it, so it is kept{}.",
        subject(kernel, kept), explanation.fast_math ? ", and computed without fast_math" : ""));
  }
  for (const auto& [cut, terms] : cuts) {
    const auto reader = readers.find(planned.memory_of(kernel.group.terms[terms[0]].array));
    sentences.push_back(
        fmt::format("{} goes through memory{}. {}", subject(kernel, terms),
                    reader != readers.end() ? fmt::format(" to kernel {}", reader->second) : "",
                    words_for(cut)));
  }

  if (kernel.launch.share != Share::pieces && kernel.group.apart != Cut::none) {
    sentences.push_back(
        fmt::format("It could not join another kernel. {}", words_for(kernel.group.apart)));
  }
  const bool has_next = number + 1 < explanation.kernels.size();
  if (has_next && explanation.kernels[number + 1].planned.target != planned.target)
    sentences.push_back(fmt::format("Kernel {} is on another target or stream.", number + 1));
  if (sentences.empty()) return "It gives what was asked for.";
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace

void give_reasons(Explanation& explanation) {
  std::unordered_map<Id, std::size_t> readers;
  for (std::size_t number = 0; number < explanation.kernels.size(); ++number) {
    const KernelFacts& kernel = explanation.kernels[number];
    for (const Id array : kernel.inputs)
      readers.try_emplace(kernel.planned.memory_of(array), number);
  }
  for (std::size_t number = 0; number < explanation.kernels.size(); ++number)
    explanation.kernels[number].reason = reason_for(explanation, number, readers);
}

}  // namespace onepass::detail::inline frontend
