// Limits on the files that are read. docs/limits.md states these numbers.
#pragma once

#include <cstdint>
#include <string_view>

namespace onepass::detail::inline data {

/// One byte of a file can add a column, which takes about a thousand bytes of memory.
inline constexpr std::size_t max_file_columns = 1 << 22;

/// A row is held whole in memory, and an unclosed quote makes the rest of the file one row.
inline constexpr std::int64_t max_csv_row_bytes = 256 << 20;

/// Deflate codes at most 258 bytes in two bits, so a member of an NPZ file that claims more is
/// damaged.
inline constexpr std::uint64_t max_deflate_expansion = 1032;

// A compressed CSV file is refused once it has given more than `max_stream_bytes` and more than
// `max_stream_expansion` times its own size. Only zstd can do that.
inline constexpr std::int64_t max_stream_bytes = 256 << 20;
inline constexpr std::int64_t max_stream_expansion = 4096;

/// The decoder keeps a window of the size that a frame asks for. The zstd program has this limit
/// too.
inline constexpr int max_zstd_window_bits = 27;

// HDF5 reads chunks that were never written as zeros, so a tiny file may declare any size. A file
// is refused only if it declares more than `max_declared_bytes` and more than `max_expansion` times
// its own size. Deflate gains at most a factor of 1,032.
inline constexpr double max_declared_bytes = 0x1p38;
inline constexpr double max_expansion = 0x1p16;

/// Throws `LimitError` if `bytes` exceeds the process's memory and swap together. The system may
/// overcommit, and then kill the process that uses the memory.
void require_memory(double bytes, std::string_view subject, std::string_view remedy);

}  // namespace onepass::detail::inline data
