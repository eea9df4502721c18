// What the typed front end holds of the runtime's objects.
#pragma once

#include <onepass/detail/export.hpp>
#include <onepass/dtype.hpp>
#include <onepass/shape.hpp>
#include <onepass/target.hpp>
#include <utility>

namespace onepass::detail::inline runtime {

struct Node;

ONEPASS_API void retain(Node* node) noexcept;
ONEPASS_API void release(Node* node) noexcept;

/// A counted reference to an array, pending or stored.
class NodePtr {
 public:
  NodePtr() = default;
  constexpr explicit NodePtr(Node* node) : node_(node) {
    if (node_ != nullptr) retain(node_);
  }
  constexpr NodePtr(const NodePtr& other) : NodePtr(other.node_) {}
  constexpr NodePtr(NodePtr&& other) noexcept : node_(other.detach()) {}
  constexpr NodePtr& operator=(NodePtr other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  constexpr ~NodePtr() {
    if (node_ != nullptr) release(node_);
  }

  /// `adopt` takes over a reference that is already counted, and `detach` gives one up without
  /// releasing it.
  static NodePtr adopt(Node* node) {
    NodePtr pointer;
    pointer.node_ = node;
    return pointer;
  }
  constexpr Node* detach() { return std::exchange(node_, nullptr); }

  [[nodiscard]] Node* get() const { return node_; }
  Node* operator->() const { return node_; }
  Node& operator*() const { return *node_; }

 private:
  Node* node_ = nullptr;
};

/// A `Span` without its C++ type.
struct RawSpan {
  void* data = nullptr;
  DType type = DType::bool_;
  Shape shape{};
  Shape strides{};
  Target target{};
};

}  // namespace onepass::detail::inline runtime
