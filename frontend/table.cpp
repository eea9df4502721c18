#include <algorithm>
#include <onepass/table.hpp>
#include <unordered_map>

#include "frontend/nearest.hpp"
#include "frontend/nodes.hpp"

namespace onepass {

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

  void append(std::string_view name, Array<> array) {
    std::string owned(name);
    if (names.size() == names.capacity()) reserve(2 * names.size() + 1);
    if (names.size() >= few) {
      for (std::size_t i = index.size(); i < names.size(); ++i) index.emplace(names[i], i);
      index.emplace(owned, names.size());
    }
    names.push_back(std::move(owned));
    arrays.push_back(std::move(array));
  }

  void reserve(std::size_t count) {
    arrays.reserve(count);
    names.reserve(count);
  }

  std::vector<std::string> names;
  std::vector<Array<>> arrays;
  std::unordered_map<std::string, std::size_t, NameHasher, std::equal_to<>> index;
};

const Table::Columns& Table::columns() const {
  static const Columns& none = *new Columns;
  return columns_ != nullptr ? *columns_ : none;
}

std::span<const Array<>> detail::columns_of(const Table& table) { return table.columns().arrays; }

void Table::set(std::string_view name, Array<> column) {
  const Shape& shape = detail::node_of(column).shape;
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
    columns_->arrays[position] = std::move(column);
  }
}

Array<> Table::operator[](std::string_view name) const {
  const Columns& all = columns();
  const std::size_t position = all.find(name);
  if (position != Columns::absent) return all.arrays[position];
  if (all.names.empty())
    raise<KeyError>("Table: there is no column \"{}\"; the table is empty", name);
  raise<KeyError>(R"(Table: there is no column "{}"; the nearest is "{}")", name,
                  detail::nearest(name, all.names));
}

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
    selected.columns_->append(name, (*this)[name]);
  }
  return selected;
}

std::vector<std::string> Table::names() const { return columns().names; }

std::int64_t Table::rows() const {
  return columns().arrays.empty() ? 0 : columns().arrays[0].size();
}

}  // namespace onepass
