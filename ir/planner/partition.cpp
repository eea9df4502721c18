#include "ir/planner/partition.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

constexpr std::size_t max_streams = 12;
constexpr std::size_t max_nodes = 128;
/// Shorter stages would spend their time handing values on.
constexpr std::size_t min_nodes = 32;

/// Grows clusters of nodes in two steps. The first makes expression trees, whose inner values have
/// one user. The second joins trees that touch the same arrays.
class Partitioner {
 public:
  explicit Partitioner(const Graph& graph)
      : graph_(graph),
        uses_(graph.size(), 0),
        uses_inside_(graph.size(), 0),
        cluster_of_(graph.size(), no_id),
        last_reader_(graph.size(), no_id),
        nodes_(graph.size()),
        is_read_(graph.size(), false) {
    for (Id node = 0; node < graph.size(); ++node) {
      if (computes(node)) work_.push_back(node);
      for (const Id operand : graph.operands(node)) ++uses_[operand];
    }
  }

  std::vector<Part> run() {
    find_segments();
    for (const Id node : work_) grow_tree(node);
    for (const Id node : work_) {
      if (cluster_of_[node] == node) join_neighbours(node);
    }
    std::vector<Part> parts;
    for (const Id cluster : producers_first()) {
      std::ranges::sort(nodes_[cluster]);
      parts.push_back({nodes_[cluster], reads({cluster})});
    }
    return parts;
  }

 private:
  // A cluster's id is the node that it started from. Running clusters in the order of their ids is
  // valid.
  using Clusters = std::vector<Id>;

  [[nodiscard]] bool computes(Id node) const { return graph_[node].operand_count > 0; }
  [[nodiscard]] bool stores(Id node) const { return graph_[node].is(role::output); }
  [[nodiscard]] bool is_stream(Id node) const {
    return computes(node) || graph_[node].op == Op::buffer;
  }

  template <class F>
  void for_each_node(const Clusters& clusters, F f) const {
    for (const Id cluster : clusters) std::ranges::for_each(nodes_[cluster], f);
  }

  static bool among(const std::vector<Id>& ids, Id id) {
    return std::ranges::find(ids, id) != ids.end();
  }

  [[nodiscard]] std::vector<Id> reads(const Clusters& clusters) const {
    std::vector<Id> found;
    for_each_node(clusters, [&](Id node) {
      for (const Id operand : graph_.operands(node)) {
        if (is_stream(operand) && !among(clusters, cluster_of_[operand]) &&
            !among(found, operand)) {
          found.push_back(operand);
        }
      }
    });
    return found;
  }

  /// About how many plain nodes take as long to compile.
  [[nodiscard]] std::size_t code_size(Id node) const {
    constexpr std::size_t instructions_for_node = 3;
    constexpr std::size_t library_call = 6;
    if (graph_[node].op == Op::call) return 1 + graph_.callee(node).size() / instructions_for_node;
    return has(graph_[node].op, trait::library) ? library_call : 1;
  }

  /// Divides a long chain of work, such as the steps of a loop, where the fewest values pass from
  /// one part to the next. Equal steps then become equal stages, which share their code.
  void find_segments() {
    if (work_.size() <= max_nodes) return;
    std::vector<Id> last_users(graph_.size(), 0);
    for (const Id node : work_) {
      for (const Id operand : graph_.operands(node)) last_users[operand] = node;
    }
    for (std::span<const Id> rest = work_; !rest.empty();) {
      const std::size_t length = first_segment(rest, last_users);
      if (length == 0) {
        rest = rest.subspan(std::min(rest.size(), max_nodes));
        continue;
      }
      rest = rest.subspan(length);
      starts_.push_back(rest.front());
    }
  }

  /// How many of the nodes lie before their narrowest place, or 0 if they are no chain on a few
  /// inputs.
  [[nodiscard]] std::size_t first_segment(std::span<const Id> nodes,
                                          std::span<const Id> last_users) const {
    std::vector<Id> alive;
    std::vector<Id> inputs;
    std::size_t best = 0;
    std::pair<std::size_t, std::int64_t> least{max_streams / 2, INT64_MIN};
    std::size_t size = 0;
    for (std::size_t length = 1; length < nodes.size() && size < max_nodes; ++length) {
      const Id node = nodes[length - 1];
      size += code_size(node);
      alive.push_back(node);
      std::erase_if(alive, [&](Id value) { return last_users[value] <= node; });
      for (const Id operand : graph_.operands(node)) {
        if (graph_[operand].op == Op::buffer && !among(inputs, operand)) inputs.push_back(operand);
      }
      if (alive.empty()) return 0;
      if (inputs.size() > max_streams / 2) break;
      if (size < min_nodes || same_call(node, nodes[length])) continue;
      // Among equally narrow places, the end of a step is the one whose values are read most.
      std::pair<std::size_t, std::int64_t> width{alive.size(), 0};
      for (const Id value : alive) width.second -= uses_[value];
      if (width < least) best = length;
      least = std::min(least, width);
    }
    return best;
  }

