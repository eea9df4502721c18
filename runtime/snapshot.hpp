// The pending work under some nodes, copied out as a `Graph`. There is no global lock: the roots
// are claimed for as long as this lives, and the nodes below stay free for other threads.
#pragma once

#include <array>
#include <memory_resource>
#include <span>
#include <vector>

#include "runtime/arena.hpp"
#include "runtime/node.hpp"

namespace onepass::detail {

class Snapshot {
 public:
  /// Waits while another thread evaluates any of the work. Settled roots are left out.
  Snapshot(std::span<Node* const> roots, std::uint8_t roles);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() = default;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Node& node(Id id) const { return *entries_[id].node; }
  [[nodiscard]] const std::shared_ptr<const Callee>& callee(Id id) const {
    return entries_[id].callee;
  }
  /// Whether anything but the nodes of this graph refers to it.
  [[nodiscard]] bool is_held_outside(Id id) const;
  /// Whether it will be gone once the roots have settled.
  [[nodiscard]] bool is_doomed(Id id) const { return entries_[id].is_doomed; }
  /// For short-lived tables: small graphs never touch the heap.
  [[nodiscard]] std::pmr::memory_resource* memory() { return &memory_; }

 private:
  struct Entry {
    NodePtr node;
    /// Keeps a function alive even if another thread settles the node.
    std::shared_ptr<const Callee> callee;
    std::uint32_t uses = 0;
    /// By nodes that lose their operands when the roots settle.
    std::uint32_t doomed_uses = 0;
    bool is_doomed = false;
  };

  struct Slot {
    const Node* node = nullptr;
    Id id = no_id;
  };

  /// Gives up its claims on whatever has not been settled.
  struct Claims {
    explicit Claims(std::pmr::memory_resource* memory) : nodes(memory) {}
    Claims(const Claims&) = delete;
    Claims& operator=(const Claims&) = delete;
    ~Claims() { release(); }
    void release();

    std::pmr::vector<Node*> nodes;
  };

  NodePtr try_capture(std::span<Node* const> roots);
  NodePtr try_walk(Node* root);
  void add(Entry&& entry, const GraphNode& description, std::span<const Id> operands);
  Slot& slot(const Node* node);
  void reserve_slot();
  void find_expiring();

  Arena memory_;
  std::uint8_t roles_;
  Graph graph_{&memory_};
  std::pmr::vector<Entry> entries_{&memory_};
  /// An open-addressed table of the nodes seen. A claimed root is in it before it has an id.
  std::pmr::vector<Slot> slots_{&memory_};
  std::size_t slots_used_ = 0;
  Claims claims_{&memory_};
};

}  // namespace onepass::detail
