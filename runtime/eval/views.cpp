#include "runtime/eval/views.hpp"

#include <algorithm>

#include "runtime/device/spans.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline runtime {
namespace {

bool are_same_memory(const ViewArgument& a, const ViewArgument& b) {
  if (a.array != nullptr || b.array != nullptr) return a.array == b.array;
  return may_overlap(*a.span, *b.span);
}

void refuse_double_writes(std::span<const ViewArgument> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (!arguments[i].is_writable || !arguments[j].is_writable ||
          !are_same_memory(arguments[i], arguments[j]))
        continue;
      raise<LaunchError>(
          "arguments {} and {} are writable views of the same memory; pass it once, or make one a "
          "View<const T>",
          arguments[j].number, arguments[i].number);
    }
  }
}

/// A pending copy of the view's array, if it is written and may not be dense. Otherwise null.
NodePtr copy_to_write(const ViewArgument& view) {
  if (view.array == nullptr || !view.is_writable) return {};
  const Node& node = **view.array;
  if (node.is_materialised() ? node.is_dense() : !node.is_view) return {};
  NodePtr copy = pending_node(Op::cast, node.type, node.shape, node.target);
  copy->operands.push_back(*view.array);
  return copy;
}

void set_layout(const ViewArgument& view, const Shape& shape, const Shape& strides,
                std::span<std::uint64_t> words) {
  std::ranges::copy(strides, std::ranges::copy(shape, &words[view.first_word + 1]).out);
}

}  // namespace

void lay_out_views(std::span<const ViewArgument> views, PendingNodes pending,
                   std::span<std::uint64_t> words, bool is_dry_run) {
  refuse_double_writes(views);
  std::vector<NodePtr, Recycler<NodePtr>> copies(views.size());
  std::ranges::transform(views, copies.begin(), copy_to_write);
  const auto array_of = [&](std::size_t i) -> Node* {
    if (views[i].array == nullptr) return nullptr;
    // A read-only view may have the very handle that a copy is about to replace.
    for (std::size_t j = 0; j < views.size(); ++j) {
      if (copies[j].get() != nullptr && views[j].array == views[i].array) return copies[j].get();
    }
    return views[i].array->get();
  };
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (Node* node = array_of(i); node != nullptr && !node->is_materialised())
      pending.push_back(node);
  }
  if (!is_dry_run) evaluate(pending);

  for (std::size_t i = 0; i < views.size(); ++i) {
    const ViewArgument& view = views[i];
    if (const Node* node = array_of(i)) {
      set_layout(view, node->shape,
                 node->is_materialised() ? node->strides : row_major_strides(node->shape), words);
    } else {
      set_layout(view, view.span->shape, view.span->strides, words);
    }
  }
  if (is_dry_run) {
    // The plan knows which pending arrays will be views of others, and with what strides.
    const DryRunHook hook = [&](const Snapshot& snapshot, Target target) {
      for (const auto& alias : program_for(snapshot.graph(), target, device_for(target)).aliases) {
        const auto& [id, base, layout] = alias;
        for (std::size_t i = 0; i < views.size(); ++i) {
          if (array_of(i) == &snapshot.node(id))
            set_layout(views[i], array_of(i)->shape, layout.strides, words);
        }
      }
    };
    return evaluate(pending, {}, &hook);
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (copies[i].get() != nullptr) *views[i].array = std::move(copies[i]);
    if (views[i].span != nullptr && views[i].is_writable) protect_readers(*views[i].span);
  }
}