  [[nodiscard]] bool share_segment(Id a, Id b) const {
    return std::ranges::upper_bound(starts_, a) == std::ranges::upper_bound(starts_, b);
  }

  /// Counts the streams and the nodes that the clusters would have if merged.
  std::pair<std::size_t, std::size_t> measure(const Clusters& clusters) {
    std::size_t streams = reads(clusters).size();
    std::size_t size = 0;
    std::size_t largest = 0;
    Id last_call = no_id;
    for_each_node(clusters, [&](Id node) { uses_inside_[node] = 0; });
    for_each_node(clusters, [&](Id node) {
      for (const Id operand : graph_.operands(node)) ++uses_inside_[operand];
    });
    for_each_node(clusters, [&](Id node) {
      if (stores(node) || uses_inside_[node] < uses_[node]) ++streams;
      const std::size_t code =
          last_call != no_id && same_call(last_call, node) ? 1 : code_size(node);
      if (graph_[node].op == Op::call) last_call = node;
      size += code;
      largest = std::max(largest, code);
    });
    // No cut could make the largest node smaller, so it counts as one.
    return {streams, size - largest + 1};
  }

  /// Whether the clusters may be merged. A call with many operands is over the stream limit alone,
  /// so anything that adds no stream may still join it. The call's other results may even add a
  /// stream, since they would otherwise repeat the call.
  bool fits(const Clusters& clusters) {
    if (!std::ranges::all_of(clusters, [&](Id other) { return share_segment(clusters[0], other); }))
      return false;
    const auto [streams, size] = measure(clusters);
    if (size > max_nodes) return false;
    return streams <= max_streams || streams <= measure({clusters[0]}).first ||
           std::ranges::all_of(clusters, [&](Id other) { return same_call(clusters[0], other); });
  }

  [[nodiscard]] bool same_call(Id a, Id b) const {
    return graph_[a].op == Op::call && graph_[b].op == Op::call &&
           graph_[a].callee == graph_[b].callee &&
           std::ranges::equal(graph_.operands(a), graph_.operands(b));
  }

  void merge(Id into, Id from) {
    for (const Id node : nodes_[from]) cluster_of_[node] = into;
    nodes_[into].insert(nodes_[into].end(), nodes_[from].begin(), nodes_[from].end());
    nodes_[from] = {};
  }

  void grow_tree(Id root) {
    cluster_of_[root] = root;
    nodes_[root] = {root};
    for (const Id operand : graph_.operands(root)) {
      const bool is_inner = computes(operand) && !stores(operand) && uses_[operand] == 1;
      if (is_inner && fits({root, operand})) merge(root, operand);
    }
  }

  struct Neighbour {
    Id cluster;
    /// The streams that joining would save.
    int gain;
  };

  [[nodiscard]] std::vector<Neighbour> neighbours(const std::vector<Id>& arrays) const {
    std::vector<Neighbour> found;
    const auto note = [&](Id cluster, int gain) {
      const auto known = std::ranges::find(found, cluster, &Neighbour::cluster);
      (known == found.end() ? found.emplace_back(Neighbour{cluster, 0}) : *known).gain += gain;
    };
    for (const Id array : arrays) {
      if (computes(array)) note(cluster_of_[array], stores(array) ? 1 : 2);
      if (last_reader_[array] != no_id) {
        const Id reader = cluster_of_[last_reader_[array]];
        if (reader != cluster_of_[array]) note(reader, 1);
      }
    }
    std::ranges::sort(found, {},
                      [](const Neighbour& each) { return std::pair(-each.gain, each.cluster); });
    return found;
  }

