// The pending work under some nodes, copied out as a `Graph`. There is no global lock: the roots
// are locked for as long as the snapshot lives, and the nodes below stay free for other threads.
#pragma once

#include <tsl/robin_map.h>

#include <span>
#include <vector>

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

class Snapshot {
 public:
  /// Waits while another thread evaluates any of the work. Materialised roots are left out.
  Snapshot(std::span<Node* const> roots, std::uint8_t roles);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() = default;

  [[nodiscard]] const Graph& graph() const { return tables_->graph; }
  [[nodiscard]] Node& node(Id id) const { return *tables_->entries[id].node; }
  /// Null if the node has none.
  [[nodiscard]] std::shared_ptr<const Callee> callee(Id id) const;
  /// Whether anything outside this graph refers to the node.
  [[nodiscard]] bool is_held_outside(Id id) const;
  /// Whether the node will be freed once the roots have materialised.
  [[nodiscard]] bool is_dead(Id id) const { return tables_->entries[id].is_dead; }
  /// Whether some of the work will still be pending once the roots have materialised.
  [[nodiscard]] bool has_survivors() const { return has_survivors_; }

 private:
  struct Entry {
    NodePtr node;
    std::uint32_t uses = 0;
    /// The uses by nodes that lose their operands when the roots materialise.
    std::uint32_t dead_uses = 0;
    bool is_dead = false;
  };

  /// A pending node whose operands are being added.
  struct Visit {
    NodePtr node;
    std::shared_ptr<const Callee> callee;
    GraphNode description;
  };

  /// The table uses the low bits of a hash, and the best bits of this product are its highest.
  struct AddressHash {
    std::size_t operator()(const Node* node) const {
      return __builtin_bswap64(reinterpret_cast<std::uintptr_t>(node) * golden_ratio);
    }
  };

  struct Tables {
    /// Also unlocks the roots that have not been materialised.
    void clear();
    [[nodiscard]] std::size_t capacity() const { return entries.capacity(); }

    Graph graph;
    std::vector<Entry> entries;
    /// In the graph's order. They live on even if another thread materialises their nodes.
    std::vector<std::shared_ptr<const Callee>> callees;
    std::vector<Node*> locked_roots;

    /// The nodes seen so far. A locked root has `no_id` until the walk has added it.
    tsl::robin_map<const Node*, Id, AddressHash> ids;

    /// The walk's stacks. Null in `ahead` stands for the end of the latest visit.
    std::vector<NodePtr> ahead;
    std::vector<Visit> visits;
    std::vector<Id> finished;
  };

  NodePtr try_capture(std::span<Node* const> roots);
  NodePtr try_walk(Node* root);
  void begin_visit(NodePtr&& node, bool is_root);
  void end_visit();
  void add_leaf(NodePtr&& node);
  void add(NodePtr&& node, const GraphNode& description, const Callee* callee);
  [[nodiscard]] GraphNode describe(const Node& node) const;
  void find_expiring();

  std::uint8_t roles_;
  bool has_survivors_ = false;
  Reused<Tables> tables_;
};

}  // namespace onepass::detail::inline runtime
