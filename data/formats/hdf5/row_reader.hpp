#pragma once

#include <span>

#include "data/formats/binary_file.hpp"
#include "data/table/host_columns.hpp"
#include "data/formats/hdf5/library.hpp"
#include "data/formats/hdf5/stored_column.hpp"

namespace onepass::detail::inline data::hdf5 {

/// The library serves one thread at a time. So rows that lie in the file as they are get read
/// directly, on all cores, and it is asked only where they are.
class RowReader {
 public:
  explicit RowReader(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] const BinaryFile& file() const { return file_; }
  /// The file as the library knows it. Needs a session.
  hid_t id();

  /// Uses other threads, which may need a session, so the caller must not be in one.
  HostColumns read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                   std::int64_t end);
  /// On this thread alone, in a session or not.
  HostColumn read(const StoredColumn& column, std::int64_t begin, std::int64_t end);

  /// What a thread needs to read the column, besides the result.
  static std::int64_t scratch_bytes(const StoredColumn& column);
  /// A fixed number, so that a file has the same parts on any machine.
  static constexpr int most_scratch_users = 8;

 private:
  struct Source;
  HostColumns read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                   std::int64_t end, bool uses_threads);
  std::shared_ptr<const std::vector<std::int64_t>> chunk_addresses(const StoredRows& rows,
                                                                   bool is_last_use);
  void read_directly(const Source& source, std::int64_t begin, std::int64_t end) const;
  void read_with_library(const Source& source, std::int64_t begin, std::int64_t end);

  BinaryFile file_;
  Id id_;
};

}  // namespace onepass::detail::inline data::hdf5
