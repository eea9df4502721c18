#pragma once

#include <optional>
#include <span>

#include "data/formats/binary_file.hpp"
#include "data/formats/hdf5/blosc.hpp"
#include "data/formats/hdf5/library.hpp"
#include "data/formats/hdf5/stored_column.hpp"
#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data::hdf5 {

/// Reads ranges of rows. libhdf5 serves one thread at a time, so rows that are stored unencoded are
/// read straight from the file, on all cores, and libhdf5 is asked only for their addresses.
class RowReader {
 public:
  explicit RowReader(const std::filesystem::path& path) : file_(path) {}

  [[nodiscard]] const BinaryFile& file() const { return file_; }
  /// libhdf5's identifier for the file, which the first call opens. Needs a session.
  hid_t id();
  /// The file's stamp just after `id` opened it, which flushes what the application has written.
  [[nodiscard]] const FileStamp& stamp_when_opened() const { return stamp_; }

  /// Uses other threads, which may need a session, so the caller must not be in one.
  HostColumns read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                   std::int64_t end);
  /// Uses only this thread, so the caller may be in a session.
  HostColumn read(const StoredColumn& column, std::int64_t begin, std::int64_t end);

  /// The bytes of a dataset that has no `list_problem`.
  std::string read_list(const std::string& key);

  /// The memory that a thread needs to read the column, besides the result.
  static std::int64_t scratch_bytes(const StoredColumn& column);
  /// The most threads that use much scratch memory at once. It is fixed, so that a file has the
  /// same parts on any machine.
  static constexpr int most_scratch_users = 8;

 private:
  struct Source;
  HostColumns read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                   std::int64_t end, bool uses_threads);
  std::shared_ptr<const std::vector<std::int64_t>> chunk_addresses(const StoredRows& rows,
                                                                   bool is_last_use);
  /// Opens a dataset, and registers the filter that it needs. Needs a session.
  Object open_to_decode(const std::string& key);
  void read_pickled(std::span<const StoredColumn* const> columns, std::int64_t begin,
                    std::int64_t end, std::span<HostColumn> results);
  void read_directly(const Source& source, std::int64_t begin, std::int64_t end) const;
  void read_with_library(const Source& source, std::int64_t begin, std::int64_t end);

  BinaryFile file_;
  /// Before `id_`, so that the file is closed first.
  std::optional<BloscRegistration> blosc_;
  Id id_;
  FileStamp stamp_{};
};

}  // namespace onepass::detail::inline data::hdf5
