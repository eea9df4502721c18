// Choosing and naming a table's columns, and joining tables end to end.
#include <algorithm>
#include <map>
#include <set>

#include "data/table/columns.hpp"

namespace onepass {

using detail::raise;
using detail::TableAccess;

Table Table::drop(const std::vector<std::string>& names) const {
  const std::set<std::string_view> dropped(names.begin(), names.end());
  for (const std::string& name : names) static_cast<void>(find(name));
  std::vector<std::string> kept = this->names();
  std::erase_if(kept, [&](const std::string& name) { return dropped.contains(name); });
  return select(kept);
}

std::vector<std::string> detail::renamed(std::vector<std::string> names, const Renaming& changes) {
  std::map<std::string_view, std::string_view> by_old;
  for (const auto& [old_name, new_name] : changes) {
    if (!by_old.emplace(old_name, new_name).second)
      raise<KeyError>("rename: column \"{}\" is named twice; name each once", old_name);
  }
  std::set<std::string_view> seen;
  for (std::string& name : names) {
    if (const auto change = by_old.find(name); change != by_old.end()) name = change->second;
    if (!seen.insert(name).second)
      raise<KeyError>("rename: there would be two columns \"{}\"; drop one first", name);
  }
  return names;
}

Table Table::rename(const detail::Renaming& changes) const {
  for (const auto& change : changes) static_cast<void>(find(change.first));
  Table result;
  const detail::Column* column = TableAccess::columns(*this).data();
  for (const std::string& name : detail::renamed(names(), changes))
    result.set_column(name, *column++);
  return result;
}

Table concatenate(const std::vector<Table>& tables) {
  std::vector<Table> alike;
  for (const Table& table : tables) {
    // A table without columns is what a loop starts with.
    if (TableAccess::names(table).empty()) continue;
    const Table& first = alike.empty() ? table : alike[0];
    for (const auto& [one, other] : {std::pair(&first, &table), std::pair(&table, &first)}) {
      for (const std::string& name : TableAccess::names(*one)) {
        if (other->contains(name)) continue;
        raise<KeyError>(
            "concatenate: only some of the tables have a column \"{}\"; select the same ones",
            name);
      }
    }
    Table ordered = table.select(first.names());
    alike.push_back(std::move(ordered));
  }
  return alike.empty() ? Table() : detail::concatenate_rows(alike);
}

}  // namespace onepass
