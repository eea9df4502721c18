#include "data/formats/hdf5/values.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <onepass/format.hpp>

#include "data/formats/hdf5/library.hpp"
#include "data/table/time_text.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

std::string_view text_in(const std::byte* cell, const StoredColumn& column) {
  if (column.cell == Cell::variable_text) {
    const char* text = nullptr;
    std::memcpy(static_cast<void*>(&text), cell, sizeof text);
    return text != nullptr ? text : "";
  }
  const std::string_view text(reinterpret_cast<const char*>(cell), column.bytes);
  if (column.cell == Cell::null_ended_text) return text.substr(0, text.find('\0'));
  const std::string_view padding("\0 ", column.cell == Cell::space_padded_text ? 2 : 1);
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

template <class T>
T* data_of(const HostColumn& column) {
  return static_cast<T*>(column.memory->data);
}

std::int64_t rows_of(const HostColumn& column) {
  return static_cast<std::int64_t>(column.memory->bytes) / size_of(column.type.type);
}

HostColumn new_column(const std::string& name, ColumnType type, std::int64_t rows) {
  return {name, type, allocate_host(rows * size_of(type.type))};
}

/// Real number `i` of the column, exactly. A complex element counts as two real numbers.
long double real_at(const HostColumn& column, std::int64_t i) {
  if (column.number_tag == Tag::integer && data_of<std::int64_t>(column)[i] == missing_time)
    return std::numeric_limits<long double>::quiet_NaN();
  return visit_real(part_of(column.type.type),
                    [&]<class T>(T) { return static_cast<long double>(data_of<T>(column)[i]); });
}

void set_real(const HostColumn& column, std::int64_t i, long double value) {
  visit_real(part_of(column.type.type),
             [&]<class T>(T) { data_of<T>(column)[i] = static_cast<T>(value); });
}

HostColumn in_nanoseconds(HostColumn column, const StoredColumn& stored, std::int64_t first_row) {
  constexpr std::int64_t days_to_1970 = 719'163;
  const std::int64_t origin = stored.cell == Cell::day_since_year_one ? days_to_1970 : 0;
  column = converted(std::move(column), {ColumnKind::number, DType::int64});
  column.type.kind = stored.cell == Cell::duration ? ColumnKind::duration : ColumnKind::time;
  if (stored.unit == 1) return column;
  for (std::int64_t& value : std::span(data_of<std::int64_t>(column), rows_of(column))) {
    if (stored.cell == Cell::seconds_and_microseconds)
      value = (value >> 32) * 1'000'000 + static_cast<std::int32_t>(value);
    if (value == missing_time) continue;
    const long double count = static_cast<long double>(value) - origin;
    if (__builtin_sub_overflow(value, origin, &value) ||
        __builtin_mul_overflow(value, stored.unit, &value)) {
      raise<Failure>(R"(row {0} of column "{1}" has {2}; leave it out with .exclude = {{"{1}"}})",
                     first_row + (&value - data_of<std::int64_t>(column)), column.name,
                     out_of_range_text(column.type.kind, count * stored.unit));
    }
  }
  return column;
}

/// Turns a column of the bytes in the file into one of text. Each distinct value is decoded once.
void decode_texts(HostColumn& column, const StoredColumn& stored, std::int64_t first_row) {
  TextDecoder decoder(stored.encoding);
  if (std::ranges::all_of(*column.texts, [&](const std::string& bytes) {
        return decoder.leaves_as_is(bytes) && (bytes.empty() || bytes != stored.missing);
      }))
    return;

  const std::span codes(data_of<std::int32_t>(column), rows_of(column));
  TextCoder coder;
  std::vector<std::int32_t> new_codes;
  for (const std::string& bytes : *column.texts) {
    const std::optional<std::string> text = decoder.text_of(bytes);
    if (!text) {
      const std::int64_t row = std::ranges::find(codes, std::ssize(new_codes)) - codes.begin();
      raise<Failure>("in row {} of column \"{}\", {}", first_row + row, column.name,
                     decoder.complaint(bytes));
    }
    new_codes.push_back(coder.code_of(*text == stored.missing ? std::string_view() : *text));
  }
  for (std::int32_t& code : codes) code = new_codes[code];
  column.texts = coder.finish();
}

}  // namespace

ColumnDecoder::ColumnDecoder(const StoredColumn& stored, std::int64_t rows)
    : stored_(&stored),
      column_(new_column(stored.name,
                         stored.is_text() ? ColumnType{ColumnKind::text, DType::int32}
                                          : ColumnType{ColumnKind::number, stored.number.type},
                         rows)),
      codes_(stored.is_text() ? std::make_unique<TextCoder>() : nullptr) {}

std::byte* ColumnDecoder::place_for_rows() const {
  return stored_->is_whole_row() ? data_of<std::byte>(column_) : nullptr;
}

