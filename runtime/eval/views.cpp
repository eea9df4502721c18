#include "runtime/eval/views.hpp"

#include "runtime/device/spans.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline runtime {
namespace {

bool are_same_memory(const ViewArgument& a, const ViewArgument& b) {
  if (a.array != nullptr || b.array != nullptr) return a.array == b.array;
  return may_overlap(a.span, b.span);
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

}  // namespace

BoundViews::BoundViews(std::span<const ViewArgument> arguments, Target target)
    : arguments_(arguments), stream_(target.stream()), space_(device_for(target).memory_space()) {
  refuse_double_writes(arguments);
  std::vector<Node*> pending;
  for (const ViewArgument& argument : arguments) {
    if (argument.array != nullptr && !(*argument.array)->is_materialised())
      pending.push_back(argument.array->get());
  }
  evaluate(pending);
  for (const ViewArgument& argument : arguments) {
    if (argument.array == nullptr && argument.is_writable) protect_readers(argument.span);
  }
  views_.reserve(arguments.size());
  for (const ViewArgument& argument : arguments) {
    views_.push_back(argument.array != nullptr ? bind_array(argument) : bind_span(argument.span));
  }
  separate();
  prepare_successors();
}

BoundViews::View BoundViews::bind_array(const ViewArgument& argument) {
  if (argument.is_writable) *argument.array = dense(*argument.array);
  const Node& node = **argument.array;
  const bool is_shared = argument.is_writable && !node.is_unshared();
  View view{
      {nullptr, node.type, node.shape, node.strides}, node.buffer->in(space_, stream_), nullptr};
  view.seen.data = static_cast<char*>(view.memory->data) + node.byte_offset;
  if (is_shared) make_private(view, stream_);
  late_errors_.add(node.buffer->late_errors);
  return view;
}

BoundViews::View BoundViews::bind_span(const RawSpan& span) const {
  View view{span, memory_of(span), nullptr};
  if (view.memory->space != space_) {
    view.original = view.memory;
    make_private(view, span.target.stream());
  }
  return view;
}

void BoundViews::make_private(View& view, Stream from) const {
  const std::ptrdiff_t offset =
      static_cast<char*>(view.seen.data) - static_cast<char*>(view.memory->data);
  std::shared_ptr<Memory> copy = allocate(space_, view.memory->bytes, stream_);
  copy_memory(*copy, stream_, *view.memory, from);
  view.memory = std::move(copy);
  view.seen.data = static_cast<char*>(view.memory->data) + offset;
}

void BoundViews::separate() {
  for (std::size_t read = 0; read < views_.size(); ++read) {
    if (arguments_[read].is_writable) continue;
    for (std::size_t written = 0; written < views_.size(); ++written) {
      if (arguments_[written].is_writable && may_overlap(views_[read].seen, views_[written].seen)) {
        make_private(views_[read], stream_);
      }
    }
  }
}

std::vector<std::shared_ptr<Memory>> BoundViews::memories() const {
  std::vector<std::shared_ptr<Memory>> all;
  for (const View& view : views_) {
    if (view.memory->bytes > 0) all.push_back(view.memory);
  }
  return all;
}

std::int64_t BoundViews::bytes() const {
  std::int64_t total = 0;
  for (const View& view : views_) {
    total += std::min(element_count(view.seen.shape) * size_of(view.seen.type),
                      static_cast<std::int64_t>(view.memory->bytes));
  }
  return total;
}

void BoundViews::prepare_successors() {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (!arguments_[i].is_writable || arguments_[i].array == nullptr) continue;
    // A new buffer, since the old one's copies on other devices will be out of date.
    auto buffer = make_recycled<Buffer>(views_[i].memory);
    buffer->late_errors = late_errors_;
    const Node& array = **arguments_[i].array;
    views_[i].successor = stored_node(array.type, array.shape, array.target, std::move(buffer));
  }
}

void BoundViews::commit() noexcept {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (views_[i].successor.get() != nullptr) *arguments_[i].array = views_[i].successor;
  }
}

bool BoundViews::finish(const std::shared_ptr<LaunchStatus>& status) {
  for (const View& view : views_) {
    if (status != nullptr && view.successor.get() != nullptr)
      view.successor->buffer->late_errors.add(status);
  }

  bool waited = false;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const View& view = views_[i];
    const RawSpan& span = arguments_[i].span;
    if (!arguments_[i].is_writable || view.original == nullptr) continue;
    waited = true;
    if (view.original->space != nullptr || is_row_major(span.shape, span.strides)) {
      copy_memory(*view.original, span.target.stream(), *view.memory, stream_);
      continue;
    }
    // What lies between the span's elements is not ours to write.
    const std::shared_ptr<Memory> on_host = allocate(nullptr, view.memory->bytes, nullptr);
    copy_memory(*on_host, nullptr, *view.memory, stream_);
    scatter(span, static_cast<char*>(on_host->data) + Footprint(span).offset, span.strides);
  }
  return waited;
}

}  // namespace onepass::detail::inline runtime
