// The layout of DLPack's tensors, which is frozen within a major version. It is declared here
// because distributions still ship headers that have no versioned tensor.
#pragma once

#include <cstdint>

namespace onepass::detail::inline data::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only = 1;

namespace device {
inline constexpr std::int32_t cpu = 1;
inline constexpr std::int32_t cuda = 2;
inline constexpr std::int32_t cuda_pinned = 3;
inline constexpr std::int32_t cuda_managed = 13;
}  // namespace device

namespace code {
inline constexpr std::uint8_t signed_integer = 0;
inline constexpr std::uint8_t unsigned_integer = 1;
inline constexpr std::uint8_t floating = 2;
inline constexpr std::uint8_t bfloat = 4;
inline constexpr std::uint8_t complex = 5;
inline constexpr std::uint8_t boolean = 6;
}  // namespace code

}  // namespace onepass::detail::inline data::dlpack

struct DLDevice {
  std::int32_t device_type;
  std::int32_t device_id;
};

struct DLDataType {
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
};

struct DLTensor {
  void* data;
  DLDevice device;
  std::int32_t ndim;
  DLDataType dtype;
  std::int64_t* shape;
  /// In elements. Null means row-major.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(DLManagedTensor*);
};

struct DLPackVersion {
  std::uint32_t major;
  std::uint32_t minor;
};

/// Another major version keeps only the first three members in place.
struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
