#include <cstring>
#include <onepass/array.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "ir/core/arithmetic.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/keeping.hpp"
#include "runtime/eval/write_to.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {
namespace {

NodePtr copy_of(DType type, const void* values, std::size_t count, const Shape& shape) {
  check_shape("Array", shape, type);
  if (std::cmp_not_equal(count, element_count(shape))) {
    raise<ShapeError>("Array: {} values cannot fill the shape {}, which takes {}", count,
                      to_string(shape), element_count(shape));
  }
  std::shared_ptr<Memory> memory = allocate(nullptr, count * size_of(type), nullptr);
  if (count > 0) {
    const Timed timed(Activity::copying, "copy on the host", {},
                      static_cast<std::int64_t>(memory->bytes));
    std::memcpy(memory->data, values, memory->bytes);
  }
  return stored_node(type, shape, default_target(), std::make_shared<Buffer>(std::move(memory)));
}

std::int64_t flat_index(const Shape& shape, std::span<const std::int64_t> indices) {
  const std::int64_t count = element_count(shape);
  if (indices.empty() && count == 1) return 0;
  if (indices.size() != 1 && indices.size() != shape.size()) {
    raise<ShapeError>(
        "item: {} indices for an array of shape {}; give one for each axis, or one flat index",
        indices.size(), to_string(shape));
  }
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const std::int64_t extent = indices.size() == 1 ? count : shape[axis];
    const std::int64_t index = indices[axis];
    if (index < -extent || index >= extent) {
      raise<IndexError>("item: index {} is outside the extent {} of an array of shape {}", index,
                        extent, to_string(shape));
    }
    flat = flat * extent + (index < 0 ? index + extent : index);
  }
  return flat;
}

/// A condition is `float64` only so that it can be missing, and may be read as the bools it holds.
bool is_read_as_bool(Tag tag, DType type) { return tag == Tag::condition && type == DType::bool_; }

}  // namespace

RawSpan make_span(const void* data, DType type, const Shape& shape, const Shape* strides,
                  Target target) {
  check_shape("Span", shape, type);
  // Only a `Span` of non-const elements is ever written through.
  RawSpan span{const_cast<void*>(data), type, shape,
               strides != nullptr ? *strides : row_major_strides(shape), target};
  check_span("Span", span);
  return span;
}

RawSpan with_inner_axes(const RawSpan& span, const Shape& axes) {
  RawSpan wider = span;
  const std::int64_t units = element_count(axes);
  for (std::int64_t& stride : wider.strides) {
    if (__builtin_mul_overflow(stride, units, &stride))
      raise<LimitError>("Span: the strides {} overflow", to_string(span.strides));
  }
  const Shape inner_strides = row_major_strides(axes);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    wider.shape.push_back(axes[axis]);
    wider.strides.push_back(inner_strides[axis]);
  }
  check_shape("Span", wider.shape, wider.type);
  check_span("Span", wider);
  return wider;
}

void throw_ragged(std::size_t first, std::size_t other) {
  raise<ShapeError>("Array: one row has {} values and another {}; all must have the same number",
                    first, other);
}

ArrayBase::ArrayBase(DType type, const void* values, std::size_t count, const Shape& shape)
    : node_(copy_of(type, values, count, shape)) {}

DType ArrayBase::dtype() const { return node_of(node_).type; }
Shape ArrayBase::shape() const { return node_of(node_).shape; }
std::int64_t ArrayBase::size() const { return element_count(node_of(node_).shape); }
Target ArrayBase::target() const { return node_of(node_).target; }

void ArrayBase::replace(const ArrayBase& other) {
  note_assignment(node_.get(), other.node_.get());
  if (other.node_.get() != nullptr) settle_update(node_.get(), *other.node_);
  node_ = other.node_;
  tag_ = other.tag_;
}

void ArrayBase::take_over(ArrayBase& other) noexcept {
  NodePtr value = std::move(other.node_);
  note_assignment(node_.get(), value.get());
  if (value.get() != nullptr && &other != this) settle_update_quietly(std::move(node_), *value);
  node_ = std::move(value);
  tag_ = other.tag_;
}

NodePtr ArrayBase::converted(DType type) const {
  if (dtype() == type) return node_;
  if (tag_ != Tag::none) {
    if (NodePtr node = convert_tagged(*this, type); node.get() != nullptr) return node;
  }
  if (is_complex(dtype()) && !is_complex(type)) {
    raise<TypeError>("astype: {} has no cast to {}; use real, imag or abs first", name_of(dtype()),
                     name_of(type));
  }
  return cast_node(node_, type, target());
}

