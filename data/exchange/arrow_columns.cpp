// Converts Arrow columns to a table's columns. As in files, missing values become NaN, NaT or "".
#include <algorithm>
#include <limits>

#include "data/exchange/arrow_chunk.hpp"
#include "data/exchange/external_memory.hpp"
#include "data/table/text_coder.hpp"
#include "data/table/time_text.hpp"
#include "frontend/array/eager.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::arrow {
namespace {

using Cell = Field::Cell;
using Chunks = std::span<const Chunk>;

/// A new array, which `fill(chunk, elements)` writes a chunk at a time.
template <class T, class Fill>
Array<> joined(Chunks chunks, Fill fill) {
  std::int64_t rows = 0;
  for (const Chunk& chunk : chunks) rows += chunk.rows();
  check_shape("from_arrow", {rows}, dtype_of<T>);
  std::shared_ptr<Memory> memory = allocate(nullptr, rows * sizeof(T), nullptr);
  T* next = static_cast<T*>(memory->data);
  for (const Chunk& chunk : chunks) fill(chunk, std::exchange(next, next + chunk.rows()));
  return Array<>(array_from(std::move(memory), dtype_of<T>, {rows}, default_target()));
}

/// A new array with `convert(value)` for each row, or `absent` for a missing one.
template <class From, class To, class Convert>
Array<> converted(Chunks chunks, To absent, Convert convert) {
  return joined<To>(chunks, [&](const Chunk& chunk, To* to) {
    for (std::int64_t row = 0; row < chunk.rows(); ++row) {
      const std::int64_t at = chunk.position(row);
      to[row] = at == Chunk::missing ? absent : convert(load<From>(chunk.values().buffers[1], at));
    }
  });
}

bool can_share(Chunks chunks) { return chunks.size() == 1 && chunks[0].is_contiguous(); }

const char* start_of(const Chunk& chunk, DType type) {
  return static_cast<const char*>(chunk.values().buffers[1]) + chunk.position(0) * size_of(type);
}

Array<> shared(const Chunk& chunk, DType type) {
  const RawSpan span{const_cast<char*>(start_of(chunk, type)), type, Shape{chunk.rows()}, Shape{1}};
  return Array<>(external_node("from_arrow", span, chunk.batch()));
}

template <class T>
double exactly(const Field& field, T value) {
  constexpr std::int64_t limit = std::int64_t{1} << std::numeric_limits<double>::digits;
  if constexpr (sizeof(T) == sizeof(limit)) {
    if (std::cmp_greater(value, limit) || std::cmp_less(value, -limit)) {
      field.refuse<TypeError>(fmt::format(
          "has nulls, which need float64, and {}, which is beyond the 2^53 that float64 holds "
          "exactly; fill the nulls or cast the column first",
          value));
    }
  }
  return static_cast<double>(value);
}

template <class T>
Array<> read_numbers(const Field& field, Chunks chunks) {
  if constexpr (!std::is_same_v<T, bool>) {
    if (can_share(chunks)) return shared(chunks[0], dtype_of<T>);
    if (std::ranges::all_of(chunks, &Chunk::is_contiguous)) {
      return joined<T>(chunks, [](const Chunk& chunk, T* to) {
        std::memcpy(static_cast<void*>(to), start_of(chunk, dtype_of<T>), chunk.rows() * sizeof(T));
      });
    }
  }
  if constexpr (std::is_integral_v<T>) {
    if (std::ranges::any_of(chunks, &Chunk::has_missing)) {
      return converted<T>(chunks, std::numeric_limits<double>::quiet_NaN(),
                          [&](T value) { return exactly(field, value); });
    }
  }
  return converted<T>(chunks, std::numeric_limits<T>::quiet_NaN(), std::identity{});
}

Array<> read_times(const Field& field, Chunks chunks) {
  const auto in_nanoseconds = [&](std::int64_t value) {
    std::int64_t time = 0;
    if (__builtin_mul_overflow(value, field.unit, &time) || time == missing_time) {
      const ColumnKind kind = field.cell == Cell::time ? ColumnKind::time : ColumnKind::duration;
      field.refuse<LimitError>(
          fmt::format("has {}; make it null, or cast the column to integers first",
                      out_of_range_text(kind, static_cast<long double>(value) * field.unit)));
    }
    return time;
  };
  if (field.stored == DType::int32)
    return converted<std::int32_t>(chunks, missing_time, in_nanoseconds);
  if (field.unit != 1 || !can_share(chunks))
    return converted<std::int64_t>(chunks, missing_time, in_nanoseconds);
  const char* times = start_of(chunks[0], DType::int64);
  for (std::int64_t row = 0; row < chunks[0].rows(); ++row)
    in_nanoseconds(load<std::int64_t>(times, row));
  return shared(chunks[0], DType::int64);
}

std::string_view text_between_offsets(const Field& field, const ArrowArray& array,
                                      std::int64_t position) {
  const auto offset = [&](std::int64_t at) -> std::int64_t {
    return field.stored == DType::int32 ? load<std::int32_t>(array.buffers[1], at)
                                        : load<std::int64_t>(array.buffers[1], at);
  };
  const std::int64_t begin = offset(position);
  const std::int64_t end = offset(position + 1);
  if (begin == end) return {};
  const auto* bytes = static_cast<const char*>(array.buffers[2]);
  field.require(bytes != nullptr && begin >= 0 && begin < end, "offsets of text");
  return {bytes + begin, bytes + end};
}

/// A view is four 32-bit words: the length, and then either a short text itself, or a prefix, the
/// number of a data buffer and an offset in it. The array's last buffer has the data buffers'
/// sizes.
std::string_view viewed_text(const Field& field, const ArrowArray& array, std::int64_t position) {
  constexpr std::int64_t word = sizeof(std::int32_t);
  const char* view = static_cast<const char*>(array.buffers[1]) + position * 4 * word;
  const std::int64_t length = load<std::int32_t>(view, 0);
  field.require(length >= 0, "a view of text");
  if (length <= 3 * word) return {view + word, view + word + length};

  const std::int64_t buffer = load<std::int32_t>(view, 2);
  const std::int64_t offset = load<std::int32_t>(view, 3);
  const void* sizes = array.buffers[array.n_buffers - 1];
  field.require(buffer >= 0 && buffer < array.n_buffers - 3 && sizes != nullptr && offset >= 0 &&
                    offset + length <= load<std::int64_t>(sizes, buffer),
                "a view of text");
  const char* text = static_cast<const char*>(array.buffers[2 + buffer]) + offset;
  return {text, text + length};
}

Column read_text(const Field& field, Chunks chunks) {
  const auto text_at = field.cell == Cell::text ? text_between_offsets : viewed_text;
  TextCoder coder;
  Array<> codes = joined<std::int32_t>(chunks, [&](const Chunk& chunk, std::int32_t* to) {
    const ArrowArray& values = chunk.values();
    // Each entry of a dictionary is looked up once.
    constexpr std::int32_t unknown = -1;
    std::vector<std::int32_t> known(field.index ? values.length : 0, unknown);
    for (std::int64_t row = 0; row < chunk.rows(); ++row) {
      const std::int64_t at = chunk.position(row);
      if (at == Chunk::missing || !field.index) {
        to[row] = coder.code_of(at == Chunk::missing ? "" : text_at(field, values, at));
        continue;
      }
      std::int32_t& code = known[at - values.offset];
      if (code == unknown) code = coder.code_of(text_at(field, values, at));
      to[row] = code;
    }
  });
  std::shared_ptr<const Dictionary> texts = coder.finish();
  field.require(std::ranges::all_of(*texts, is_utf8), "bytes outside UTF-8");
  return {std::move(codes), ColumnKind::text, std::move(texts)};
}

Column read_values(const Field& field, Chunks chunks) {
  if (field.cell == Cell::text || field.cell == Cell::text_view) return read_text(field, chunks);
  if (field.cell == Cell::time) return {read_times(field, chunks), ColumnKind::time};
  if (field.cell == Cell::duration) return {read_times(field, chunks), ColumnKind::duration};
  return {visit_real(field.stored, [&]<class T>(T) { return read_numbers<T>(field, chunks); })};
}

}  // namespace

Column read_column(const Field& field, Chunks chunks) {
  Column column = read_values(field, chunks);
  ColumnOrigin origin{.zone = field.zone};
  // A missing time needs no mask, since nothing else has its value.
  if (!is_temporal(column.kind) && std::ranges::any_of(chunks, &Chunk::has_missing)) {
    if (field.stored == DType::bool_) {
      column.number_tag = Tag::condition;
    } else if (column.kind == ColumnKind::number && is_integral(field.stored)) {
      origin.integers = field.stored;
    }
    origin.nulls = joined<bool>(chunks, [](const Chunk& chunk, bool* to) {
      for (std::int64_t row = 0; row < chunk.rows(); ++row)
        to[row] = chunk.position(row) == Chunk::missing;
    });
  }
  if (origin.nulls || origin.zone)
    column.origin = std::make_shared<ColumnOrigin>(std::move(origin));
  return column;
}

}  // namespace onepass::detail::inline data::arrow
