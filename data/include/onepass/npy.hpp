// NumPy's files for one array.
#pragma once

#include <onepass/array.hpp>
#include <string>

namespace onepass {

/// The array has the file's shape and element type, except that float16 becomes float32.
[[nodiscard]] ONEPASS_API Array<> read_npy(const std::string& path);

/// An existing file is replaced only once the new one is complete.
ONEPASS_API void write_npy(const std::string& path, const Array<>& array);

}  // namespace onepass
