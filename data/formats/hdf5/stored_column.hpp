// In every layout, a column is some bytes of each row of a dataset. A row is all that has the same
// first index: a number, a record, or a line of a matrix.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formats/hdf5/encoding.hpp"
#include "data/formats/stored_number.hpp"

namespace onepass::detail::inline data::hdf5 {

class Object;

struct StoredRows {
  std::string key;
  std::int64_t count = 0;
  std::int64_t row_bytes = 0;
  /// Both are 0 if the rows are not stored in chunks.
  std::int64_t chunk_rows = 0;
  std::int64_t chunk_bytes = 0;
  /// Where the rows are in the file, if they lie there side by side just as they are read.
  std::int64_t address = -1;
  /// The same holds for each chunk.
  bool has_plain_chunks = false;
  /// Those are looked up when first needed.
  mutable std::shared_ptr<const std::vector<std::int64_t>> chunk_addresses{};
};

enum class Cell : std::uint8_t {
  number,
  /// Integers that count `StoredColumn::unit`.
  time,
  duration,
  day_since_year_one,
  null_padded_text,
  null_ended_text,
  space_padded_text,
  /// A pointer to a C string.
  variable_text,
};

struct StoredColumn {
  std::string name{};
  /// Why it cannot be read, if it cannot.
  std::string problem{};
  std::shared_ptr<const StoredRows> rows{};
  /// Its place in a row.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Cell cell = Cell::number;
  StoredNumber number{};
  Encoding encoding = Encoding::utf8_or_latin1;
  /// An index of pandas without a name, which may only count the rows.
  bool may_count_rows = false;
  /// In nanoseconds.
  std::int64_t unit = 1;
  /// Text that stands for a missing one.
  std::string missing{};
  /// If set, the cells are positions in this other column, and negative where a value is missing.
  std::shared_ptr<const StoredColumn> levels{};

  [[nodiscard]] bool is_text() const { return cell >= Cell::null_padded_text; }
  /// Whether the dataset's rows are its values just as they are.
  [[nodiscard]] bool is_whole_row() const {
    return !is_text() && number.is_native() && bytes == rows->row_bytes;
  }
  /// Takes its integers as NumPy's `datetime64[us]` or the like. Other types change nothing.
  void interpret_as(std::string_view numpy_type);
};

/// The values of one name in each row.
struct Field {
  /// The first of them.
  StoredColumn first;
  std::int64_t count = 1;

  [[nodiscard]] StoredColumn at(std::int64_t i) const;
  /// It has a problem unless there is just one.
  [[nodiscard]] StoredColumn only() const;
};

struct DatasetFields {
  /// Unknown, and so -1, for a dataset whose data is in other files.
  int rank = -1;
  bool has_records = false;
  /// One without a name, unless it has records.
  std::vector<Field> fields{};
};

/// Needs a session.
DatasetFields fields_of(const Object& dataset, bool allows_plugins);

}  // namespace onepass::detail::inline data::hdf5