NodePtr ArrayBase::moved(Target target) const {
  Node& node = node_of(node_);
  Device& device = device_for(target);
  if (target == node.target) return node_;
  if (node.runs_anywhere && !node.is_materialised()) return cast_node(node_, node.type, target);

  evaluate(node);
  // A view of part of a buffer is made dense first, so that only its own elements are transferred.
  const bool travels = node.buffer->home().space != device.memory_space();
  const NodePtr stored =
      travels && std::cmp_less(node.bytes(), node.buffer->home().bytes) ? dense(node_) : node_;
  // With a separate buffer, the memory on the old target is freed along with the old array.
  auto buffer =
      std::make_shared<Buffer>(stored->buffer->in(device.memory_space(), target.stream()));
  buffer->late_errors = stored->buffer->late_errors;
  NodePtr result = stored_node(node.type, layout_of(*stored), target, std::move(buffer));
  result->marks = stored->marks & mark::window;
  return result;
}

NodePtr ArrayBase::copied() const {
  return size() > 0 && node_->scope == 0 ? dense_copy(node_) : node_;
}

void ArrayBase::require_type(const char* operation, DType type) const {
  if (dtype() == type || is_read_as_bool(tag_, type)) return;
  raise<TypeError>("{}: the elements are {}, not {}; use astype to convert them", operation,
                   name_of(dtype()), name_of(type));
}

void ArrayBase::read_item(std::span<const std::int64_t> indices, DType type, void* value) const {
  if (is_read_as_bool(tag_, type))
    return ArrayBase(converted(type)).read_item(indices, type, value);
  Node& node = node_of(node_);
  require_widening("item", node.type, type);
  const std::int64_t index = flat_index(node.shape, indices);
  const auto read = [](Node& source, std::int64_t position) {
    evaluate(source);
    return read_element(source, position);
  };
  Scalar element =
      should_read_in_part(node) ? read(*view_node(node_, {{}, {}, index}), 0) : read(node, index);
  if (may_hold_missing_time(tag_) && type != node.type && element.bits == to_bits(missing_time))
    element = std::numeric_limits<double>::quiet_NaN();
  const DType part = part_of(type);
  const std::array parts{convert_bits(element.bits, part_of(element.type), part),
                         convert_bits(element.imaginary_bits, part_of(element.type), part)};
  for (std::size_t i = 0; i < (is_complex(type) ? 2 : 1); ++i) {
    std::memcpy(static_cast<char*>(value) + i * size_of(part), &parts[i], size_of(part));
  }
}

void ArrayBase::write(std::string_view operation, const RawSpan& span, bool is_disposable) const {
  Node& node = node_of(node_);
  if (!is_read_as_bool(tag_, span.type)) require_widening(operation, node.type, span.type);
  if (span.shape != node.shape) {
    raise<ShapeError>("{}: the array has shape {}, but the memory has {}", operation,
                      to_string(node.shape), to_string(span.shape));
  }
  check_writable(operation, span);
  is_disposable &= node.references == 1;
  if (span.type == node.type) return write_to(node_, span, is_disposable);
  // Evaluating only the converted array would leave this array still reading borrowed memory.
  if (!is_disposable) evaluate(node);
  write_to(converted(span.type), span, is_disposable);
}

void ArrayBase::write_range(std::string_view operation, const void* data, std::size_t count,
                            DType type, bool is_disposable) const {
  const Shape& shape = node_of(node_).shape;
  if (std::cmp_not_equal(count, element_count(shape)))
    return write(operation, make_span(data, type, {count}, nullptr, {}), is_disposable);
  const RawSpan span{const_cast<void*>(data), type, shape, row_major_strides(shape)};
  check_pointer("Span", span);
  write(operation, span, is_disposable);
}

void ArrayBase::compute() const { evaluate(node_of(node_)); }

RawSpan ArrayBase::data() const {
  compute();
  const Target target = node_->target;
  const auto memory = node_->buffer->in(device_for(target).memory_space(), target.stream());
  if (memory->space != nullptr && memory->bytes > 0)
    memory->space->hand_over(*memory, target.stream());
  return {static_cast<char*>(memory->data) + node_->byte_offset, node_->type, node_->shape,
          node_->strides, target};
}

}  // namespace onepass::detail::inline frontend
