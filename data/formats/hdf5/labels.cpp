#include "data/formats/hdf5/labels.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <chrono>

#include "data/formats/hdf5/time_units.hpp"
#include "data/table/host_columns.hpp"
#include "data/table/time_text.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

std::optional<std::int64_t> integer_of(const PythonValue& value) {
  std::int64_t number = 0;
  const char* end = value.text.data() + value.text.size();
  const auto [stop, error] = std::from_chars(value.text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// Before protocol 3, Python 3 pickles bytes as a call that encodes a string in Latin-1.
std::string bytes_in(const PythonValue& value) {
  if (value.type == PythonValue::Type::bytes) return value.text;
  std::string bytes;
  if (!value.is_call_of("_codecs.encode")) return bytes;
  for (const char byte : value[0][0].text) {
    if (!continues_character(byte)) {
      bytes += byte;
    } else if (!bytes.empty()) {
      bytes.back() = static_cast<char>((bytes.back() & 3) << 6 | (byte & 0x3F));
    }
  }
  return bytes;
}

std::uint64_t bits_in(std::string_view bytes, bool is_big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bits = bits << 8 | static_cast<std::uint8_t>(bytes[is_big_endian ? i : bytes.size() - 1 - i]);
  return bits;
}

Label temporal_label(ColumnKind kind, std::optional<std::int64_t> count, std::string_view unit) {
  if (count == missing_time) return "";
  std::int64_t value = nanoseconds_in(unit);
  if (!count || value == 0 || __builtin_mul_overflow(*count, value, &value)) return std::nullopt;
  return kind == ColumnKind::time ? time_text(value) : duration_text(value);
}

/// pandas pickles a unit as its number in NumPy's `NPY_DATETIMEUNIT`, and none before pandas 2.
std::string_view pandas_unit(const PythonValue& code) {
  if (code.is_none() || code.text == "10") return "ns";
  return code.text == "9" ? "us" : code.text == "8" ? "ms" : code.text == "7" ? "s" : "";
}

Label numpy_label(const PythonValue& dtype, const std::string& bytes, const BytesToText& decode) {
  const std::string& code = dtype[0][0].text;
  const PythonValue& state = dtype[1];
  const bool is_big_endian = state[1].text == ">";
  if (code.starts_with('S')) return decode(bytes);
  if (code.starts_with('U')) {
    std::string text;
    for (std::size_t i = 0; i + 4 <= bytes.size(); i += 4)
      append_utf8(text, static_cast<std::uint32_t>(bits_in(bytes.substr(i, 4), is_big_endian)));
    return text;
  }
  if (bytes.empty() || bytes.size() > 8) return std::nullopt;
  const std::uint64_t bits = bits_in(bytes, is_big_endian);
  const std::size_t spare = 64 - 8 * bytes.size();
  const std::int64_t integer = static_cast<std::int64_t>(bits << spare) >> spare;
  if (code == "b1") return fmt::format("{}", bits != 0);
  if (code.starts_with('u')) return std::to_string(bits);
  if (code.starts_with('i')) return std::to_string(integer);
  if (code == "f4")
    return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (code == "f8") return fmt::format("{}", std::bit_cast<double>(bits));
  // The state of a type of times ends with a unit and how many of it make one step.
  const PythonValue& step = state[8][1];
  if ((code != "M8" && code != "m8") || step[1].text != "1") return std::nullopt;
  return temporal_label(code == "M8" ? ColumnKind::time : ColumnKind::duration, integer,
                        bytes_in(step[0]));
}

/// A `date` is 4 bytes: two for the year, the month and the day. A `datetime` goes on with the
/// hour, the minute, the second and three for the microsecond.
Label datetime_label(std::string bytes) {
  using namespace std::chrono;
  bytes.resize(10);
  const auto field = [&](std::size_t start, std::size_t size) {
    return static_cast<int>(bits_in(bytes.substr(start, size), true));
  };
  // The month's top bit says which of two equal local times is meant.
  const year_month_day date = year(field(0, 2)) / (field(2, 1) & 0x7F) / field(3, 1);
  if (!date.ok()) return std::nullopt;
  const microseconds time = sys_days(date).time_since_epoch() + hours(field(4, 1)) +
                            minutes(field(5, 1)) + seconds(field(6, 1)) + microseconds(field(7, 3));
  return temporal_label(ColumnKind::time, time.count(), "us");
}

/// A `timedelta` is days, seconds and microseconds.
Label timedelta_label(const PythonValue& parts) {
  std::int64_t total = 0;
  std::size_t i = 0;
  for (const std::int64_t factor : {0, 86'400, 1'000'000}) {
    const std::optional<std::int64_t> part = integer_of(parts[i++]);
    if (!part || __builtin_mul_overflow(total, factor, &total) ||
        __builtin_add_overflow(total, *part, &total))
      return std::nullopt;
  }
  return temporal_label(ColumnKind::duration, total, "us");
}

Label single_label(const PythonValue& value, const BytesToText& decode) {
  if (value.type == PythonValue::Type::scalar) return value.text;
  if (value.type == PythonValue::Type::bytes || value.is_call_of("_codecs.encode"))
    return decode(bytes_in(value));
  const PythonValue& arguments = value[0];
  if (value.is_call_of("numpy.scalar"))
    return numpy_label(arguments[0], bytes_in(arguments[1]), decode);
  if (value.is_call_of("pandas._unpickle_timestamp") || value.is_call_of("pandas.Timestamp"))
    return temporal_label(ColumnKind::time, integer_of(arguments[0]), pandas_unit(arguments[3]));
  if (value.is_call_of("pandas._timedelta_unpickle") || value.is_call_of("pandas.Timedelta"))
    return temporal_label(ColumnKind::duration, integer_of(arguments[0]),
                          pandas_unit(arguments[1]));
  if (value.is_call_of("pandas._nat_unpickle") || value.is_call_of("pandas.__nat_unpickle"))
    return "";
  if (value.is_call_of("pandas.Period") && integer_of(arguments[2])) return arguments[2].text;
  // A second argument is a zone, whose offset only Python could work out.
  if ((value.is_call_of("datetime.date") || value.is_call_of("datetime.datetime")) &&
      arguments.items.size() == 1)
    return datetime_label(bytes_in(arguments[0]));
  if (value.is_call_of("datetime.timedelta")) return timedelta_label(arguments);
  return std::nullopt;
}

/// One level of a label, which may also be an interval such as `(0, 10]`.
Label level_label(const PythonValue& value, const BytesToText& decode) {
  if (!value.is_call_of("pandas.Interval")) return single_label(value, decode);
  const Label left = single_label(value[0][0], decode);
  const Label right = single_label(value[0][1], decode);
  if (!left || !right) return std::nullopt;
  const std::string& closed = value[0][2].text;
  return fmt::format("{}{}, {}{}", closed == "left" || closed == "both" ? '[' : '(', *left, *right,
                     closed == "right" || closed == "both" ? ']' : ')');
}

}  // namespace

Label label_of(const PythonValue& value, const BytesToText& decode) {
  const bool has_levels = value.type == PythonValue::Type::sequence;
  if (has_levels && value.items.size() > 64) return std::nullopt;
  std::string name;
  for (const PythonValue* level : has_levels ? value.items : std::vector{&value}) {
    const Label label = level_label(*level, decode);
    if (!label || !is_utf8(*label)) return std::nullopt;
    add_level(name, *label);
  }
  return name;
}

}  // namespace onepass::detail::inline data::hdf5
