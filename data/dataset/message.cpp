#include "data/dataset/message.hpp"

#include "data/table/columns.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

void put_origin(std::string& message, const ColumnOrigin& origin) {
  put(message, origin.integers);
  put(message, origin.zone.has_value());
  if (origin.zone) put_text(message, *origin.zone);
  put(message, origin.nulls.has_value());
  if (!origin.nulls) return;
  const std::vector<bool> nulls = origin.nulls->to_vector<bool>();
  put_text(message, std::string(nulls.begin(), nulls.end()));
}

std::shared_ptr<const ColumnOrigin> take_origin(MessageReader& reader) {
  ColumnOrigin origin{.integers = reader.take<std::optional<DType>>()};
  if (reader.take<bool>()) origin.zone = reader.take_text();
  if (reader.take<bool>()) {
    const std::string_view nulls = reader.take_text();
    origin.nulls = Array(std::vector<bool>(nulls.begin(), nulls.end()));
  }
  return std::make_shared<ColumnOrigin>(std::move(origin));
}

}  // namespace

void put_column(std::string& message, const HostColumn& column) {
  put_text(message, column.name);
  put(message, column.type);
  put(message, column.number_tag);
  put(message, column.origin != nullptr);
  if (column.origin != nullptr) put_origin(message, *column.origin);
  put_text(message, {static_cast<const char*>(column.memory->data), column.memory->bytes});
  if (column.type.kind != ColumnKind::text) return;
  put(message, column.texts->size());
  for (const std::string& text : *column.texts) put_text(message, text);
}

HostColumn take_column(MessageReader& reader) {
  HostColumn column{std::string(reader.take_text()), reader.take<ColumnType>(), nullptr};
  column.number_tag = reader.take<Tag>();
  if (reader.take<bool>()) column.origin = take_origin(reader);
  const std::string_view bytes = reader.take_text();
  column.memory = allocate_host(bytes.size());
  bytes.copy(static_cast<char*>(column.memory->data), bytes.size());
  if (column.type.kind != ColumnKind::text) return column;
  Dictionary texts(reader.take<std::size_t>());
  for (std::string& text : texts) text = reader.take_text();
  column.texts = std::make_shared<const Dictionary>(std::move(texts));
  return column;
}

}  // namespace onepass::detail::inline data::datasets
