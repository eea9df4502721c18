// The pending work under some nodes, copied out as a `Graph`. There is no global lock. A new
// snapshot is *open*: it has all its pending nodes to itself, and its outputs can still change.
// Once it is closed, the outputs stay locked for as long as it lives, and other threads may use the
// rest.
#pragma once

#include <tsl/robin_map.h>
#include <functional>
#include <span>
#include <vector>

#include "runtime/eval/node.hpp"
#include "runtime/eval/program.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {

class Snapshot {
 public:
  /// Says whether a pending node counts as a row-major buffer, so that the walk stops there.
  using Boundary = std::function<bool(const Node&)>;

  /// Waits while another thread evaluates any of the work. The roots are the outputs, but those
  /// that are materialised are left out.
  explicit Snapshot(std::span<Node* const> roots, const Boundary* boundary = nullptr) {
    walk(roots, boundary);
  }
  /// For an evaluation, in which each node has the `roles` too. If a recent program on the device
  /// does just this work, and none of the work will outlive it, the snapshot is closed at once.
  Snapshot(std::span<Node* const> roots, Device& device, std::uint8_t roles);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() = default;

  [[nodiscard]] const Graph& graph() const {
    return program_ != nullptr ? program_->graph : tables_->graph;
  }
  /// That recent program, or null. The graph is then the program's, whose callees must not be used.
  [[nodiscard]] const Program* program() const { return program_; }
  [[nodiscard]] Node& node(Id id) const { return *tables_->entries[id].node; }
  [[nodiscard]] bool is_pending(Id id) const { return tables_->entries[id].is_pending; }
  /// Whether the node is an output that the caller gave.
  [[nodiscard]] bool is_root(Id id) const { return tables_->entries[id].is_root; }
  /// Whether the node will be freed once the outputs have materialised. See `find_dead`.
  [[nodiscard]] bool is_dead(Id id) const { return tables_->entries[id].is_dead; }

  // While it is open:

  /// How often the node is an operand in this graph.
  [[nodiscard]] std::uint32_t uses(Id id) const { return tables_->entries[id].uses; }
  /// Whether anything outside this graph refers to the node.
  [[nodiscard]] bool is_held_outside(Id id) const;
  /// Sets `is_dead`. True if some of the work will still be pending once the outputs have
  /// materialised.
  bool find_dead();
  /// Makes a pending node an output.
  void keep(Id id);
  void add_role(Id id, std::uint8_t role) { tables_->graph.add_role(id, role); }
  /// Leaves the nodes from `size` on pending, and the graph without outputs.
  void truncate(Id size);
  /// Finds the buffers that expire. It may renumber the nodes.
  void close();

  /// Once it is closed: the owner of the callee that the graph has for the node, or null.
  [[nodiscard]] std::shared_ptr<const Callee> callee(Id id) const;
  /// Once it is closed: stores an output or a dead node. That frees nodes below it, so go through
  /// the nodes in their order.
  void materialise(Id id, std::shared_ptr<Buffer>&& buffer, Shape&& strides,
                   std::int64_t byte_offset) noexcept {
    tables_->entries[id].is_claimed = false;
    node(id).materialise(std::move(buffer), std::move(strides), byte_offset);
  }

 private:
  struct Entry {
    Node* node = nullptr;
    std::uint32_t uses = 0;
    /// The uses by nodes that lose their operands when the outputs materialise.
    std::uint32_t dead_uses = 0;
    /// For the base of a write: how many leaves are views of its memory.
    std::uint32_t views = 0;
    bool is_pending = false;
    bool is_root = false;
    bool is_dead = false;
    /// Whether the snapshot has a reference to the node, and whether it will need one once closed.
    bool is_retained = false;
    bool is_exposed = false;
    /// Whether the snapshot has set the node's state. Nothing else can reach a node whose only user
    /// it has claimed.
    bool is_claimed = false;
  };

  /// A pending node whose operands are being added.
  struct Visit {
    Node* node;
    /// The operands that are left, and how many there are in all.
    const NodePtr* next;
    const NodePtr* end;
    std::uint32_t count;
    bool is_claimed;
    bool is_retained;
  };

  struct Leaf {
    const Node* node;
    Id id;
  };

  /// The table uses the low bits of a hash, and the best bits of this product are its highest.
  struct AddressHash {
    std::size_t operator()(const void* address) const {
      return __builtin_bswap64(reinterpret_cast<std::uintptr_t>(address) * golden_ratio);
    }
  };

  struct Tables {
    /// Also lets go of all nodes.
    void clear();
    [[nodiscard]] std::size_t capacity() const { return entries.capacity(); }
    /// The id under which the leaf was noted before, or else `id`, which it has from now on.
    [[gnu::always_inline]] Id note_leaf(const Node& leaf, Id id) {
      constexpr std::size_t few = 8;
      for (const auto& [node, known] : few_leaves) {
        if (node == &leaf) return known;
      }
      if (few_leaves.size() == few) return note_among_many(leaf, id);
      few_leaves.emplace_back(&leaf, id);
      return id;
    }
    Id note_among_many(const Node& leaf, Id id);

    Graph graph;
    /// By node of the graph, followed by those that `truncate` has removed.
    FlatList<Entry> entries;
    /// Those of nodes that another thread may materialise.
    std::vector<std::shared_ptr<const Callee>> callees;
    /// The leaves with several references, which other threads may visit too. The first few are
    /// searched in turn.
    FlatList<Leaf> few_leaves;
    tsl::robin_map<const Node*, Id, AddressHash> many_leaves;
    // The walk's stacks.
    FlatList<Visit> visits;
    FlatList<Id> finished;
    // For `name_bases`.
    std::vector<Id> bases;
    std::vector<Id> renumbered;
    FlatList<Entry> spare_entries;
    Graph spare_graph;
  };

  class Walk;

  void walk(std::span<Node* const> roots, const Boundary* boundary);
  bool try_matching(std::span<Node* const> roots, const Program& program, std::uint8_t roles);
  void name_bases();

  const Program* program_ = nullptr;
  bool has_survivors_ = false;
  bool knows_dead_ = false;
  Reused<Tables> tables_;
};

}  // namespace onepass::detail::inline runtime
