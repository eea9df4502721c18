#include "data/formats/csv/value_column.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "data/formats/csv/cell_reader.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr ColumnType number_type(DType type) { return {ColumnKind::number, type}; }

/// Converts a value from a type that `Contents::type` gives to a wider type.
std::uint64_t widened(std::uint64_t bits, ColumnType from, ColumnType to) {
  if (from == to) return bits;
  if (is_temporal(to.kind)) return missing_time;
  if (to.type != DType::float64) return bits;
  return std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(bits)));
}

void restore_signs(const ParsedValues& parsed, ColumnType type, std::uint64_t* values) {
  if (type.type != DType::float64) return;
  for (const std::size_t row : parsed.negative_zeros)
    values[row] = std::bit_cast<std::uint64_t>(-0.0);
}

class ValueParser {
 public:
  ValueParser(const Context& context, const Chunk& chunk, std::size_t column,
              std::optional<ColumnType> fixed)
      : context_(context),
        chunk_(chunk),
        column_(column),
        fixed_(fixed),
        cells_(context, chunk, column, fixed) {}

  ParsedValues read(Arena& arena) {
    for (std::size_t row = 0; row < chunk_.rows(); row = read_plain(row + 1)) {
      const CellValue cell = cells_.read(row);
      if (!parsed_.contents.includes(cell.contents)) widen(cell.contents, row);
      if (type_ == text_type) return {Contents(Contents::text), {}};
      if (row == 0) parsed_.values = arena.allocate<std::uint64_t>(chunk_.rows());
      if (type_.type != DType::float64 && cell.real == 0 && std::signbit(cell.real))
        parsed_.negative_zeros.push_back(row);
      parsed_.values[row] = is_temporal(type_.kind) && cell.contents.has(Contents::missing)
                                ? static_cast<std::uint64_t>(missing_time)
                            : type_.type == DType::float64 ? std::bit_cast<std::uint64_t>(cell.real)
                                                           : cell.bits;
    }
    return parsed_;
  }

 private:
  void widen(Contents more, std::size_t rows) {
    parsed_.contents.add(more);
    const ColumnType before = std::exchange(type_, parsed_.contents.type());
    if (type_ == before || type_ == text_type) return;
    for (std::uint64_t& bits : parsed_.values.first(rows)) bits = widened(bits, before, type_);
    restore_signs(parsed_, type_, parsed_.values.data());
  }

  template <class T, class Parse>
  [[gnu::flatten, gnu::noinline]] std::size_t read_while(std::size_t row, Parse parse) {
    std::uint64_t* const values = parsed_.values.data();
    const Chunk::Column cells = chunk_.column(column_);
    for (const std::size_t rows = chunk_.rows(); row < rows; ++row) {
      T value{};
      if (!parse(cells[row], value)) [[unlikely]] {
        // The column has a value already, so quotes do not make it text.
        if (!parse(Cell(cells[row]).text, value)) break;
      }
      values[row] = std::bit_cast<std::uint64_t>(value);
    }
    return row;
  }

  /// The fast path: reads from `row` on while the cells are spelled in the usual way and need no
  /// wider type. Gives the first row that was not read.
  std::size_t read_plain(std::size_t row) {
    if (context_.options.missing) return row;
    if (parsed_.contents.has(Contents::time))
      return read_while<std::int64_t>(row, &parse_plain_time);
    if (is_temporal(type_.kind)) return row;
    if (fixed_ && fixed_->type != type_.type) return row;
    if (type_.type == DType::int64) {
      std::int64_t signs = 0;
      row = read_while<std::int64_t>(row, [&](std::string_view text, std::int64_t& value) {
        if (!parse_plain_integer(text, value)) return false;
        signs |= value;
        return true;
      });
      if (signs < 0) parsed_.contents.add(Contents(Contents::negative));
      return row;
    }
    if (type_.type == DType::bool_) {
      return read_while<std::uint64_t>(row, [](std::string_view text, std::uint64_t& value) {
        // Free of branches on true or false, which could not be predicted.
        std::uint64_t letters = 0;
        std::memcpy(&letters, text.data(), sizeof letters);
        value = text.size() == 4 ? 1 : 0;
        const std::uint64_t mask = 0xDF'DFDF'DFDF >> (8 * value);
        constexpr std::uint64_t words[] = {0x45'534C'4146, 0x4555'5254};  // FALSE, TRUE
        return text.size() - 4 < 2 && (letters & mask) == words[value];
      });
    }
    if (type_.type != DType::float64 || !parsed_.contents.has(Contents::integer | Contents::real))
      return row;
    const std::optional<char> mark = cells_.decimal();
    if (!mark) {
      return read_while<double>(row, [](std::string_view text, double& value) {
        std::int64_t integer = 0;
        const bool is_plain = parse_plain_integer(text, integer);
        value = static_cast<double>(integer);
        return is_plain;
      });
    }
    return read_while<double>(row, [decimal = *mark](std::string_view text, double& value) {
      if (parse_short_real(text, decimal, value)) return true;
      const std::optional<double> real = parse_plain_real(text, decimal);
      value = real.value_or(0);
      return real.has_value();
    });
  }

  const Context& context_;
  const Chunk& chunk_;
  std::size_t column_;
  std::optional<ColumnType> fixed_;
  CellReader cells_;
  ParsedValues parsed_;
  ColumnType type_;
};

}  // namespace

bool Contents::fits(ColumnType type) const {
  if (type.kind == ColumnKind::text) return true;
  if (is_temporal(type.kind))
    return has_only(kinds_,
                    (type == time_type ? time : duration) | not_a_time | missing | empty_text);
  switch (type.type) {
    case DType::bool_: return has_only(kinds_, boolean);
    case DType::int64: return has_only(kinds_, integer | negative | beyond_float64);
    case DType::uint64: return has_only(kinds_, integer | beyond_float64 | beyond_int64);
    case DType::float64: return has_only(kinds_, integer | negative | real | missing | empty_text);
    default: return kinds_ == 0;
  }
}

ColumnType Contents::type() const {
  if (kinds_ == 0) return {};
  for (const DType type : {DType::bool_, DType::int64, DType::uint64, DType::float64}) {
    if (fits(number_type(type))) return number_type(type);
  }
  return fits(time_type) ? time_type : fits(duration_type) ? duration_type : text_type;
}

ParsedValues read_values(const Context& context, const Chunk& chunk, std::size_t column,
                         std::optional<ColumnType> fixed, Arena& arena) {
  return ValueParser(context, chunk, column, fixed).read(arena);
}

void copy_values(const ParsedValues& parsed, ColumnType type, void* to) {
  const ColumnType from = parsed.contents.type();
  if (size_of(type.type) == 8) {
    auto* out = static_cast<std::uint64_t*>(to);
    if (from == type) {
      std::ranges::copy(parsed.values, out);
    } else {
      for (const std::uint64_t bits : parsed.values) *out++ = widened(bits, from, type);
      restore_signs(parsed, type, static_cast<std::uint64_t*>(to));
    }
    return;
  }
  visit_real(type.type, [&]<class T>(T) {
    std::ranges::transform(parsed.values, static_cast<T*>(to), [](std::uint64_t bits) {
      if constexpr (Floating<T>) {
        return static_cast<T>(std::bit_cast<double>(bits));
      } else {
        return static_cast<T>(bits);
      }
    });
  });
}

}  // namespace onepass::detail::inline data::csv
