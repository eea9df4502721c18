#include <onepass/dlpack.hpp>

#include "data/exchange/dlpack_abi.hpp"
#include "data/exchange/extents.hpp"
#include "data/exchange/external_memory.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass {
namespace detail::inline data {
namespace {

constexpr std::string_view importing = "from_dlpack";

DLDataType tensor_type(DType type) {
  namespace code = dlpack::code;
  if (type == DType::bfloat16) return {code::bfloat, 16, 1};
  constexpr std::array by_kind{code::boolean, code::signed_integer, code::unsigned_integer,
                               code::floating, code::complex};
  return {by_kind[static_cast<int>(kind_of(type))], static_cast<std::uint8_t>(bit_width(type)), 1};
}

DType element_type(DLDataType given) {
  if (given.lanes != 1) {
    raise<TypeError>(
        "{}: each element is a vector of {} lanes; give the lanes an axis of their own", importing,
        given.lanes);
  }
  for (std::size_t i = 0; i < std::size(dtype_table); ++i) {
    const DLDataType known = tensor_type(static_cast<DType>(i));
    if (known.code == given.code && known.bits == given.bits) return static_cast<DType>(i);
  }
  constexpr std::array<std::string_view, 7> by_code{"int",    "uint",    "float", "handle",
                                                    "bfloat", "complex", "bool"};
  raise<TypeError>(
      "{}: onepass has no {}; convert the tensor first, for example to float32", importing,
      given.code < by_code.size() ? fmt::format("{}{}", by_code[given.code], given.bits)
                                  : fmt::format("{}-bit type of code {}", given.bits, given.code));
}

Target place_of(DLDevice given, Stream stream) {
  switch (given.device_type) {
    case dlpack::device::cpu:
    case dlpack::device::cuda_pinned: return Target::cpu;
    case dlpack::device::cuda:
    case dlpack::device::cuda_managed: return Target::cuda.device(given.device_id).stream(stream);
    default:
      raise<DeviceError>(
          "{}: the tensor is on a device of type {}, which is neither the host nor CUDA; copy it "
          "to one of those first",
          importing, given.device_type);
  }
}

/// The `manager_ctx` of an exported tensor. It shares ownership of the memory, so no array is the
/// sole owner, and none writes to the memory in place.
template <class Managed>
class Export {
 public:
  explicit Export(Node& node) : target_(node.target), shape_(node.shape) {
    evaluate(node);
    strides_ = node.strides;
    DeviceMemorySpace* space = device_for(target_).memory_space();
    memory_ = node.buffer->in(space, target_.stream());
    // Throw the kernels' pending errors now, since the consumer has no way to get them later.
    node.buffer->late_errors.wait_and_throw();
    hand_over(target_.stream());

    if constexpr (requires { managed.version; }) {
      managed.version = {dlpack::major_version, 0};
      managed.flags = dlpack::read_only;
    }
    managed.manager_ctx = this;
    managed.deleter = destroy;
    // The offset goes into the pointer, since many consumers ignore `byte_offset`.
    managed.dl_tensor = {
        .data = node.bytes() > 0 ? static_cast<char*>(memory_->data) + node.byte_offset : nullptr,
        .device = {space != nullptr ? dlpack::device::cuda : dlpack::device::cpu, target_.device()},
        .ndim = static_cast<std::int32_t>(shape_.size()),
        .dtype = tensor_type(node.type),
        .shape = shape_.begin(),
        .strides = strides_.begin(),
        .byte_offset = 0};
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;

  /// The consumer's work may still be queued, and the memory's next use must come after it.
  ~Export() {
    try {
      hand_over(target_.stream());
    } catch (const std::exception&) {
      return;  // The device has failed or is shut down, so it runs nothing more.
    }
  }

  static void destroy(Managed* self) { delete static_cast<Export*>(self->manager_ctx); }

  void hand_over(Stream stream) {
    if (memory_->space != nullptr && memory_->bytes > 0)
      device_for(target_).memory_space()->hand_over(*memory_, stream);
  }

  Managed managed{};

 private:
  Target target_;
  Shape shape_;
  Shape strides_;
  std::shared_ptr<Memory> memory_;
};

template <class Managed>
Array<> import_tensor(Managed* given, Stream stream) {
  if (given == nullptr) raise<ValueError>("{}: the tensor is a null pointer", importing);
  const std::shared_ptr<Managed> managed(given, TensorDeleter{});
  if constexpr (requires { given->version; }) {
    if (given->version.major != dlpack::major_version) {
      raise<ValueError>("{}: the tensor is of DLPack {}.{}; ask its producer for version {}",
                        importing, given->version.major, given->version.minor,
                        dlpack::major_version);
    }
  }
  const DLTensor& tensor = given->dl_tensor;
  RawSpan span{.type = element_type(tensor.dtype),
               .shape = read_extents(importing, tensor.ndim, tensor.shape),
               .target = place_of(tensor.device, stream)};
  check_shape(importing, span.shape, span.type);
  span.strides = tensor.strides != nullptr ? read_extents(importing, tensor.ndim, tensor.strides)
                                           : row_major_strides(span.shape);
  if (tensor.data != nullptr) span.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  // A tensor that onepass exported knows its stream, so the caller need not pass the same one.
  if (given->deleter == Export<Managed>::destroy)
    static_cast<Export<Managed>*>(given->manager_ctx)->hand_over(stream);
  return Array<>(external_node(importing, span, managed));
}

template <class Managed>
DLPackPtr<Managed> export_tensor(const Array<>& array) {
  return DLPackPtr<Managed>(&(new Export<Managed>(node_of(array)))->managed);
}

}  // namespace

void TensorDeleter::operator()(DLManagedTensorVersioned* tensor) const noexcept {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

void TensorDeleter::operator()(DLManagedTensor* tensor) const noexcept {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace detail::inline data

DLPackPtr<> to_dlpack(const Array<>& array) {
  return detail::export_tensor<DLManagedTensorVersioned>(array);
}

DLPackPtr<DLManagedTensor> to_legacy_dlpack(const Array<>& array) {
  return detail::export_tensor<DLManagedTensor>(array);
}

Array<> from_dlpack(DLManagedTensorVersioned* tensor, void* stream) {
  return detail::import_tensor(tensor, stream);
}

Array<> from_dlpack(DLManagedTensor* tensor, void* stream) {
  return detail::import_tensor(tensor, stream);
}

}  // namespace onepass
