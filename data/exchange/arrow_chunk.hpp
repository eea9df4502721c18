// Where the cells of an Arrow column lie, whatever their type.
#pragma once

#include <cstring>
#include <memory>
#include <optional>

#include "data/exchange/arrow_abi.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data::arrow {

using Batch = std::shared_ptr<const Held<ArrowArray>>;

/// Loads an element, or a bit for `bool`. The buffer may be unaligned, since Arrow only recommends
/// alignment.
template <class T>
T load(const void* buffer, std::int64_t position) {
  if constexpr (std::is_same_v<T, bool>) {
    return (load<std::uint8_t>(buffer, position / 8) >> position % 8 & 1) != 0;
  } else {
    T value;
    std::memcpy(static_cast<void*>(&value), static_cast<const char*>(buffer) + position * sizeof(T),
                sizeof(T));
    return value;
  }
}

/// A column of the schema.
struct Field {
  enum class Cell : std::uint8_t { number, time, duration, null, text, text_view };

  /// Throws `TypeError` for a type that a table cannot hold.
  explicit Field(const ArrowSchema& schema);

  template <class E>
  [[noreturn]] void refuse(std::string_view problem) const {
    raise<E>("from_arrow: column \"{}\" {}", printable(name), problem);
  }
  void require(bool is_right, std::string_view part) const {
    if (!is_right) refuse<ValueError>(fmt::format("has {} that Arrow does not allow", part));
  }

  std::string name;
  Cell cell = Cell::number;
  /// The type of the stored values, or for text, of the offsets.
  DType stored = DType::float64;
  /// For times and durations, the nanoseconds in one stored unit.
  std::int64_t unit = 1;
  /// For timestamps.
  std::optional<std::string> zone;
  /// The type of the indices, if the column is dictionary-encoded.
  std::optional<DType> index;
};

/// A column's rows within one batch that is not empty.
class Chunk {
 public:
  static constexpr std::int64_t missing = -1;

  Chunk(const Field& field, Batch batch, std::size_t column);

  [[nodiscard]] std::int64_t rows() const { return (**batch_).length; }
  [[nodiscard]] const Batch& batch() const { return batch_; }
  /// The column's own array, or its dictionary.
  [[nodiscard]] const ArrowArray& values() const { return *values_; }
  [[nodiscard]] bool has_missing() const { return has_missing_; }
  /// Whether the rows' values are consecutive in the buffers: none is missing, and there is no
  /// dictionary.
  [[nodiscard]] bool is_contiguous() const { return !has_missing_ && !field_->index; }

  /// Where the row's value is in the buffers of `values()`, or `missing`.
  [[nodiscard]] std::int64_t position(std::int64_t row) const {
    return is_contiguous() ? first_ + row : find(row);
  }

 private:
  [[nodiscard]] std::int64_t find(std::int64_t row) const;

  const Field* field_;
  Batch batch_;
  const ArrowArray* column_;
  const ArrowArray* values_;
  std::int64_t first_ = 0;
  bool has_missing_ = false;
};

/// One column of a table, from its chunks in all the batches.
Column read_column(const Field& field, std::span<const Chunk> chunks);

}  // namespace onepass::detail::inline data::arrow