void ColumnDecoder::decode(const std::byte* rows, std::int64_t first, std::int64_t count) {
  const std::byte* cells = rows + stored_->offset;
  const std::int64_t stride = stored_->rows->row_bytes;
  if (codes_ == nullptr) {
    stored_->number.decode(cells, stride, count,
                           data_of<std::byte>(column_) + first * size_of(column_.type.type));
    return;
  }
  std::int32_t* const codes = data_of<std::int32_t>(column_) + first;
  for (std::int64_t i = 0; i < count; ++i)
    codes[i] = codes_->code_of(text_in(cells + i * stride, *stored_));
}

HostColumn ColumnDecoder::finish(std::int64_t first_row) {
  if (codes_ != nullptr) {
    column_.texts = std::exchange(codes_, nullptr)->finish();
    decode_texts(column_, *stored_, first_row);
  } else if (stored_->cell != Cell::number) {
    return in_nanoseconds(std::move(column_), *stored_, first_row);
  }
  column_.number_tag = stored_->number_tag;
  return std::move(column_);
}

HostColumn looked_up(const HostColumn& positions, HostColumn levels) {
  const HostColumn wide = converted(positions, {ColumnKind::number, DType::int64});
  const std::span places(data_of<const std::int64_t>(wide), rows_of(positions));
  const std::int64_t count = rows_of(levels);
  if (wide.type != ColumnType{ColumnKind::number, DType::int64} ||
      std::ranges::any_of(places, [&](std::int64_t place) { return place >= count; }))
    raise<Failure>("the codes of column \"{}\" are damaged", positions.name);

  std::array<std::byte, 16> missing{};
  const auto set_missing = [&](auto value) { std::memcpy(missing.data(), &value, sizeof value); };
  if (std::ranges::any_of(places, [](std::int64_t place) { return place < 0; })) {
    if (levels.type.kind == ColumnKind::text) {
      Dictionary texts = *levels.texts;
      const auto code = static_cast<std::int32_t>(std::ranges::find(texts, "") - texts.begin());
      if (code == std::ssize(texts)) texts.emplace_back();
      levels.texts = std::make_shared<const Dictionary>(std::move(texts));
      set_missing(code);
    } else if (is_temporal(levels.type.kind)) {
      set_missing(missing_time);
    } else {
      levels = converted(std::move(levels), {ColumnKind::number, DType::float64});
      if (levels.type.type != DType::float64) {
        raise<Failure>(
            "column \"{0}\" has missing values, and others that float64 cannot hold; leave it out "
            "with .exclude = {{\"{0}\"}}",
            positions.name);
      }
      set_missing(std::nan(""));
    }
  }

  HostColumn result = new_column(positions.name, levels.type, std::ssize(places));
  result.texts = levels.texts;
  result.number_tag = levels.number_tag;
  const std::size_t size = size_of(levels.type.type);
  for (std::size_t i = 0; i < places.size(); ++i) {
    std::memcpy(data_of<std::byte>(result) + i * size,
                places[i] < 0 ? missing.data() : data_of<std::byte>(levels) + places[i] * size,
                size);
  }
  return result;
}

HostColumn converted(HostColumn column, ColumnType type) {
  if (column.type == type) return column;
  const std::int64_t rows = rows_of(column);
  if (type.kind == ColumnKind::text) {
    HostColumn result = new_column(column.name, type, rows);
    TextCoder codes;
    for (std::int64_t i = 0; i < rows; ++i)
      data_of<std::int32_t>(result)[i] = codes.code_of(text_at(column, i));
    result.texts = codes.finish();
    return result;
  }
  if (type.kind != ColumnKind::number || column.type.kind != ColumnKind::number ||
      !widens(column.type.type, type.type))
    return column;

  HostColumn result = new_column(column.name, type, rows);
  // Bools become float64 beside missing ones.
  if (column.type.type == DType::bool_ && type.type == DType::float64)
    result.number_tag = Tag::condition;
  const int from_parts = is_complex(column.type.type) ? 2 : 1;
  const int to_parts = is_complex(type.type) ? 2 : 1;
  for (std::int64_t i = 0; i < rows; ++i) {
    for (int part = 0; part < to_parts; ++part) {
      const long double value = part < from_parts ? real_at(column, i * from_parts + part) : 0;
      set_real(result, i * to_parts + part, value);
      if (real_at(result, i * to_parts + part) != value && !std::isnan(value)) return column;
    }
  }
  return result;
}

std::string text_at(const HostColumn& column, std::int64_t row) {
  if (column.type.kind == ColumnKind::text)
    return (*column.texts)[data_of<std::int32_t>(column)[row]];
  if (is_temporal(column.type.kind)) {
    const std::int64_t value = data_of<std::int64_t>(column)[row];
    if (value == missing_time) return "";
    return column.type.kind == ColumnKind::time ? time_text(value) : duration_text(value);
  }
  const auto part = [&](std::int64_t i) {
    return visit_real(part_of(column.type.type),
                      [&]<class T>(T) { return fmt::format("{}", data_of<T>(column)[i]); });
  };
  if (!is_complex(column.type.type)) return part(row);
  const std::string imag = part(2 * row + 1);
  return fmt::format("{}{}{}j", part(2 * row), imag.starts_with('-') ? "" : "+", imag);
}

}  // namespace onepass::detail::inline data::hdf5
