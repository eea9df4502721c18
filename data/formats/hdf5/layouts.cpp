#include "data/formats/hdf5/layouts.hpp"

#include <algorithm>
#include <set>

#include "data/formats/hdf5/format.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

std::string parent_of(const std::string& key) {
  const std::size_t slash = key.rfind('/');
  return key.substr(0, slash == std::string::npos ? 0 : slash);
}

bool is_marked_table(const Object& object) {
  return object.is_group() && (object.has(version_attribute) || object.has("pandas_type"));
}

std::set<std::string> table_keys(const Object& root) {
  std::vector<std::string> keys = root.descendants();
  std::set<std::string> parents;
  for (const std::string& key : keys) parents.insert(parent_of(key));

  std::set<std::string> tables;
  std::set<std::string> marked;
  // What pandas and PyTables keep about a table: its categories and its search indexes.
  std::set<std::string> hidden;
  keys.insert(keys.begin(), "");
  for (const std::string& key : keys) {
    const std::string parent = parent_of(key);
    if (marked.contains(parent) && !parents.contains(key)) continue;
    if (hidden.contains(parent) || (marked.contains(parent) && key.ends_with("/meta"))) {
      hidden.insert(key);
      continue;
    }
    const Object object = root / key;
    if (is_marked_table(object)) {
      marked.insert(key);
      tables.insert(key);
    } else if (object.is_group()) {
      if (object.text("CLASS") == "TINDEX") hidden.insert(key);
    } else if (object.is_dataset()) {
      const DatasetFields dataset = fields_of(object, false);
      const bool is_column =
          dataset.rank == 1 || dataset.rank < 0 ||
          (dataset.rank == 2 && dataset.fields.size() == 1 && dataset.fields[0].count == 1);
      if (is_column) tables.insert(dataset.has_records ? key : parent);
    }
  }
  return tables;
}

std::string keys_note(const std::set<std::string>& keys) {
  if (keys.empty())
    return "it has no table: no group of 1-D datasets, no compound dataset and nothing from pandas";
  std::vector<std::string> shown;
  shown.reserve(keys.size());
  for (const std::string& key : keys) shown.push_back('/' + key);
  return fmt::format("set .key to one of its tables: {}", listed(shown));
}

Object find_table(const Object& root, const std::string& given) {
  if (given.empty()) {
    const std::set<std::string> keys = table_keys(root);
    if (keys.size() != 1) throw Failure(keys_note(keys));
    return root / *keys.begin();
  }
  const std::string key = normal_key(given);
  if (!key.empty() && !root.contains(key))
    raise<KeyError>("it has no key \"{}\"; {}", given, keys_note(table_keys(root)));
  try {
    return root / key;
  } catch (const Failure& failure) {
    raise<Failure>("at the key \"{}\", {}", given, failure.what());
  }
}

/// A group's member as a column. Gives nothing for a member that is a table or may hold tables.
std::optional<StoredColumn> member_column(const Object& group, const std::string& name,
                                          bool is_ours, bool allows_plugins) try {
  const Object member = group / name;
  if (!member.is_dataset()) return std::nullopt;
  const DatasetFields dataset = fields_of(member, allows_plugins);
  if (dataset.has_records && dataset.rank == 1) return std::nullopt;
  if (dataset.has_records) throw Failure("it has records on several axes");
  StoredColumn column = dataset.fields[0].only();
  column.name = is_ours ? name : as_utf8(name);
  if (is_ours) {
    if (member.has(name_attribute)) column.name = unescaped(member.text(name_attribute));
    if (member.text(units_attribute) == time_units) column.interpret_as("datetime64[ns]");
    column.encoding = Encoding::escaped;
  }
  return column;
} catch (const Failure& failure) {
  return StoredColumn{as_utf8(name), failure.what()};
}

std::vector<StoredColumn> group_columns(const Object& group, bool allows_plugins) {
  const bool is_ours = group.has(version_attribute);
  std::vector<std::string> names;
  if (is_ours) {
    if (const std::string version = group.text(version_attribute);
        version != std::to_string(format_version)) {
      raise<Failure>(
          "its table has format version {}, and this onepass knows only {}; use a newer one",
          version, format_version);
    }
    names = group.texts(order_attribute);
  }
  // Another program may have added columns, or removed some.
  const std::vector<std::string> members = group.members();
  std::set<std::string> unread(members.begin(), members.end());
  names.insert(names.end(), members.begin(), members.end());

  std::vector<StoredColumn> columns;
  for (const std::string& name : names) {
    if (unread.erase(name) == 0) continue;
    if (auto column = member_column(group, name, is_ours, allows_plugins))
      columns.push_back(std::move(*column));
  }
  return columns;
}

std::vector<StoredColumn> dataset_columns(const Object& dataset, bool allows_plugins) {
  std::vector<StoredColumn> columns;
  for (const Field& field : fields_of(dataset, allows_plugins).fields) {
    std::string& name = columns.emplace_back(field.only()).name;
    name = as_utf8(name.empty() ? dataset.key().substr(dataset.key().rfind('/') + 1) : name);
  }
  return columns;
}

}  // namespace

std::vector<StoredColumn> find_columns(RowReader& reader, const Hdf5Options& options) {
  const Object root(reader.id(), "");
  const Object table = find_table(root, options.key);
  if (table.is_dataset()) return dataset_columns(table, options.plugins);
  if (table.has("pandas_type")) return pandas_columns(reader, table, options.plugins);
  std::vector<StoredColumn> columns = group_columns(table, options.plugins);
  if (columns.empty() && !table.has(version_attribute))
    raise<KeyError>("\"{}\" is not a table; {}", options.key, keys_note(table_keys(root)));
  return columns;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 20;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
    text += fmt::format("{}\"{}\"", i > 0 ? ", " : "", names[i]);
  if (names.size() > most) text += fmt::format(" and {} more", names.size() - most);
  return text;
}

}  // namespace onepass::detail::inline data::hdf5
