// NumPy's format for one array: a line of Python that describes it, and then its elements.
#pragma once

#include <filesystem>
#include <memory>

#include "runtime/device/device.hpp"

namespace onepass::detail::inline data {

struct NpyArray {
  DType type = DType::float64;
  Shape shape{};
  bool is_column_major = false;
  /// On the host.
  std::shared_ptr<Memory> memory{};
};

NpyArray load_npy(const std::filesystem::path& path);
void save_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace onepass::detail::inline data
