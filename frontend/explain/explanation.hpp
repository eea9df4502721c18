// All that is known about each launch of a dry run.
#pragma once

#include <unordered_map>

#include "frontend/explain/dry_run.hpp"
#include "frontend/explain/footprint.hpp"

namespace onepass::detail::inline frontend {

using Operation = onepass::Plan::Kernel::Operation;

/// Adds to the count of that name, or else appends it.
void add_operation(std::vector<Operation>& operations, const Operation& operation);

/// A loop or recorded call, whose kernels are listed once.
struct Section {
  /// Such as "iterate, 100 times".
  std::string title;
  /// The numbers of its kernels, and how many sections lie around it.
  std::size_t first = 0;
  std::size_t end = 0;
  int depth = 0;
};

struct KernelFacts {
  const PlannedGraph& planned;
  const Launch& launch;
  const FusionGroup& group;
  /// By term: what this launch computes and what it stores. The launches of a split fusion group
  /// each do only a part of it.
  std::vector<bool> is_used{};
  std::vector<bool> is_written{};
  /// By term: the first term that stands for the same work. The results of one call are separate
  /// terms.
  std::vector<Id> leaders{};

  std::vector<Operation> operations{};
  Amount bytes_read{};
  std::int64_t bytes_written = 0;
  /// One of the arrays in each memory that it reads.
  std::vector<Id> inputs{};
  std::string reason{};
  std::vector<std::string> hints{};

  /// Whether the launch gets the term by merging the previous launch's pieces, and not from its
  /// operands.
  [[nodiscard]] bool only_merges(Id term) const {
    return launch.share == Share::merge && group.graph[term].op == Op::reduce;
  }
};

/// A sequence of `period` kernels that is repeated `times` times, as in the iterations of a loop.
struct Repetition {
  std::size_t first;
  std::size_t period = 1;
  std::size_t times = 1;

  [[nodiscard]] std::size_t end() const { return first + period * times; }
};

struct Explanation {
  explicit Explanation(const Request& request);
  Explanation(const Explanation&) = delete;
  Explanation& operator=(const Explanation&) = delete;
  ~Explanation() = default;

  bool fast_math;
  std::deque<PlannedGraph> planned_graphs;
  std::vector<KernelFacts> kernels;
  /// These cover all kernels, in order. A kernel that does not repeat has an entry of its own.
  std::vector<Repetition> repetitions;
  /// Each comes before those inside it.
  std::vector<Section> sections;

 private:
  void add_kernels(const PlannedGraph& planned, int depth,
                   std::unordered_map<Id, std::int64_t>& sizes);
};

/// Fill in each kernel's `reason` and `hints`.
void give_reasons(Explanation& explanation);
void point_out_double_literals(Explanation& explanation);

}  // namespace onepass::detail::inline frontend
