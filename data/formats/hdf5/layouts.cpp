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
      const DatasetFields dataset = fields_of(object, {});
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

/// Names the column. A name that cannot be decoded makes it unreadable, and is spelled in ASCII so
/// that it can be excluded.
void set_name(StoredColumn& column, const std::string& bytes, const Encoding& encoding) {
  TextDecoder decoder(encoding);
  const std::optional<std::string> name = decoder.text_of(bytes);
  if (!name) column.problem = "its name " + decoder.complaint(bytes);
  column.name = name ? *name : with_hex_escapes(bytes);
}

Encoding name_encoding(const Object& group, const std::string& name, const Hdf5Options& options) {
  return group.has_utf8_name(name) ? Encoding::stated_utf8() : Encoding{options.encoding};
}

/// Applies the attributes and the escapes of our own format.
void interpret_ours(StoredColumn& column, const Object& dataset, int version) {
  if (dataset.has(name_attribute)) column.name = unescaped(dataset.text(name_attribute));
  const std::string units = dataset.text(units_attribute);
  if (units == time_units) column.interpret_as("datetime64[ns]");
  if (units == duration_units && version >= version_with_durations &&
      column.number.type == DType::int64)
    column.interpret_as("timedelta64[ns]");
  if (version >= version_with_missing_numbers && column.cell == Cell::number) {
    const std::string nullable = dataset.text(nullable_attribute);
    if (nullable == nullable_bool && column.number.type == DType::float64)
      column.number_tag = Tag::condition;
    if (nullable == nullable_integer && column.number.type == DType::int64)
      column.number_tag = Tag::integer;
  }
  if (dataset.text(dtype_attribute) == name_of(DType::float16))
    column.number = column.number.keeping_float16();
  column.encoding.is_escaped = column.encoding.is_stated;
}

/// A group's member as a column. Gives nothing for a member that is a table or may hold tables.
/// `version` is 0 unless onepass wrote the group, and `is_listed` says that it wrote this member.
std::optional<StoredColumn> member_column(const Object& group, const std::string& name, int version,
                                          bool is_listed, const Hdf5Options& options) {
  const auto named = [&](StoredColumn column) {
    column.name = name;
    if (!is_listed) set_name(column, name, name_encoding(group, name, options));
    return column;
  };
  try {
    const Object member = group / name;
    if (!member.is_dataset()) return std::nullopt;
    const DatasetFields dataset = fields_of(member, options);
    if (dataset.has_records && dataset.rank == 1) return std::nullopt;
    if (dataset.has_records) throw Failure("it has records on several axes");
    StoredColumn column = named(dataset.fields[0].only());
    if (version > 0) interpret_ours(column, member, version);
    return column;
  } catch (const Failure& failure) {
    return named({.problem = failure.what()});
  }
}

/// The version of a table that onepass wrote, and 0 for any other group.
int version_of(const Object& group) {
  if (!group.has(version_attribute)) return 0;
  const std::string text = group.text(version_attribute);
  if (const int version = known_version(text); version > 0) return version;
  raise<Failure>(
      "its table has format version {}, and this onepass knows only those up to {}; use a newer "
      "one",
      text, newest_version);
}

std::vector<StoredColumn> group_columns(const Object& group, const Hdf5Options& options) {
  const int version = version_of(group);
  std::vector<std::string> names;
  if (version > 0) names = group.texts(order_attribute);
  const std::size_t listed_names = names.size();
  // Another program may have added columns, or removed some.
  const std::vector<std::string> members = group.members();
  std::set<std::string> unread(members.begin(), members.end());
  names.insert(names.end(), members.begin(), members.end());

  std::vector<StoredColumn> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (unread.erase(names[i]) == 0) continue;
    if (auto column = member_column(group, names[i], version, i < listed_names, options))
      columns.push_back(std::move(*column));
  }
  return columns;
}

std::vector<StoredColumn> dataset_columns(const Object& root, const Object& dataset,
                                          const Hdf5Options& options) {
  const std::string name = dataset.key().substr(dataset.key().rfind('/') + 1);
  const Object group = root / parent_of(dataset.key());
  const DatasetFields stored = fields_of(dataset, options);
  std::vector<StoredColumn> columns;
  for (const Field& field : stored.fields) {
    StoredColumn& column = columns.emplace_back(field.only());
    if (stored.has_records) {
      set_name(column, field.first.name, {options.encoding});
    } else {
      set_name(column, name, name_encoding(group, name, options));
      if (const int version = version_of(group); version > 0)
        interpret_ours(column, dataset, version);
    }
  }
  return columns;
}

}  // namespace

std::vector<StoredColumn> find_columns(RowReader& reader, const Hdf5Options& options) {
  const Session session;
  const Object root(reader.id(), "");
  const Object table = find_table(root, options.key);
  if (table.is_dataset()) return dataset_columns(root, table, options);
  if (table.has("pandas_type")) return pandas_columns(reader, table, options);
  std::vector<StoredColumn> columns = group_columns(table, options);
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
