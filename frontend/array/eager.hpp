// For operations that do their work at once, outside the graph: their inputs and their results.
#pragma once

#include <memory>
#include <onepass/array.hpp>

#include "runtime/device/buffer.hpp"

namespace onepass::detail::inline frontend {

/// Whether the host's own loops reach the target's arrays without a copy.
inline bool uses_host_memory(Target target) { return device_for(target).memory_space() == nullptr; }

/// The elements of an array of real numbers, in row-major order on the host. They are copied only
/// if they do not lie like that already.
class HostElements {
 public:
  explicit HostElements(const ArrayBase& array);

  template <class T>
  [[nodiscard]] const T* data() const {
    return static_cast<const T*>(data_);
  }

 private:
  NodePtr array_;
  std::shared_ptr<Memory> copy_;
  const void* data_ = nullptr;
};

/// The same on the array's GPU, and the algorithms that it has for them.
class DeviceElements {
 public:
  explicit DeviceElements(const ArrayBase& array);

  /// Those of the kernels that the elements come from.
  [[nodiscard]] const LateErrors& late_errors() const;

 private:
  NodePtr array_;

 public:
  const std::shared_ptr<Memory> memory;
  DeviceAlgorithms& algorithms;
};

/// An array on `target` that takes over `memory`, which holds row-major elements on the host or on
/// any device.
NodePtr array_from(std::shared_ptr<Memory> memory, DType type, const Shape& shape, Target target);

/// A stored array with no defined values, for a kernel that writes them all.
Array<> uninitialised(DType type, const Shape& shape, Target target);

}  // namespace onepass::detail::inline frontend
