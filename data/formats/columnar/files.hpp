// A columnar format as a `TableFile` and a `TableWriter`.
#pragma once

#include "data/formats/columnar/column_types.hpp"
#include "data/formats/columnar/format.hpp"
#include "data/formats/row_filter.hpp"

namespace onepass::detail::inline data::columnar {

/// Lists all columns, also those that it cannot read and an index that `leaves_out_index`. The
/// files of a scan share `types`, and must all be opened before one is read.
std::shared_ptr<const TableFile> open_file(const std::filesystem::path& path, OpenReader open,
                                           std::shared_ptr<StoredTypes> types);

/// The columns of `file` that the query chooses, and the rows that the filter keeps, if there is
/// one. It is evaluated on `target`, for each part by itself.
std::shared_ptr<const TableFile> selected(std::shared_ptr<const TableFile> file,
                                          const std::string& path, const Query& query,
                                          std::shared_ptr<const RowFilter> filter, Target target);

std::unique_ptr<TableWriter> new_writer(const std::string& path, const OpenWriter& open,
                                        std::int64_t memory);

/// The message of an error from `from_arrow` or `to_arrow`, without that name.
inline std::string_view reason_of(const Error& error) {
  std::string_view message = error.what();
  for (const std::string_view name : {"from_arrow: ", "to_arrow: "}) {
    if (message.starts_with(name)) message.remove_prefix(name.size());
  }
  return message;
}

}  // namespace onepass::detail::inline data::columnar
