#include <algorithm>
#include <onepass/table.hpp>
#include <unordered_map>

#include "frontend/columns.hpp"
#include "frontend/nodes.hpp"
#include "runtime/nearest.hpp"

namespace onepass {

using detail::Column;
using detail::raise;

struct Table::Columns {
  struct NameHasher : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static constexpr std::size_t absent = SIZE_MAX;
  /// Up to this many names are searched in order, which is cheaper than indexing them.
  static constexpr std::size_t few = 16;

  [[nodiscard]] std::size_t find(std::string_view name) const {
    if (names.size() <= few) {
      const auto found = std::ranges::find(names, name);
      return found != names.end() ? found - names.begin() : absent;
    }
    const auto found = index.find(name);
    return found != index.end() ? found->second : absent;
  }

  void append(std::string_view name, Column column) {
    std::string owned(name);
    if (names.size() == names.capacity()) reserve(2 * names.size() + 1);
    if (names.size() >= few) {
      for (std::size_t i = index.size(); i < names.size(); ++i) index.emplace(names[i], i);
      index.emplace(owned, names.size());
    }
    names.push_back(std::move(owned));
    all.push_back(std::move(column));
  }

  void reserve(std::size_t count) {
    all.reserve(count);
    names.reserve(count);
  }

  std::vector<std::string> names;
  std::vector<Column> all;
  std::unordered_map<std::string, std::size_t, NameHasher, std::equal_to<>> index;
};

const Table::Columns& Table::columns() const {
  static const Columns& none = *new Columns;
  return columns_ != nullptr ? *columns_ : none;
}

std::span<const Column> detail::TableAccess::columns(const Table& table) {
  return table.columns().all;
}

std::span<const std::string> detail::TableAccess::names(const Table& table) {
  return table.columns().names;
}

std::vector<const detail::ArrayBase*> detail::arrays_of(const Table& table) {
  std::vector<const ArrayBase*> arrays;
  for (const Column& column : TableAccess::columns(table)) arrays.push_back(&column.values);
  return arrays;
}

void Table::set(std::string_view name, Array<> column) { set_column(name, {std::move(column)}); }

void Table::set(std::string_view name, const Text& column) {
  set_column(name, {column.codes_, ColumnKind::text, column.dictionary_});
}

void Table::set_time(std::string_view name, Array<std::int64_t> column) {
  set_column(name, {std::move(column), ColumnKind::time});
}

void Table::set_column(std::string_view name, Column column) {
  const Shape& shape = detail::node_of(column.values).shape;
  if (shape.size() != 1) {
    raise<ShapeError>("Table::set: column \"{}\" has shape {}, but a column has one axis", name,
                      detail::to_string(shape));
  }
  const std::size_t position = columns().find(name);
  const bool has_others = columns().names.size() > (position == Columns::absent ? 0 : 1);
  if (has_others && shape[0] != rows()) {
    raise<ShapeError>("Table::set: column \"{}\" has {} rows, but the table has {}", name, shape[0],
                      rows());
  }
  if (columns_.use_count() != 1) columns_ = std::make_shared<Columns>(columns());
  if (position == Columns::absent) {
    columns_->append(name, std::move(column));
  } else {
    columns_->all[position] = std::move(column);
  }
}

const Column& Table::find(std::string_view name) const {
  const Columns& known = columns();
  const std::size_t position = known.find(name);
  if (position != Columns::absent) return known.all[position];
  if (known.names.empty())
    raise<KeyError>("Table: there is no column \"{}\"; the table is empty", name);
  raise<KeyError>(R"(Table: there is no column "{}"; the nearest is "{}")", name,
                  detail::nearest(name, known.names));
}

Array<> Table::operator[](std::string_view name) const {
  const Column& column = find(name);
  if (column.kind == ColumnKind::text)
    raise<TypeError>(R"(Table: column "{0}" is text; use text("{0}"))", name);
  return column.values;
}

Text Table::text(std::string_view name) const {
  const Column& column = find(name);
  if (column.kind != ColumnKind::text) {
    raise<TypeError>(R"(Table::text: column "{0}" is {1}, not text; use ["{0}"])", name,
                     name_of(column.type()));
  }
  return {column.values.as<std::int32_t>(), column.texts};
}

ColumnKind Table::kind(std::string_view name) const { return find(name).kind; }

bool Table::contains(std::string_view name) const {
  return columns().find(name) != Columns::absent;
}

Table Table::select(const std::vector<std::string>& names) const {
  Table selected;
  selected.columns_ = std::make_shared<Columns>();
  selected.columns_->reserve(names.size());
  for (const std::string& name : names) {
    if (selected.contains(name))
      raise<KeyError>("Table::select: column \"{}\" is named twice; name each once", name);
    selected.columns_->append(name, find(name));
  }
  return selected;
}

std::vector<std::string> Table::names() const { return columns().names; }

std::int64_t Table::rows() const {
  return columns().all.empty() ? 0 : columns().all[0].values.size();
}

}  // namespace onepass
