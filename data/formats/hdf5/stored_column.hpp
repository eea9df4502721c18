// In every layout, a column is some bytes of each row of a dataset. A row is all that has the same
// first index: a number, a record, or a line of a matrix.
#pragma once

#include <memory>
#include <onepass/hdf5_options.hpp>
#include <string>
#include <vector>

#include "data/formats/hdf5/encoding.hpp"
#include "data/formats/stored_number.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::hdf5 {

class Object;

/// How the rows of one dataset are stored.
struct StoredRows {
  std::string key;
  std::int64_t count = 0;
  std::int64_t row_bytes = 0;
  /// Both are 0 if the rows are not stored in chunks.
  std::int64_t chunk_rows = 0;
  std::int64_t chunk_bytes = 0;
  /// The rows' offset in the file if they are contiguous and unencoded there, and otherwise -1.
  std::int64_t address = -1;
  /// Whether the rows within each chunk are contiguous and unencoded.
  bool has_plain_chunks = false;
  /// The offsets of plain chunks in the file, looked up when first needed.
  mutable std::shared_ptr<const std::vector<std::int64_t>> chunk_addresses{};
};

enum class Cell : std::uint8_t {
  number,
  /// Integers that count `StoredColumn::unit`.
  time,
  duration,
  day_since_year_one,
  /// PyTables' `Time64`: seconds in the high half and microseconds in the low one, both signed.
  seconds_and_microseconds,
  null_padded_text,
  null_ended_text,
  space_padded_text,
  /// A pointer to a C string.
  variable_text,
  /// An element of a pickled array, which is the whole dataset. A cell counts as one byte, so that
  /// its offset is its column.
  pickled_text,
};

struct StoredColumn {
  std::string name{};
  /// Why the column cannot be read. Empty if it can.
  std::string problem{};
  std::shared_ptr<const StoredRows> rows{};
  /// The cell's offset and size within a row.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Cell cell = Cell::number;
  StoredNumber number{};
  Encoding encoding{};
  /// Set for an unnamed pandas index, which may be only the row numbers 0, 1, 2 and so on.
  bool may_count_rows = false;
  /// For times and durations, the nanoseconds in one stored unit.
  std::int64_t unit = 1;
  /// The text that marks a missing cell.
  std::string missing{};
  /// If set, the cells are positions in this other column, and negative where a value is missing.
  std::shared_ptr<const StoredColumn> levels{};
  /// As in `Column`.
  Tag number_tag = Tag::none;

  [[nodiscard]] bool is_text() const { return cell >= Cell::null_padded_text; }
  /// Whether each row of the dataset is exactly one value of this column, with no need to decode
  /// it.
  [[nodiscard]] bool is_whole_row() const {
    return !is_text() && number.is_native() && bytes == rows->row_bytes;
  }
  /// Treats the column's integers as NumPy's `datetime64[us]` or the like. Other types change
  /// nothing.
  void interpret_as(std::string_view numpy_type);
};

/// A field of a dataset, which has `count` consecutive values in each row.
struct Field {
  /// The column of the first value.
  StoredColumn first;
  std::int64_t count = 1;

  [[nodiscard]] StoredColumn at(std::int64_t i) const;
  /// The field as one column, whose `problem` is set unless `count` is 1.
  [[nodiscard]] StoredColumn only() const;
};

struct DatasetFields {
  /// Unknown, and so -1, for a dataset whose data is in other files.
  int rank = -1;
  bool has_records = false;
  /// A dataset without records has one field, which has no name.
  std::vector<Field> fields{};
};

/// Needs a session.
DatasetFields fields_of(const Object& dataset, const Hdf5Options& options);

/// Why the dataset cannot be read as one list of bytes, which is how PyTables stores a pickle, or
/// "". Needs a session.
std::string list_problem(const Object& dataset, const Hdf5Options& options);

/// The dataset's filters. Needs a session.
std::vector<int> filters_of(const Object& dataset);

}  // namespace onepass::detail::inline data::hdf5
