#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <fmt/format.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <cmath>
#include <numeric>

#include "data/formats/parquet/conversions.hpp"
#include "data/formats/parquet/decoding.hpp"
#include "data/formats/parquet/errors.hpp"
#include "data/formats/parquet/format.hpp"

namespace onepass::detail::inline data::parquet_format {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

void export_batches(arrow::RecordBatchVector batches, std::shared_ptr<arrow::Schema> schema,
                    ArrowArrayStream* stream) {
  check(arrow::ExportRecordBatchReader(
      checked(arrow::RecordBatchReader::Make(std::move(batches), std::move(schema))), stream));
}

bool is_nan(const arrow::Scalar& value) {
  if (value.type->id() == arrow::Type::FLOAT)
    return std::isnan(static_cast<const arrow::FloatScalar&>(value).value);
  return value.type->id() == arrow::Type::DOUBLE &&
         std::isnan(static_cast<const arrow::DoubleScalar&>(value).value);
}

/// The type in which bounds of the type `own` stand for the column's values. Null if there is none.
TypePtr type_of_bounds(const TypePtr& own, const ParquetColumn& column) {
  const TypePtr& values = column.field->type();
  if (own->id() == arrow::Type::STRING) return own;
  // Parquet has no durations, so only Arrow's note in the footer tells them from integers.
  if (own->id() == arrow::Type::INT64 && column.stored->id() == arrow::Type::DURATION)
    return values;
  const TypePtr type = converted_type(own);
  return type->id() == values->id() ? type : nullptr;
}

/// Arrow wraps an INT96 that nanoseconds do not hold, so this gets the same in milliseconds.
void check_int96(const ArrayPtr& milliseconds, const std::string& name) {
  constexpr std::int64_t limit = INT64_MAX / 1'000'000;
  const auto& times = static_cast<const arrow::TimestampArray&>(*milliseconds);
  for (std::int64_t row = 0; row < times.length(); ++row) {
    if (times.IsValid(row) && (times.Value(row) < -limit || times.Value(row) >= limit))
      throw LimitError(fmt::format("column \"{}\" has a time outside 1677 to 2262", name));
  }
}

class ParquetReader final : public columnar::Reader {
 public:
  ParquetReader(const std::string& path, arrow::MemoryPool* pool)
      : pool_(pool), footer_(path, pool) {}

  void export_schema(ArrowSchema* schema) const override {
    arrow::FieldVector fields;
    for (const ParquetColumn& column : footer_.columns) fields.push_back(column.field);
    check(arrow::ExportSchema(arrow::Schema(fields), schema));
  }

  [[nodiscard]] bool only_counts_rows(std::size_t column) const override {
    const std::optional<RangeIndex>& range = footer_.columns[column].range;
    return range && !range->name;
  }

  [[nodiscard]] const std::vector<std::int64_t>& group_rows() const override {
    return footer_.group_rows;
  }

  [[nodiscard]] columnar::ColumnChunk chunk(int group, std::size_t column) const override {
    return guarded([&]() -> columnar::ColumnChunk {
      const int leaf = footer_.columns[column].leaf;
      if (leaf < 0) return {.nulls = 0};
      const auto own = footer_.chunk(group, leaf);
      columnar::ColumnChunk chunk{std::max<std::int64_t>(0, own->total_uncompressed_size())};
      // Texts that share their prefixes are much longer than their pages.
      if (const auto sizes = own->has_dictionary_page() ? nullptr : own->size_statistics()) {
        chunk.uncompressed_bytes =
            std::max(chunk.uncompressed_bytes, sizes->unencoded_byte_array_data_bytes.value_or(0));
      }
      if (footer_.metadata->schema()->Column(leaf)->max_definition_level() == 0) {
        chunk.nulls = 0;
      } else if (const auto statistics = own->statistics();
                 statistics && statistics->HasNullCount()) {
        chunk.nulls = statistics->null_count();
      }
      return chunk;
    });
  }

  [[nodiscard]] bool has_nulls(std::size_t column) const override {
    columnar::RowRange uncounted;
    for (int group = 0; group < std::ssize(footer_.group_rows); ++group) {
      const std::optional<std::int64_t> nulls = chunk(group, column).nulls;
      if (nulls > 0) return true;
      if (nulls == 0 || footer_.group_rows[group] == 0) continue;
      uncounted.groups.push_back(group);
      uncounted.count += footer_.group_rows[group];
    }
    if (uncounted.count == 0) return false;
    return guarded([&] {
      constexpr std::int64_t batch_rows = 1 << 14;
      bool found = false;
      Decoding(footer_, uncounted, {}, batch_rows)
          .for_each_batch(footer_.columns[column],
                          [&](const ArrayPtr& rows) { found |= rows->null_count() > 0; });
      return found;
    });
  }

