#include <algorithm>
#include <onepass/table.hpp>

#include "data/table/columns.hpp"
#include "data/table/text_index.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/support/is_unique.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass {

using detail::Column;
using detail::make_recycled;
using detail::raise;

struct Table::Columns {
  static constexpr std::size_t absent = detail::TextIndex::absent;
  /// Up to this many names, a linear search is cheaper than hashing, and `index` stays empty.
  static constexpr std::size_t most_unindexed = 16;

  [[nodiscard]] std::size_t find(std::string_view name) const {
    if (names.size() > most_unindexed)
      return index.find(detail::text_hash(name), [&](std::size_t i) { return names[i] == name; });
    // Names that are made in loops mostly differ at their ends.
    const auto found = std::ranges::find_if(names, [&](const std::string& other) {
      return other.size() == name.size() && (name.empty() || other.back() == name.back()) &&
             other == name;
    });
    return found != names.end() ? found - names.begin() : absent;
  }

  /// Adds a column under a new name. If this throws, the table is as it was.
  template <class C>
  void append(std::string_view name, C&& column) {
    if (all.size() == all.capacity()) all.reserve(2 * all.size() + 1);
    if (names.size() == most_unindexed) index.reserve(all.capacity());
    names.emplace_back(name);
    try {
      for (std::size_t i = index.size(); names.size() > most_unindexed && i < names.size(); ++i)
        index.insert(detail::text_hash(names[i]), i);
    } catch (...) {
      names.pop_back();
      throw;
    }
    all.push_back(std::forward<C>(column));
  }

  std::vector<std::string> names;
  std::vector<Column> all;
  detail::TextIndex index;
};

const Table::Columns& Table::columns() const {
  if (columns_ != nullptr) return *columns_;
  static const Columns none;
  return none;
}

/// Calls `settle(old, value)` for each column of `next` that may be an update of a column here.
template <class Settle>
void Table::settle_updates(const Table& next, Settle settle) const {
  if (next.columns_ == columns_ || next.columns_ == nullptr) return;
  const Columns& columns = *next.columns_;
  for (std::size_t i = 0; i < columns.all.size(); ++i) {
    detail::Node& value = *handle_of(columns.all[i].values);
    if (columns_ == nullptr) {
      settle(detail::NodePtr(), value);
    } else if (const std::size_t old = columns_->find(columns.names[i]); old != Columns::absent) {
      settle(handle_of(columns_->all[old].values), value);
    }
  }
}

Table& Table::operator=(const Table& other) {
  if (&other == this) return *this;
  settle_updates(other, [](const detail::NodePtr& old, detail::Node& value) {
    settle_update(old.get(), value);
  });
  columns_ = other.columns_;
  return *this;
}

Table& Table::operator=(Table&& other) noexcept {
  settle_updates(other, detail::settle_update_quietly);
  columns_ = std::move(other.columns_);
  return *this;
}

std::span<const Column> detail::TableAccess::columns(const Table& table) {
  return table.columns().all;
}

std::span<const std::string> detail::TableAccess::names(const Table& table) {
  return table.columns().names;
}

std::span<const std::string> detail::names_of(const Table& table) {
  return TableAccess::names(table);
}

std::vector<const detail::ArrayBase*> detail::arrays_of(const Table& table) {
  std::vector<const ArrayBase*> arrays;
  arrays.reserve(TableAccess::columns(table).size());
  for (const Column& column : TableAccess::columns(table)) arrays.push_back(&column.values);
  return arrays;
}

void Table::set(std::string_view name, Array<> column) {
  set_column(name, Column::of(std::move(column)));
}

void Table::set(std::string_view name, const Text& column) {
  set_column(name, detail::TableAccess::column_of(column));
}

void Table::set_time(std::string_view name, Array<std::int64_t> column) {
  set_column(name, {std::move(column), ColumnKind::time});
}

void Table::set_duration(std::string_view name, Array<std::int64_t> column) {
  set_column(name, {std::move(column), ColumnKind::duration});
}

void Table::set_column(std::string_view name, Column column) {
  const Shape& shape = detail::node_of(column.values).shape;
  if (shape.size() != 1) {
    raise<ShapeError>("Table::set: column \"{}\" has shape {}, but a column has one axis; {}", name,
                      detail::to_string(shape),
                      shape.empty() ? "use broadcast_to to repeat it for each row"
                                    : "flatten it, or index the other axes");
  }
  const std::size_t position = columns().find(name);
  const bool has_others = columns().names.size() > (position == Columns::absent ? 0 : 1);
  if (has_others && shape[0] != rows()) {
    raise<ShapeError>("Table::set: column \"{}\" has {} rows, but the table has {}; {}", name,
                      shape[0], rows(),
                      shape[0] < rows() ? "pad it with concatenate" : "shorten it with a slice");
  }
  if (!detail::is_unique(columns_)) columns_ = std::make_shared<Columns>(columns());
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
  return column.tagged();
}

Text Table::text(std::string_view name) const {
  const Column& column = find(name);
  if (column.kind != ColumnKind::text) {
    raise<TypeError>(R"(Table::text: column "{0}" is {1}, not text; use ["{0}"])", name,
                     name_of(column.type()));
  }
  return detail::TableAccess::text_of(column);
}

ColumnKind Table::kind(std::string_view name) const { return find(name).kind; }

bool Table::contains(std::string_view name) const {
  return columns().find(name) != Columns::absent;
}

Table Table::select(const std::vector<std::string>& names) const {
  Table selected;
  selected.columns_ = make_recycled<Columns>();
  Columns& chosen = *selected.columns_;
  chosen.all.reserve(names.size());
  chosen.names.reserve(names.size());
  for (const std::string& name : names) {
    if (chosen.find(name) != Columns::absent)
      raise<KeyError>("Table::select: column \"{}\" is named twice; name each once", name);
    chosen.append(name, find(name));
  }
  return selected;
}

std::vector<std::string> Table::names() const { return columns().names; }

std::int64_t Table::rows() const {
  return columns().all.empty() ? 0 : detail::node_of(columns().all[0].values).shape[0];
}

}  // namespace onepass
