// NumPy's files: NPY for one array, and NPZ for several with names.
#pragma once

#include <initializer_list>
#include <map>
#include <onepass/array.hpp>
#include <string>
#include <utility>

namespace onepass {

namespace detail::inline data {

struct NpyOptions {
  /// Keeps a name in braces from converting to this type too.
  struct ByNameOnly {
  } by_name_only{};
  /// Reads float16 as `float16`. Otherwise it becomes `float`.
  bool keep_float16 = false;
};

}  // namespace detail::inline data

/// The array has the file's shape and element type, except that float16 is widened unless asked.
[[nodiscard]] ONEPASS_API Array<> read_npy(const std::string& path,
                                           const detail::NpyOptions& options = {});

/// An existing file is replaced only once the new one is complete. NumPy has no `bfloat16`, so that
/// is written as float32.
ONEPASS_API void write_npy(const std::string& path, const Array<>& array);

/// All the arrays, each as `read_npy` would give it, under the names that `numpy.load` gives them.
[[nodiscard]] ONEPASS_API std::map<std::string, Array<>> read_npz(
    const std::string& path, const detail::NpyOptions& options = {});

/// Decodes only this array. If there is none, the `KeyError` lists those that there are.
[[nodiscard]] ONEPASS_API Array<> read_npz(const std::string& path, const std::string& name,
                                           const detail::NpyOptions& options = {});

struct NpzWriteOptions {
  /// Deflates the arrays, as `numpy.savez_compressed` does.
  bool compressed = false;
};

/// Evaluates the arrays together. An existing file is replaced only once the new one is complete.
ONEPASS_API void write_npz(const std::string& path, const std::map<std::string, Array<>>& arrays,
                           const NpzWriteOptions& options = {});

/// For `{{"a", a}, {"b", b}}`. A name that comes twice is a `ValueError`, where a map would drop
/// one.
ONEPASS_API void write_npz(const std::string& path,
                           std::initializer_list<std::pair<std::string, Array<>>> arrays,
                           const NpzWriteOptions& options = {});

template <detail::Number T>
void write_npz(const std::string& path, const std::map<std::string, Array<T>>& arrays,
               const NpzWriteOptions& options = {}) {
  // The type depends on `T`, so that only a caller pays for compiling the map.
  using Untyped = Array<std::void_t<T>>;
  write_npz(path, std::map<std::string, Untyped>(arrays.begin(), arrays.end()), options);
}

}  // namespace onepass