GridLaunch::GridLaunch(std::span<const ViewArgument> arguments, std::span<std::uint64_t> words,
                       std::shared_ptr<Memory> log, Target target, Device& device)
    : arguments_(arguments),
      words_(words),
      stream_(target.stream()),
      views_(arguments.size()),
      executor_(arguments.size() + 1, target, device) {
  const Id count = views_.size();
  for (Id view = 0; view < count; ++view) {
    const ViewArgument& argument = arguments[view];
    if (argument.span != nullptr) views_[view].node = span_node(Op::buffer, *argument.span, target);
    const bool is_replaced = argument.is_writable && argument.array != nullptr;
    executor_.set_input(view, node(view), is_replaced && node(view).is_unshared());
    if (is_replaced) make_private(view);
  }
  for (Id written = 0; written < count; ++written) {
    if (!arguments[written].is_writable) continue;
    const RawSpan target_span = seen(written);
    for (Id read = 0; read < count; ++read) {
      if (!arguments[read].is_writable && may_overlap(seen(read), target_span)) make_private(read);
    }
    if (arguments[written].array == nullptr) continue;
    // A new buffer, since the old one's copies on other devices will be out of date.
    auto buffer = make_recycled<Buffer>(executor_.slot(written).owner);
    buffer->late_errors = executor_.late_errors();
    const Node& array = node(written);
    views_[written].successor =
        stored_node(array.type, array.shape, array.target, std::move(buffer));
  }
  for (Id view = 0; view < count; ++view)
    words[arguments[view].first_word] = executor_.slot(view).word;
  if (log == nullptr) return;
  words[grid_slot::log] = reinterpret_cast<std::uintptr_t>(log->data);
  executor_.slot(count) = {.memory = log.get(), .owner = std::move(log)};
}

const Node& GridLaunch::node(Id view) const {
  return arguments_[view].array != nullptr ? **arguments_[view].array : *views_[view].node;
}

RawSpan GridLaunch::seen(Id view) {
  const Node& array = node(view);
  return {reinterpret_cast<void*>(executor_.slot(view).word), array.type, array.shape,
          array.strides};
}

void GridLaunch::make_private(Id view) {
  // With negative strides, the view starts before its first element.
  const Footprint footprint(seen(view));
  executor_.slot(view).word -= footprint.offset;
  executor_.make_private(view, static_cast<std::int64_t>(footprint.bytes));
  executor_.slot(view).word += footprint.offset;
}

std::int64_t GridLaunch::bytes_moved() {
  std::int64_t total = 0;
  for (Id view = 0; view < views_.size(); ++view) {
    total +=
        std::min(node(view).bytes(), static_cast<std::int64_t>(executor_.slot(view).memory->bytes));
  }
  return total;
}

std::unique_ptr<Outcome> GridLaunch::run(const GridProgram& kernel, const Grid& grid,
                                         std::string_view name, const ElementNamer& name_element) {
  std::unique_ptr<Outcome> outcome =
      executor_.run(kernel, grid, words_, name, is_profiling() ? bytes_moved() : 0, name_element);
  for (Id view = 0; view < views_.size(); ++view) {
    if (views_[view].successor.get() != nullptr) *arguments_[view].array = views_[view].successor;
  }
  return outcome;
}

void GridLaunch::report_later(const std::shared_ptr<LaunchStatus>& status) {
  LateErrors::of_this_thread().add(status);
  for (const View& view : views_) {
    if (view.successor.get() != nullptr) view.successor->buffer->late_errors.add(status);
  }
}

bool GridLaunch::write_back() {
  bool waited = false;
  for (Id view = 0; view < views_.size(); ++view) {
    const RawSpan* span = arguments_[view].span;
    if (span == nullptr || !arguments_[view].is_writable) continue;
    Buffer& buffer = *node(view).buffer;
    const Slot& slot = executor_.slot(view);
    if (slot.memory == &buffer.home()) continue;
    waited = true;
    if (buffer.home().space != nullptr || is_row_major(span->shape, span->strides)) {
      copy_memory(*buffer.in(buffer.home().space, nullptr), span->target.stream(), *slot.owner,
                  stream_);
      continue;
    }
    // What lies between the span's elements is not ours to write.
    const std::shared_ptr<Memory> on_host = allocate(nullptr, slot.memory->bytes, nullptr);
    copy_memory(*on_host, nullptr, *slot.owner, stream_);
    scatter(*span, static_cast<char*>(on_host->data) + node(view).byte_offset, span->strides);
  }
  return waited;
}

}  // namespace onepass::detail::inline runtime
