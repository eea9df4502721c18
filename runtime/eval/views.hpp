// A grid kernel's launch as a step of the executor: its arrays and spans go into slots, and what it
// writes goes back to their owners.
#pragma once

#include <span>
#include <vector>

#include "runtime/eval/executor.hpp"

namespace onepass::detail::inline runtime {

/// What the caller gave for one view: an array, or else a span.
struct ViewArgument {
  /// Its place among the kernel's arguments, counted from 1.
  std::size_t number = 0;
  /// The first of its words: the address, then the extents, then the strides.
  std::uint32_t first_word = 0;
  bool is_writable = false;
  /// The caller's own handle if the view is writable.
  NodePtr* array = nullptr;
  const RawSpan* span = nullptr;
};

using Words = std::vector<std::uint64_t, Recycler<std::uint64_t>>;
using PendingNodes = std::vector<Node*, Recycler<Node*>>;

/// Evaluates the views' arrays together with `pending`, makes the writable ones dense, and fills in
/// the words of extents and strides. A dry run only compiles that work, and changes no array.
/// Throws `LaunchError` if two views write the same memory.
void lay_out_views(std::span<const ViewArgument> views, PendingNodes pending,
                   std::span<std::uint64_t> words, bool is_dry_run);

/// Until `run` has queued the kernel, the caller's arrays are as they were.
class GridLaunch {
 public:
  /// Fills in the addresses of views that have been laid out. A read-only view sees its memory as
  /// it was before the launch, even if another view writes it. `log` may be null.
  GridLaunch(std::span<const ViewArgument> arguments, std::span<std::uint64_t> words,
             std::shared_ptr<Memory> log, Target target, Device& device);

  /// Launches, and points the caller's writable arrays at the written memory.
  std::unique_ptr<Outcome> run(const GridProgram& kernel, const Grid& grid, std::string_view name,
                               const ElementNamer& name_element);
  /// Gives the launch's error to this thread and to the written arrays.
  void report_later(const std::shared_ptr<LaunchStatus>& status);
  /// Copies results back to spans in another memory space. True if there were any, so that it
  /// had to wait for the kernel.
  bool write_back();

 private:
  struct View {
    /// Of a span, or else null.
    NodePtr node;
    /// What a writable array becomes.
    NodePtr successor{};
  };

  [[nodiscard]] const Node& node(Id view) const;
  /// The view as the kernel sees it.
  [[nodiscard]] RawSpan seen(Id view);
  void make_private(Id view);
  [[nodiscard]] std::int64_t bytes_moved();

  std::span<const ViewArgument> arguments_;
  std::span<std::uint64_t> words_;
  Stream stream_;
  std::vector<View, Recycler<View>> views_;
  Executor executor_;
};

}  // namespace onepass::detail::inline runtime