  std::vector<int> export_bounds(std::size_t place, ArrowArrayStream* bounds) const override {
    return guarded([&] {
      const ParquetColumn& column = footer_.columns[place];
      std::vector<int> groups;
      std::array<arrow::ScalarVector, 2> sides;
      TypePtr type;
      for (int group = 0; column.leaf >= 0 && group < std::ssize(footer_.group_rows); ++group) {
        const auto statistics = footer_.chunk(group, column.leaf)->statistics();
        std::shared_ptr<arrow::Scalar> min;
        std::shared_ptr<arrow::Scalar> max;
        if (statistics == nullptr || !statistics->HasMinMax() ||
            !parquet::arrow::StatisticsAsScalars(*statistics, &min, &max).ok() || is_nan(*min) ||
            is_nan(*max)) {
          continue;
        }
        type = type_of_bounds(min->type, column);
        if (type == nullptr) continue;
        groups.push_back(group);
        sides[0].push_back(std::move(min));
        sides[1].push_back(std::move(max));
      }
      if (type == nullptr) type = column.field->type();
      const auto schema = arrow::schema({arrow::field("min", type), arrow::field("max", type)});
      arrow::RecordBatchVector batches;
      if (!groups.empty()) {
        batches.push_back(arrow::RecordBatch::Make(
            schema, std::ssize(groups),
            {array_of(sides[0], *schema->field(0)), array_of(sides[1], *schema->field(1))}));
      }
      export_batches(std::move(batches), schema, bounds);
      return groups;
    });
  }

  [[nodiscard]] Decoder decoder(const columnar::RowRange& rows,
                                std::span<const std::size_t> columns) const override {
    return guarded([&]() -> Decoder {
      // One batch needs no copy. A range that starts within a page has one that overhangs its end.
      const std::int64_t batch_rows =
          rows.skip == 0 ? rows.count : std::max<std::int64_t>(1024, rows.count / 8);
      std::shared_ptr<const Decoding> values;
      std::shared_ptr<const Decoding> milliseconds;
      if (rows.count > 0) values = std::make_shared<Decoding>(footer_, rows, columns, batch_rows);
      if (rows.count > 0 && std::ranges::any_of(columns, [&](auto i) { return is_int96(i); })) {
        milliseconds =
            std::make_shared<Decoding>(footer_, rows, columns, batch_rows, arrow::TimeUnit::MILLI);
      }
      return [=, this](std::size_t column, ArrowArrayStream* stream) {
        guarded([&] { export_rows(rows, values.get(), milliseconds.get(), column, stream); });
      };
    });
  }

 private:
  [[nodiscard]] bool is_int96(std::size_t column) const {
    const int leaf = footer_.columns[column].leaf;
    return leaf >= 0 &&
           footer_.metadata->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
  }

  [[nodiscard]] ArrayPtr array_of(const arrow::ScalarVector& values,
                                  const arrow::Field& field) const {
    const auto builder = checked(arrow::MakeBuilder(values[0]->type, pool_));
    check(builder->AppendScalars(values));
    return converted(checked(builder->Finish()), field, pool_);
  }

  [[nodiscard]] ArrayPtr array_of(const RangeIndex& range, const columnar::RowRange& rows) const {
    const auto before = footer_.group_rows.begin();
    arrow::Int64Builder builder(pool_);
    check(builder.Reserve(rows.count));
    std::int64_t group_start = 0;
    int counted = 0;
    for (const int group : rows.groups) {
      group_start =
          std::accumulate(before + std::exchange(counted, group), before + group, group_start);
      for (std::int64_t row = group == rows.groups[0] ? rows.skip : 0;
           row < footer_.group_rows[group] && builder.length() < rows.count; ++row) {
        // The product alone may overflow.
        const std::uint64_t steps = group_start + row;
        builder.UnsafeAppend(static_cast<std::int64_t>(range.start + steps * range.step));
      }
    }
    return checked(builder.Finish());
  }

  void export_rows(const columnar::RowRange& rows, const Decoding* values,
                   const Decoding* milliseconds, std::size_t place,
                   ArrowArrayStream* stream) const {
    const ParquetColumn& column = footer_.columns[place];
    std::shared_ptr<arrow::Field> field = column.field;
    arrow::ArrayVector arrays;
    if (column.range) {
      arrays.push_back(array_of(*column.range, rows));
    } else if (rows.count > 0) {
      if (is_int96(place)) {
        milliseconds->for_each_batch(
            column, [&](const ArrayPtr& times) { check_int96(times, field->name()); });
      }
      values->for_each_batch(column, [&](const ArrayPtr& array) {
        if (array->type_id() == arrow::Type::DICTIONARY) field = field->WithType(array->type());
        arrays.push_back(converted(array, *field, pool_));
      });
    }
    const auto schema = arrow::schema({field});
    arrow::RecordBatchVector batches;
    batches.reserve(arrays.size());
    for (const ArrayPtr& array : arrays)
      batches.push_back(arrow::RecordBatch::Make(schema, array->length(), {array}));
    export_batches(std::move(batches), schema, stream);
  }

  arrow::MemoryPool* pool_;
  Footer footer_;
};

}  // namespace

std::unique_ptr<columnar::Reader> open_reader(const std::string& path, std::int64_t memory) {
  // Arrow's own allocators keep what is freed, which a budget does not allow for. Columns hold on
  // to their buffers, so the pool is never destroyed.
  static auto* const pool = new arrow::CappedMemoryPool(arrow::system_memory_pool(), memory);
  return guarded([&] { return std::make_unique<ParquetReader>(path, pool); });
}

}  // namespace onepass::detail::inline data::parquet_format
