#include "data/formats/parquet/conversions.hpp"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "data/formats/parquet/errors.hpp"

namespace onepass::detail::inline data::parquet_format {
namespace {

/// A new array with `value(row)` for each row that is not null.
template <class Type, class F>
std::shared_ptr<arrow::Array> mapped(const arrow::Array& array, arrow::MemoryPool* pool, F value) {
  arrow::NumericBuilder<Type> builder(pool);
  check(builder.Reserve(array.length()));
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) {
      builder.UnsafeAppendNull();
    } else {
      builder.UnsafeAppend(value(row));
    }
  }
  return checked(builder.Finish());
}

/// The digits of a decimal of any width, as an integer in two's complement.
class Unscaled {
 public:
  Unscaled(const arrow::FixedSizeBinaryArray& decimals, std::int64_t row) {
    const int width = decimals.byte_width();
    const std::uint8_t* bytes = decimals.GetValue(row);
    words_.fill(bytes[width - 1] >= 0x80 ? ~std::uint64_t{0} : 0);
    std::memcpy(words_.data(), bytes, width);
  }

  [[nodiscard]] std::optional<std::int64_t> narrow() const {
    const auto low = static_cast<std::int64_t>(words_[0]);
    const std::uint64_t sign = low < 0 ? ~std::uint64_t{0} : 0;
    if (words_[1] != sign || words_[2] != sign || words_[3] != sign) return std::nullopt;
    return low;
  }
  [[nodiscard]] std::string text() const { return arrow::Decimal256(words_).ToIntegerString(); }

 private:
  std::array<std::uint64_t, 4> words_{};
};

std::shared_ptr<arrow::Array> from_decimals(const arrow::FixedSizeBinaryArray& decimals,
                                            const std::string& name, arrow::MemoryPool* pool) {
  const int scale = static_cast<const arrow::DecimalType&>(*decimals.type()).scale();
  if (scale == 0) {
    return mapped<arrow::Int64Type>(decimals, pool, [&](std::int64_t row) {
      const Unscaled digits(decimals, row);
      if (const std::optional<std::int64_t> value = digits.narrow()) return *value;
      throw TypeError(
          fmt::format("column \"{}\" has {}, which is beyond int64", name, digits.text()));
    });
  }
  // Each gets the nearest double, and so equals the same number in a formula. A quotient of exact
  // operands is that.
  constexpr int last_exact_power = 22;
  constexpr std::int64_t last_exact_integer = std::int64_t{1} << 53;
  const bool has_exact_power = scale > 0 && scale <= last_exact_power;
  double power = 1;
  for (int i = 0; has_exact_power && i < scale; ++i) power *= 10;
  return mapped<arrow::DoubleType>(decimals, pool, [&](std::int64_t row) {
    const Unscaled digits(decimals, row);
    const std::optional<std::int64_t> small = digits.narrow();
    if (has_exact_power && small && *small >= -last_exact_integer && *small <= last_exact_integer)
      return static_cast<double>(*small) / power;
    const std::string text = fmt::format("{}e{}", digits.text(), -std::int64_t{scale});
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
      throw TypeError(fmt::format("column \"{}\" has {}, which is beyond float64", name, text));
    return value;
  });
}

}  // namespace

std::shared_ptr<arrow::DataType> converted_type(const std::shared_ptr<arrow::DataType>& type) {
  if (arrow::is_decimal(type->id()))
    return static_cast<const arrow::DecimalType&>(*type).scale() == 0 ? arrow::int64()
                                                                      : arrow::float64();
  if (arrow::is_time(type->id()))
    return arrow::duration(static_cast<const arrow::TimeType&>(*type).unit());
  if (type->id() == arrow::Type::EXTENSION)
    return converted_type(static_cast<const arrow::ExtensionType&>(*type).storage_type());
  return type;
}

std::shared_ptr<arrow::Array> converted(const std::shared_ptr<arrow::Array>& array,
                                        const arrow::Field& field, arrow::MemoryPool* pool) {
  if (array->type_id() == arrow::Type::EXTENSION)
    return converted(static_cast<const arrow::ExtensionArray&>(*array).storage(), field, pool);
  if (arrow::is_decimal(array->type_id()))
    return from_decimals(static_cast<const arrow::FixedSizeBinaryArray&>(*array), field.name(),
                         pool);
  if (array->type_id() == arrow::Type::TIME32) {
    const auto& times = static_cast<const arrow::Time32Array&>(*array);
    const auto wide = [&](std::int64_t row) { return times.Value(row); };
    return converted(mapped<arrow::Int64Type>(times, pool, wide), field, pool);
  }
  return array->type()->Equals(field.type()) ? array : checked(array->View(field.type()));
}

}  // namespace onepass::detail::inline data::parquet_format
