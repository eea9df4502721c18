// Parses columns of numbers, bools, times and durations. In each chunk a column has the type that
// those cells need, and is widened when the chunks are joined.
#pragma once

#include "data/formats/csv/chunk.hpp"
#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data::csv {

inline constexpr ColumnType text_type{ColumnKind::text, DType::int32};
inline constexpr ColumnType time_type{ColumnKind::time, DType::int64};
inline constexpr ColumnType duration_type{ColumnKind::duration, DType::int64};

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
    duration = 1 << 10,
    /// `NaT`, which is a missing time or duration.
    not_a_time = 1 << 11,
  };

  Contents() = default;
  explicit Contents(unsigned kinds) : kinds_(kinds) {}

  void add(Contents other) { kinds_ |= other.kinds_; }
  [[nodiscard]] bool includes(Contents other) const { return has_only(other.kinds_, kinds_); }
  [[nodiscard]] bool has(unsigned kinds) const { return (kinds_ & kinds) != 0; }

  /// Whether that type holds every cell with all its digits.
  [[nodiscard]] bool fits(ColumnType type) const;
  /// The first of bool, int64, uint64, float64, time, duration and text that the cells fit.
  [[nodiscard]] ColumnType type() const;
  /// Whether there are empty texts and no values, which makes a whole column text.
  [[nodiscard]] bool is_blank() const {
    return has(empty_text) && has_only(kinds_, missing | empty_text);
  }

 private:
  static bool has_only(unsigned kinds, unsigned allowed) { return (kinds & ~allowed) == 0; }

  unsigned kinds_ = 0;
};

/// One column of one chunk.
struct ParsedValues {
  Contents contents;
  /// The values as `contents.type()`, in 64 bits each, even bools. Empty if the type is text.
  std::span<std::uint64_t> values;
  /// The rows of integers that were -0, whose sign shows if they become floats.
  std::vector<std::size_t> negative_zeros{};
};

/// With a fixed type, any cell that does not fit is an error.
ParsedValues read_values(const Context& context, const Chunk& chunk, std::size_t column,
                         std::optional<ColumnType> fixed, Arena& arena);

/// Writes the values as `type`. They must fit the type, or have been read with that type fixed.
void copy_values(const ParsedValues& parsed, ColumnType type, void* to);

}  // namespace onepass::detail::inline data::csv
