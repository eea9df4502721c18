// Columns of numbers, bools and times. Each piece has the type that its own cells need, and is
// widened when the pieces are put together.
#pragma once

#include "data/table/host_columns.hpp"
#include "data/formats/csv/chunk.hpp"

namespace onepass::detail::inline data::csv {

inline constexpr ColumnType text_type{ColumnKind::text, DType::int32};
inline constexpr ColumnType time_type{ColumnKind::time, DType::int64};

/// The kinds of cell that were seen, as a set.
class Contents {
 public:
  enum Kind : std::uint16_t {
    missing = 1 << 0,
    boolean = 1 << 1,
    integer = 1 << 2,
    real = 1 << 3,
    time = 1 << 4,
    text = 1 << 5,
    // More about integers.
    negative = 1 << 6,
    beyond_float64 = 1 << 7,
    beyond_int64 = 1 << 8,
    /// Missing, and written as "".
    empty_text = 1 << 9,
  };

  Contents() = default;
  explicit Contents(unsigned kinds) : kinds_(kinds) {}

  void add(Contents other) { kinds_ |= other.kinds_; }
  [[nodiscard]] bool includes(Contents other) const { return has_only(other.kinds_, kinds_); }
  [[nodiscard]] bool has(unsigned kinds) const { return (kinds_ & kinds) != 0; }

  /// Whether that type holds every cell with all its digits.
  [[nodiscard]] bool fits(ColumnType type) const;
  /// The first type that they fit.
  [[nodiscard]] ColumnType type() const;
  /// Whether there are empty texts and no values, which makes a whole column text.
  [[nodiscard]] bool is_blank() const {
    return has(empty_text) && has_only(kinds_, missing | empty_text);
  }

 private:
  static bool has_only(unsigned kinds, unsigned allowed) { return (kinds & ~allowed) == 0; }

  unsigned kinds_ = 0;
};

struct ValuePiece {
  Contents contents;
  /// The bits of `contents.type()`, with 64 for a bool too. None if that is text.
  std::span<std::uint64_t> values;
  /// The rows of integers that were -0, whose sign shows if they become floats.
  std::vector<std::size_t> negative_zeros{};
};

/// With a fixed type, any cell that does not fit it is a mistake.
ValuePiece read_values(const Context& context, const Chunk& chunk, std::size_t column,
                       std::optional<ColumnType> fixed, Arena& arena);

/// Its contents fit the type, or were read with that type fixed.
void copy_values(const ValuePiece& piece, ColumnType type, void* to);

}  // namespace onepass::detail::inline data::csv
