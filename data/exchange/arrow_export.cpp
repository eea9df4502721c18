#include <algorithm>
#include <cerrno>
#include <onepass/arrow.hpp>
#include <onepass/eval.hpp>
#include <onepass/math.hpp>

#include "data/exchange/arrow_abi.hpp"
#include "data/table/columns.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass {
namespace detail::inline data::arrow {
namespace {

/// A pointer that shares ownership of its memory, which therefore stays alive and unchanged.
using Bytes = std::shared_ptr<const void>;

/// Owns all that an exported struct points to. Each child has its own `Parts`, so that the consumer
/// can move the child out.
template <class Struct>
struct Parts {
  std::string name{};
  std::string format{};
  std::vector<Bytes> buffers{};
  std::vector<Held<Struct>> children{};
  Held<Struct> dictionary{};

  std::vector<const void*> buffer_pointers{};
  std::vector<Struct*> child_pointers{};
};

/// Sets the pointers of `made` to the parts, and gives it ownership of them.
template <class Struct>
Held<Struct> complete(Struct made, Parts<Struct> given) {
  auto parts = std::make_unique<Parts<Struct>>(std::move(given));
  if constexpr (std::is_same_v<Struct, ArrowSchema>) {
    made.name = parts->name.c_str();
    made.format = parts->format.c_str();
  } else {
    for (const Bytes& buffer : parts->buffers) parts->buffer_pointers.push_back(buffer.get());
    made.n_buffers = std::ssize(parts->buffers);
    made.buffers = parts->buffer_pointers.data();
  }
  for (Held<Struct>& child : parts->children) parts->child_pointers.push_back(child.get());
  made.n_children = std::ssize(parts->children);
  made.children = parts->child_pointers.data();
  made.dictionary = parts->dictionary.is_empty() ? nullptr : parts->dictionary.get();
  made.private_data = parts.release();
  made.release = [](Struct* self) {
    delete static_cast<Parts<Struct>*>(self->private_data);
    self->release = nullptr;
  };
  return Held(&made);
}

Held<ArrowSchema> make_schema(std::string format, std::int64_t flags, Parts<ArrowSchema> parts) {
  ArrowSchema schema{};
  parts.format = std::move(format);
  schema.flags = flags;
  return complete(schema, std::move(parts));
}

Held<ArrowArray> make_array(std::int64_t length, std::int64_t nulls, Parts<ArrowArray> parts) {
  ArrowArray array{};
  array.length = length;
  array.null_count = nulls;
  return complete(array, std::move(parts));
}

/// Gives a buffer of this many elements, once `fill` has written them.
template <class T, class Fill>
Bytes new_buffer(std::size_t count, Fill fill) {
  const std::shared_ptr<Memory> memory = allocate(nullptr, count * sizeof(T), nullptr);
  fill(std::span(static_cast<T*>(memory->data), count));
  return {memory, memory->data};
}

/// A bit for each value, set unless it equals `clear`. A validity bitmap has its nulls clear.
template <class T>
Bytes packed(std::span<const T> values, T clear) {
  return new_buffer<std::uint8_t>((values.size() + 7) / 8, [&](std::span<std::uint8_t> bytes) {
    std::ranges::fill(bytes, 0);
    for (std::size_t i = 0; i < values.size(); ++i)
      bytes[i / 8] |= static_cast<std::uint8_t>((values[i] != clear ? 1U : 0U) << i % 8);
  });
}

/// The elements of an evaluated column, contiguous in host memory.
Bytes elements_of(const NodePtr& column) {
  const bool is_in_place =
      column->buffer->home().space == nullptr && is_row_major(column->shape, column->strides);
  const NodePtr rows = is_in_place ? column : dense(column);
  const std::shared_ptr<Memory> memory = rows->buffer->in(nullptr, rows->target.stream());
  rows->buffer->late_errors.wait_and_throw();
  return {memory, static_cast<const char*>(memory->data) + rows->byte_offset};
}

std::size_t bytes_of(const Dictionary& texts) {
  std::size_t bytes = 0;
  for (const std::string& text : texts) bytes += text.size();
  return bytes;
}

bool needs_long_offsets(const Dictionary& texts) { return bytes_of(texts) > INT32_MAX; }

template <class Offset>
Held<ArrowArray> text_array(const Dictionary& texts) {
  Bytes offsets = new_buffer<Offset>(texts.size() + 1, [&](std::span<Offset> to) {
    to[0] = 0;
    for (std::size_t i = 0; i < texts.size(); ++i)
      to[i + 1] = to[i] + static_cast<Offset>(texts[i].size());
  });
  Bytes characters = new_buffer<char>(bytes_of(texts), [&](std::span<char> to) {
    char* next = to.data();
    for (const std::string& text : texts) next = std::ranges::copy(text, next).out;
  });
  return make_array(std::ssize(texts), 0,
                    {.buffers = {nullptr, std::move(offsets), std::move(characters)}});
}

/// Bools and integers that are `float64` only because of their nulls get their own type back.
/// Arrow has no `bfloat16`, and `float32` holds all its values.
DType arrow_type(const Column& column) {
  if (column.number_tag == Tag::condition) return DType::bool_;
  const DType own = column.values.dtype();
  if (own == DType::bfloat16) return DType::float32;
  return column.origin != nullptr ? column.origin->integers.value_or(own) : own;
}

/// The rows that are null, if there may be any.
std::optional<Array<>> nulls_of(const Column& column) {
  if (column.number_tag == Tag::condition) return isnan(column.values);
  return column.origin != nullptr ? column.origin->nulls : std::nullopt;
}

Held<ArrowArray> column_array(const Column& column) {
  const std::int64_t rows = column.values.size();
  const Array<> values = column.tagged().astype(arrow_type(column));
  evaluate(*handle_of(values));
  const Bytes elements = elements_of(handle_of(values));
  Parts<ArrowArray> parts{.buffers = {nullptr, elements}};
  std::int64_t nulls = 0;
  if (const std::optional<Array<>> null_rows = nulls_of(column)) {
    evaluate(*handle_of(*null_rows));
    const Bytes mask = elements_of(handle_of(*null_rows));
    const std::span is_null(static_cast<const bool*>(mask.get()), rows);
    nulls = std::ranges::count(is_null, true);
    if (nulls > 0) parts.buffers[0] = packed(is_null, true);
  }
  if (column.kind == ColumnKind::text) {
    parts.dictionary = needs_long_offsets(*column.texts) ? text_array<std::int64_t>(*column.texts)
                                                         : text_array<std::int32_t>(*column.texts);
  } else if (may_hold_missing_time(column.tag())) {
    const std::span times(static_cast<const std::int64_t*>(elements.get()), rows);
    nulls = std::ranges::count(times, missing_time);
    if (nulls > 0) parts.buffers[0] = packed(times, missing_time);
  } else if (values.dtype() == DType::bool_) {
    const std::span bools(static_cast<const std::uint8_t*>(elements.get()), rows);
    parts.buffers[1] = packed(bools, std::uint8_t{0});
  }
  return make_array(rows, nulls, std::move(parts));
}

std::string format_of(const Column& column) {
  if (column.kind == ColumnKind::duration) return "tDn";
  if (column.kind == ColumnKind::time)
    return "tsn:" + (column.origin != nullptr ? column.origin->zone.value_or("UTC") : "UTC");
  return number_formats[static_cast<std::size_t>(arrow_type(column))];
}

Held<ArrowSchema> column_schema(const std::string& name, const Column& column) {
  Parts<ArrowSchema> parts{.name = name};
  if (column.kind == ColumnKind::text)
    parts.dictionary = make_schema(needs_long_offsets(*column.texts) ? "U" : "u", nullable, {});
  return make_schema(format_of(column), nullable, std::move(parts));
}

void check_column(const std::string& name, const Column& column) {
  if (!is_utf8(name) || name.find('\0') != std::string::npos) {
    raise<ValueError>("to_arrow: the name \"{}\" is not UTF-8, or has a null character; rename it",
                      printable(name));
  }
  if (is_complex(column.values.dtype())) {
    raise<TypeError>(
        "to_arrow: column \"{}\" is {}, which Arrow lacks; split it with real and imag",
        printable(name), name_of(column.type()));
  }
  if (column.texts != nullptr && !std::ranges::all_of(*column.texts, is_utf8)) {
    raise<ValueError>("to_arrow: column \"{}\" has text that is not UTF-8; convert it with map",
                      printable(name));
  }
}

Held<ArrowArray> batch_of(const Table& table) {
  const std::span<const Column> columns = TableAccess::columns(table);
  for (std::size_t i = 0; i < columns.size(); ++i)
    check_column(TableAccess::names(table)[i], columns[i]);
  eval(table);
  Parts<ArrowArray> parts{.buffers = {nullptr}};
  for (const Column& column : columns) parts.children.push_back(column_array(column));
  return make_array(table.rows(), 0, std::move(parts));
}

/// For a table that `batch_of` has accepted.
Held<ArrowSchema> schema_of(const Table& table) {
  Parts<ArrowSchema> parts;
  const std::span<const Column> columns = TableAccess::columns(table);
  for (std::size_t i = 0; i < columns.size(); ++i)
    parts.children.push_back(column_schema(TableAccess::names(table)[i], columns[i]));
  return make_schema("+s", 0, std::move(parts));
}

/// The state and callbacks of an exported stream, which has one batch.
struct OneBatch {
  static OneBatch& of(ArrowArrayStream* stream) {
    return *static_cast<OneBatch*>(stream->private_data);
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* schema) {
    try {
      *schema = schema_of(of(stream).table).take();
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }

  static int get_next(ArrowArrayStream* stream, ArrowArray* next) {
    *next = of(stream).batch.take();
    return 0;
  }

  static const char* get_last_error(ArrowArrayStream* /*stream*/) { return nullptr; }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }

  Table table;
  Held<ArrowArray> batch;
};

}  // namespace
}  // namespace detail::inline data::arrow

using namespace detail::arrow;

void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* batch) {
  if (schema == nullptr || batch == nullptr)
    throw ValueError("to_arrow: the schema or the batch is a null pointer; give structs to fill");
  Held rows = batch_of(table);
  *schema = schema_of(table).take();
  *batch = rows.take();
}

void to_arrow(const Table& table, ArrowArrayStream* stream) {
  if (stream == nullptr)
    throw ValueError("to_arrow: the stream is a null pointer; give a struct to fill");
  *stream = {OneBatch::get_schema, OneBatch::get_next, OneBatch::get_last_error, OneBatch::release,
             new OneBatch{table, batch_of(table)}};
}

}  // namespace onepass
