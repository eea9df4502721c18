// What a file may ask of a reader. docs/limits.md states these numbers.
#pragma once

#include <cstdint>
#include <string_view>

namespace onepass::detail::inline data {

/// One byte of a file can make a column, which takes about a thousand.
inline constexpr std::size_t max_file_columns = 1 << 22;

/// A row is held whole, and a quote that is left open makes one of all the rest.
inline constexpr std::int64_t max_csv_row_bytes = 256 << 20;

// HDF5 reads chunks that were never written as zeros, so a tiny file may declare any size. It is
// refused only beyond both of these. Deflate gains at most a factor of 1,032.
inline constexpr double max_unfounded_bytes = 0x1p38;
inline constexpr double max_expansion = 0x1p16;

/// Throws `LimitError` if that is more than the machine's memory and swap together. The system may
/// promise more, and then kill the process that uses it.
void require_memory(double bytes, std::string_view subject, std::string_view remedy);

}  // namespace onepass::detail::inline data
