#include "data/exchange/arrow_chunk.hpp"

#include <algorithm>

namespace onepass::detail::inline data::arrow {
namespace {

using Cell = Field::Cell;

struct Format {
  /// A prefix of the format string. A timestamp's goes on with the name of its zone.
  std::string_view start;
  Cell cell;
  DType stored;
  std::int64_t unit = 1;
};

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t second = 1000 * millisecond;

constexpr std::array other_formats = std::to_array<Format>({
    {"n", Cell::null, DType::float64},
    {"u", Cell::text, DType::int32},
    {"U", Cell::text, DType::int64},
    {"vu", Cell::text_view, DType::int32},
    {"tdD", Cell::time, DType::int32, 86'400 * second},
    {"tdm", Cell::time, DType::int64, millisecond},
    {"tss:", Cell::time, DType::int64, second},
    {"tsm:", Cell::time, DType::int64, millisecond},
    {"tsu:", Cell::time, DType::int64, 1000},
    {"tsn:", Cell::time, DType::int64, 1},
    {"tDs", Cell::duration, DType::int64, second},
    {"tDm", Cell::duration, DType::int64, millisecond},
    {"tDu", Cell::duration, DType::int64, 1000},
    {"tDn", Cell::duration, DType::int64, 1},
});

std::optional<DType> number_type(std::string_view format) {
  const auto* found = std::ranges::find(number_formats, format);
  if (format.empty() || found == number_formats.end()) return std::nullopt;
  return static_cast<DType>(found - number_formats.begin());
}

std::string_view describe_unreadable(std::string_view format) {
  constexpr std::array names = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"d:", "decimals"},
      {"z", "binary data"},
      {"Z", "binary data"},
      {"vz", "binary data"},
      {"w:", "binary data"},
      {"tt", "times of day"},
      {"ti", "intervals"},
      {"+r", "run-end encoded values"},
      {"+", "nested values"},
  });
  for (const auto& [start, name] : names) {
    if (format.starts_with(start)) return name;
  }
  return "values of an unknown type";
}

bool may_have_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

bool is_null(const ArrowArray& array, std::int64_t position) {
  return may_have_nulls(array) && !load<bool>(array.buffers[0], position);
}

void check_array(const Field& field, const ArrowArray* array, Cell cell) {
  field.require(array != nullptr && array->release != nullptr, "a missing array");
  constexpr std::int64_t vast = std::int64_t{1} << 56;
  field.require(
      array->length >= 0 && array->length < vast && array->offset >= 0 && array->offset < vast,
      "a length or an offset");
  field.require(array->n_buffers == 0 || array->buffers != nullptr, "missing buffers");
  if (cell == Cell::null) return;
  const bool is_text = cell == Cell::text || cell == Cell::text_view;
  const std::int64_t least = is_text ? 3 : 2;
  field.require(cell == Cell::text_view ? array->n_buffers >= least : array->n_buffers == least,
                "a number of buffers");
  field.require(array->length == 0 || array->buffers[1] != nullptr, "missing values");
  field.require(array->null_count <= 0 || array->buffers[0] != nullptr, "unmarked nulls");
}

}  // namespace

Field::Field(const ArrowSchema& schema) : name(schema.name != nullptr ? schema.name : "") {
  const ArrowSchema& values = schema.dictionary != nullptr ? *schema.dictionary : schema;
  require(schema.format != nullptr && values.format != nullptr, "a missing format");
  if (schema.dictionary != nullptr) {
    index = number_type(schema.format);
    require(index && (is_signed(*index) || is_unsigned(*index)), "a type of index");
    if (values.dictionary != nullptr)
      refuse<TypeError>("is a dictionary of dictionaries; decode one of them first");
  }
  const std::string_view format = values.format;
  if (const std::optional<DType> type = number_type(format)) {
    stored = *type;
    return;
  }
  const auto* known = std::ranges::find_if(
      other_formats, [&](const Format& each) { return format.starts_with(each.start); });
  if (known == other_formats.end()) {
    refuse<TypeError>(fmt::format(
        "has {} (format \"{}\"), which a table cannot hold; cast it or leave it out first",
        describe_unreadable(format), printable(format)));
  }
  cell = known->cell;
  stored = known->stored;
  unit = known->unit;
  if (known->start.ends_with(':')) zone = format.substr(known->start.size());
}

Chunk::Chunk(const Field& field, Batch batch, std::size_t column)
    : field_(&field),
      batch_(std::move(batch)),
      column_((**batch_).children[column]),
      values_(column_) {
  const ArrowArray& parent = **batch_;
  check_array(field, column_, field.index ? Cell::number : field.cell);
  field.require(column_->length - parent.offset >= parent.length, "a length or an offset");
  if (field.index) {
    values_ = column_->dictionary;
    check_array(field, values_, field.cell);
  }
  first_ = column_->offset + parent.offset;
  // Look for a null, since `null_count` may be unknown, or may count rows outside the batch.
  if (field.cell == Cell::null || may_have_nulls(parent) || may_have_nulls(*column_) ||
      may_have_nulls(*values_)) {
    for (std::int64_t row = 0; row < rows() && !has_missing_; ++row)
      has_missing_ = find(row) == missing;
  }
}

std::int64_t Chunk::find(std::int64_t row) const {
  const ArrowArray& parent = **batch_;
  if (field_->cell == Cell::null || is_null(parent, parent.offset + row) ||
      is_null(*column_, first_ + row)) {
    return missing;
  }
  if (!field_->index) return first_ + row;
  const std::int64_t index = visit_arithmetic(*field_->index, [&]<class T>(T) {
    return static_cast<std::int64_t>(load<T>(column_->buffers[1], first_ + row));
  });
  field_->require(index >= 0 && index < values_->length, "an index beyond its dictionary");
  return is_null(*values_, values_->offset + index) ? missing : values_->offset + index;
}

}  // namespace onepass::detail::inline data::arrow
