#include "data/formats/parquet/pandas.hpp"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/json/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

namespace onepass::detail::inline data::parquet_format {
namespace {

/// The items of the list `index_columns`, or null if they are not of this type.
std::shared_ptr<arrow::Array> index_items(const std::string& json,
                                          const std::shared_ptr<arrow::DataType>& type) {
  arrow::json::ParseOptions options;
  options.explicit_schema = arrow::schema({arrow::field("index_columns", arrow::list(type))});
  options.unexpected_field_behavior = arrow::json::UnexpectedFieldBehavior::Ignore;
  options.newlines_in_values = true;
  const auto parsed = arrow::json::ParseOne(options, arrow::Buffer::FromString(json));
  if (!parsed.ok() || (*parsed)->num_rows() != 1) return nullptr;
  return static_cast<const arrow::ListArray&>(*(*parsed)->column(0)).values();
}

std::optional<RangeIndex> range_index(const std::string& json, std::int64_t rows) {
  const std::shared_ptr<arrow::Array> items = index_items(
      json,
      arrow::struct_({arrow::field("name", arrow::utf8()), arrow::field("start", arrow::int64()),
                      arrow::field("stop", arrow::int64()), arrow::field("step", arrow::int64())}));
  if (items == nullptr || items->length() != 1) return std::nullopt;
  const auto& item = static_cast<const arrow::StructArray&>(*items);
  const auto number = [&](int field) -> std::int64_t {
    const auto& numbers = static_cast<const arrow::Int64Array&>(*item.field(field));
    return numbers.IsValid(0) ? numbers.Value(0) : 0;
  };
  RangeIndex range{std::nullopt, number(1), number(3)};
  if (range.step == 0) return std::nullopt;
  // Programs that copy some of a file's rows keep its note.
  __extension__ using Wide = __int128;
  const Wide last = Wide{number(2)} - (range.step > 0 ? 1 : -1);
  const Wide length = (last - range.start + range.step) / range.step;
  if (std::max<Wide>(length, 0) != rows) return std::nullopt;
  const auto& names = static_cast<const arrow::StringArray&>(*item.field(0));
  if (names.IsValid(0)) range.name = names.GetString(0);
  return range;
}

}  // namespace

PandasIndex pandas_index(const arrow::KeyValueMetadata* metadata, std::int64_t rows) {
  const int key = metadata != nullptr ? metadata->FindKey("pandas") : -1;
  if (key < 0) return {};
  const std::string& json = metadata->value(key);
  const std::shared_ptr<arrow::Array> levels = index_items(json, arrow::utf8());
  if (levels == nullptr) return {.range = range_index(json, rows)};
  PandasIndex index;
  for (std::int64_t i = 0; i < levels->length(); ++i)
    index.levels.push_back(static_cast<const arrow::StringArray&>(*levels).GetString(i));
  return index;
}

}  // namespace onepass::detail::inline data::parquet_format
