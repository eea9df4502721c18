// Arrays to and from other libraries as DLPack tensors, on the host or a GPU, without a copy.
#pragma once

#include <memory>
#include <onepass/array.hpp>

// Include dlpack.h, before or after this file, only to look inside them.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace onepass {

namespace detail::inline data {

struct ONEPASS_API TensorDeleter {
  void operator()(DLManagedTensorVersioned* tensor) const noexcept;
  void operator()(DLManagedTensor* tensor) const noexcept;
};

}  // namespace detail::inline data

/// Owns a tensor, and calls its deleter on destruction. `release()` gives up that ownership.
template <class Tensor = DLManagedTensorVersioned>
using DLPackPtr = std::unique_ptr<Tensor, detail::TensorDeleter>;

/// Evaluates the array, and lends its memory on its target for reading. The memory stays unchanged
/// until the tensor's deleter is called. On a GPU it is ready in the order of the target's stream,
/// which must exist until then.
[[nodiscard]] ONEPASS_API DLPackPtr<> to_dlpack(const Array<>& array);
/// For consumers of DLPack before 1.0, whose struct cannot say that it is read-only.
[[nodiscard]] ONEPASS_API DLPackPtr<DLManagedTensor> to_legacy_dlpack(const Array<>& array);

/// Takes ownership of the tensor, even if this throws, and calls its deleter when the last array
/// that uses the memory is destroyed. Until then nobody may write to the memory. Device memory must
/// be ready in the order of `stream`, which becomes the array's stream.
ONEPASS_API Array<> from_dlpack(DLManagedTensorVersioned* tensor, void* stream = nullptr);
ONEPASS_API Array<> from_dlpack(DLManagedTensor* tensor, void* stream = nullptr);

template <class Tensor>
Array<> from_dlpack(DLPackPtr<Tensor> tensor, void* stream = nullptr) {
  return from_dlpack(tensor.release(), stream);
}

}  // namespace onepass
