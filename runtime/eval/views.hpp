// Getting a grid kernel's arrays and spans to where it runs, and its writes back to their owners.
#pragma once

#include <span>
#include <vector>

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

/// What the caller gave for one view: an array, or else a span.
struct ViewArgument {
  /// Its place among the kernel's arguments, counted from 1.
  std::size_t number = 0;
  bool is_writable = false;
  /// The caller's own handle if the view is writable.
  NodePtr* array = nullptr;
  RawSpan span{};
};

/// Until `commit`, the caller's arrays are as they were.
class BoundViews {
 public:
  /// A read-only view sees its memory as it was before the launch, even if another view writes
  /// it. Throws `LaunchError` if two write the same memory.
  BoundViews(std::span<const ViewArgument> arguments, Target target);

  /// The view as the kernel sees it.
  [[nodiscard]] const RawSpan& operator[](std::size_t view) const { return views_[view].seen; }
  [[nodiscard]] std::vector<std::shared_ptr<Memory>> memories() const;
  /// The bytes of the elements of all views.
  [[nodiscard]] std::int64_t bytes() const;

  /// Points the caller's writable arrays at the written memory. Call as soon as the launch is
  /// queued.
  void commit() noexcept;
  /// Copies results back to the caller's spans. Call after `commit`. `status` may be null. True if
  /// it had to wait for the kernel.
  bool finish(const std::shared_ptr<LaunchStatus>& status);

 private:
  struct View {
    RawSpan seen;
    std::shared_ptr<Memory> memory;
    /// The user's memory, if the kernel works on a copy of it.
    std::shared_ptr<Memory> original;
    /// What a writable array becomes.
    NodePtr successor{};
  };

  View bind_array(const ViewArgument& argument);
  [[nodiscard]] View bind_span(const RawSpan& span) const;
  void make_private(View& view, Stream from) const;
  /// Copies each read-only view that overlaps a writable one.
  void separate();
  void prepare_successors();

  std::span<const ViewArgument> arguments_;
  Stream stream_;
  DeviceMemorySpace* space_;
  std::vector<View> views_;
  LateErrors late_errors_;
};

}  // namespace onepass::detail::inline runtime
