// The tables that we write, as docs/npy-hdf5.md describes them. Users keep such files, so every
// version that was ever written must stay readable.
#pragma once

#include <string>
#include <string_view>

namespace onepass::detail::inline data::hdf5 {

/// A table gets the oldest version that can hold it, so that older releases read it if they can.
inline constexpr int first_version = 1;
inline constexpr int version_with_durations = 2;
inline constexpr int version_with_missing_numbers = 2;
inline constexpr int newest_version = 2;

/// The version that an attribute's text gives, or 0 if this release does not know it.
inline int known_version(std::string_view text) {
  for (int version = first_version; version <= newest_version; ++version) {
    if (text == std::to_string(version)) return version;
  }
  return 0;
}

// Attributes of the group.
inline constexpr const char* version_attribute = "onepass_format";
inline constexpr const char* order_attribute = "columns";
// Attributes of a column's dataset.
inline constexpr const char* name_attribute = "name";
inline constexpr const char* units_attribute = "units";
inline constexpr const char* time_units = "nanoseconds since 1970-01-01";
inline constexpr const char* duration_units = "nanoseconds";
/// Marks the float16 that we wrote, which is not widened when it is read.
inline constexpr const char* dtype_attribute = "dtype";
inline constexpr const char* nullable_attribute = "nullable";
inline constexpr const char* nullable_bool = "bool";
inline constexpr const char* nullable_integer = "int64";

/// A null byte would end an HDF5 string, so it is escaped with 0xFF, which UTF-8 never has.
inline bool needs_escapes(std::string_view text) {
  return text.find('\0') != std::string_view::npos || text.find('\xFF') != std::string_view::npos;
}

inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '\0' || c == '\xFF') result += '\xFF';
    result += c == '\0' ? '0' : c;
  }
  return result;
}

inline std::string unescaped(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\xFF' && i + 1 < text.size();
    if (is_escape) ++i;
    result += is_escape && text[i] == '0' ? '\0' : text[i];
  }
  return result;
}

}  // namespace onepass::detail::inline data::hdf5
