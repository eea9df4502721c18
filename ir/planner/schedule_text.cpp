// A nest and its schedule as indented loops.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/planner/labels.hpp"
#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {
namespace {

class NestPrinter {
 public:
  NestPrinter(const Nest& nest, const Schedule& schedule) : nest_(nest), schedule_(schedule) {}

  std::string run() {
    print_tasks();
    const auto has_block = [](const Axis& axis) { return axis.block > 0; };
    if (schedule_.has_blocks()) open("for each block of " + sizes(has_block, &Axis::block));
    const std::vector<std::size_t> tiled = schedule_.where(&Axis::is_tiled);
    for (std::size_t level = 0; level <= tiled.size(); ++level) {
      for (const Pack& pack : schedule_.packs) {
        if (pack.level == level) print_pack(pack);
      }
      if (level < tiled.size()) open("for " + loop(tiled[level]));
    }
    for (const std::size_t axis : schedule_.where(&Axis::is_unrolled)) {
      if (schedule_.axes[axis].kind == Axis::Kind::parallel) open("for " + loop(axis));
    }
    print_loops_over_row();
    return std::move(text_);
  }

 private:
  void line(std::string_view words) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, words); }
  void open(std::string_view words) {
    line(words);
    ++depth_;
  }

  [[nodiscard]] static std::string name(std::size_t axis) {
    constexpr std::string_view letters = "ijklmnpqrstuvw";
    return axis < letters.size() ? std::string(1, letters[axis]) : fmt::format("x{}", axis);
  }

  [[nodiscard]] std::string sizes(const std::function<bool(const Axis&)>& has_one,
                                  Size Axis::* size) const {
    std::vector<std::string> words;
    for (const std::size_t axis : schedule_.where(has_one))
      words.push_back(fmt::format("{} {}", schedule_.axes[axis].*size, name(axis)));
    return fmt::format("{}", fmt::join(words, " x "));
  }

  [[nodiscard]] std::string loop(std::size_t number) const {
    const Axis& axis = schedule_.axes[number];
    std::vector<std::string> ways;
    if (axis.step.lanes > 1) ways.push_back(fmt::format("{} lanes", axis.step.lanes));
    if (axis.step.unroll > 1)
      ways.push_back(axis.is_unrolled() ? "unrolled"
                                        : fmt::format("unrolled by {}", axis.step.unroll));
    if (schedule_.is_pipelined && axis.is_tiled()) ways.emplace_back("pipelined");
    return ways.empty() ? name(number)
                        : fmt::format("{} ({})", name(number), fmt::join(ways, ", "));
  }

  [[nodiscard]] std::string loops(AxisSet axes) const {
    std::vector<std::string> words;
    for (const std::size_t axis : schedule_.where([&](const Axis& a) { return a.covers & axes; }))
      words.push_back(loop(axis));
    return words.empty() ? "one element" : fmt::format("{}", fmt::join(words, ", "));
  }

  void print_tasks() {
    std::vector<std::string> extents;
    for (std::size_t axis = 0; axis < schedule_.axes.size(); ++axis) {
      if (schedule_.merges && schedule_.axes[axis].kind == Axis::Kind::nested) break;
      extents.push_back(fmt::format("{} < {}", name(axis), schedule_.axes[axis].extent));
    }
    if (!extents.empty()) line(fmt::format("{}", fmt::join(extents, ", ")));
    const auto is_shared_out = [](const Axis& axis) { return axis.tasks() > 1 || axis.is_tiled(); };
    const std::string task = sizes(is_shared_out, &Axis::task);
    open(fmt::format(
        "{}, on {}", task.empty() ? "one task" : "for each task of " + task,
        schedule_.subgroup > 1 ? fmt::format("{} lanes", schedule_.subgroup) : "one lane"));
  }

  void print_pack(const Pack& pack) {
    std::vector<std::string> axes;
    axes.reserve(pack.loops.size());
    for (const Pack::Loop& each : pack.loops) axes.push_back(name(each.axis));
    Id term = pack.term;
    while (nest_.graph[term].operand_count > 0 && operation_name(nest_.graph, term).empty())
      term = nest_.graph.operands(term)[0];
    const std::string operation = operation_name(nest_.graph, term);
    open(fmt::format("pack {} along {}", operation.empty() ? "an input" : operation,
                     fmt::join(axes, ", ")));
    print_nested(std::array{pack.term}, pack.term);
    --depth_;
  }

  /// Prints the nested reductions among the terms and below them, less those in other packs.
  void print_nested(std::span<const Id> roots, Id own_pack = no_id) {
    const auto is_packed = [&](Id term) {
      return term != own_pack && std::ranges::count(schedule_.packs, term, &Pack::term) > 0;
    };
    const auto is_given = [&](Id term) { return is_packed(term) || is_fold(nest_.graph[term].op); };
    for (const Id term : nest_.needed(roots, is_given)) {
      if (!nest_.is_nested(term) || is_packed(term)) continue;
      open(fmt::format("{} over {}", operation_name(nest_.graph, term),
                       loops(nest_.group.terms[term].folded)));
      print_nested(nest_.graph.operands(term), own_pack);
      --depth_;
    }
  }

  void print_loops_over_row() {
    const Graph& graph = nest_.graph;
    for (int number = 0; number <= tuning::max_reduction_depth; ++number) {
      std::vector<std::string> names;
      std::vector<Id> roots;
      for (Id term = 0; term < graph.size(); ++term) {
        if (nest_.loop_of(term) != number) continue;
        const bool is_stored = graph[term].is(role::output);
        if (!nest_.folds_rows(term) && !(is_stored && nest_.moves(term) && !schedule_.merges))
          continue;
        const std::string word = nest_.folds_rows(term) ? operation_name(graph, term) : "store";
        if (std::ranges::count(names, word) == 0) names.push_back(word);
        roots.insert(roots.end(), graph.operands(term).begin(), graph.operands(term).end());
      }
      if (names.empty()) continue;
      open(fmt::format("{} over {}", fmt::join(names, ", "), loops(nest_.group.inner)));
      if (!schedule_.merges) print_nested(roots);
      --depth_;
    }
  }

  const Nest& nest_;
  const Schedule& schedule_;
  std::string text_;
  int depth_ = 0;
};

}  // namespace

std::string to_string(const Nest& nest, const Schedule& schedule) {
  return NestPrinter(nest, schedule).run();
}

}  // namespace onepass::detail::inline ir
