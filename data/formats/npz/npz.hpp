// NumPy's format for named arrays: a ZIP archive with an NPY file for each.
#pragma once

#include <map>
#include <span>
#include <string>

#include "data/formats/npy/npy.hpp"

namespace onepass::detail::inline data {

std::map<std::string, NpyArray> load_npz(const std::filesystem::path& path,
                                         const NpyOptions& options);
NpyArray load_npz(const std::filesystem::path& path, const std::string& name,
                  const NpyOptions& options);

/// Throws `ValueError` if we or NumPy would not find each array under its name. They are sorted.
void check_npz_names(const std::filesystem::path& path, std::span<const std::string> names);

/// The names must have been checked.
void save_npz(const std::filesystem::path& path, std::span<const std::string> names,
              std::span<const NpyArray> arrays, bool is_compressed);

}  // namespace onepass::detail::inline data
