#include "frontend/array/eager.hpp"

#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/node.hpp"

namespace onepass::detail::inline frontend {

HostElements::HostElements(const ArrayBase& array) : array_(handle_of(array)) {
  visit_real(array.dtype(), [&]<class T>(T) {
    const Array<T> typed(array_);
    if (uses_host_memory(array.target())) {
      const Span<const T> span = typed.span();
      data_ = span.data();
      if (is_row_major(span.shape(), span.strides())) return;
    }
    copy_ = allocate(nullptr, array.size() * sizeof(T), nullptr);
    typed.copy_to(Span(static_cast<T*>(copy_->data), array.shape()));
    data_ = copy_->data;
  });
}

DeviceElements::DeviceElements(const ArrayBase& array)
    : array_(dense(handle_of(array))),
      memory(
          array_->buffer->in(device_for(array.target()).memory_space(), array.target().stream())),
      algorithms(*device_for(array.target()).algorithms()) {}

const LateErrors& DeviceElements::late_errors() const { return array_->buffer->late_errors; }

NodePtr array_from(std::shared_ptr<Memory> memory, DType type, const Shape& shape, Target target) {
  return stored_node(type, shape, target, std::make_shared<Buffer>(std::move(memory)));
}

Array<> uninitialised(DType type, const Shape& shape, Target target) {
  const std::int64_t bytes = element_count(shape) * size_of(type);
  if (bytes == 0) return Array<>(empty_node(type, shape, target));
  return Array<>(array_from(allocate(device_for(target).memory_space(), bytes, target.stream()),
                            type, shape, target));
}

}  // namespace onepass::detail::inline frontend