  /// Merges a tree with neighbouring clusters. A cluster that no other reads yet can move later, to
  /// the tree. Failing that, the tree can move earlier, to a cluster, if all its inputs are ready
  /// by then.
  void join_neighbours(Id tree) {
    const std::vector<Id> arrays = reads({tree});
    const std::vector<Neighbour> near = neighbours(arrays);
    Clusters joined{tree};
    for (const Neighbour& neighbour : near) {
      if (!is_read_[neighbour.cluster]) joined.push_back(neighbour.cluster);
    }
    if (!fits(joined)) {
      // Take only neighbours that gain much. Taking a few of many equal neighbours would gain
      // little, and their stages would no longer share a body.
      joined = {tree};
      for (const auto [cluster, gain] : near) {
        if (is_read_[cluster] || (gain < 2 && !same_call(tree, cluster))) continue;
        joined.push_back(cluster);
        if (!fits(joined)) joined.pop_back();
      }
    }
    for (const Id cluster : std::span(joined).subspan(1)) merge(tree, cluster);

    if (joined.size() == 1 && !near.empty() && near[0].gain >= 2) {
      const Id host = near[0].cluster;
      const bool is_ready = std::ranges::all_of(
          arrays, [&](Id array) { return !computes(array) || cluster_of_[array] <= host; });
      if (is_ready && fits({host, tree})) merge(host, tree);
    }
    for (const Id array : arrays) {
      last_reader_[array] = tree;
      if (computes(array) && cluster_of_[array] != cluster_of_[tree]) {
        is_read_[cluster_of_[array]] = true;
      }
    }
  }

  /// Orders the clusters depth first from the last consumers, which keeps few values waiting in
  /// scratch memory.
  Clusters producers_first() {
    Clusters order;
    std::vector<bool> expanded(graph_.size(), false);
    std::vector<bool> placed(graph_.size(), false);
    for (const Id sink : work_) {
      if (cluster_of_[sink] != sink || is_read_[sink]) continue;
      for (Clusters stack{sink}; !stack.empty();) {
        const Id cluster = stack.back();
        if (expanded[cluster]) {
          stack.pop_back();
          if (!placed[cluster]) order.push_back(cluster);
          placed[cluster] = true;
          continue;
        }
        expanded[cluster] = true;
        std::ranges::sort(nodes_[cluster]);
        const std::vector<Id> arrays = reads({cluster});
        for (const Id array : arrays | std::views::reverse) {
          if (computes(array)) stack.push_back(cluster_of_[array]);
        }
      }
    }
    return order;
  }

  const Graph& graph_;
  /// The nodes that are not leaves.
  std::vector<Id> work_;
  /// The nodes that begin a segment. No cluster reaches into two.
  std::vector<Id> starts_;
  // By node:
  std::vector<std::uint32_t> uses_;
  std::vector<std::uint32_t> uses_inside_;
  std::vector<Id> cluster_of_;
  std::vector<Id> last_reader_;
  // By cluster:
  std::vector<std::vector<Id>> nodes_;
  std::vector<bool> is_read_;
};

/// Parts that touch a common array form a chain.
void assign_chains(std::vector<Part>& parts, Id node_count) {
  std::vector<Id> leader(parts.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](Id part) {
    while (leader[part] != part) part = leader[part] = leader[leader[part]];
    return part;
  };
  std::vector<Id> first_toucher(node_count, no_id);
  for (Id part = 0; part < parts.size(); ++part) {
    for (const Id node : parts[part].nodes) first_toucher[node] = part;
    for (const Id array : parts[part].reads) {
      if (first_toucher[array] == no_id) first_toucher[array] = part;
      const Id a = find(part);
      const Id b = find(first_toucher[array]);
      leader[std::max(a, b)] = std::min(a, b);
    }
  }
  std::uint32_t chains = 0;
  for (Id part = 0; part < parts.size(); ++part) {
    parts[part].chain = find(part) == part ? chains++ : parts[find(part)].chain;
  }
  std::vector<std::vector<Part>> by_chain(chains);
  for (Part& part : parts) by_chain[part.chain].push_back(std::move(part));
  auto next = parts.begin();
  for (std::vector<Part>& chain : by_chain) next = std::ranges::move(chain, next).out;
}

}  // namespace

std::vector<Part> partition(const Graph& graph) {
  std::vector<Part> parts = Partitioner(graph).run();
  assign_chains(parts, graph.size());
  return parts;
}

}  // namespace onepass::detail::inline ir
