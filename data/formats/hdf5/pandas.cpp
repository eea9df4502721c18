// What `DataFrame.to_hdf` writes. Both layouts keep the columns of one type together in a block.
// The fixed one has a matrix for each block, and the table one has a record for each row.
#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "data/formats/hdf5/layouts.hpp"
#include "data/formats/hdf5/pickle.hpp"
#include "data/formats/hdf5/values.hpp"
#include "data/formats/limits.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

using Columns = std::vector<StoredColumn>;
using Names = std::vector<std::string>;

std::optional<std::string> label_in(const Object& object, const std::string& attribute) {
  return Pickle(object.text(attribute)).value().label();
}

int count_in(const Object& object, const std::string& attribute) {
  const std::string text = object.text(attribute);
  int count = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc())
    raise<Failure>("/{} lacks the attribute {}, which pandas writes", object.key(), attribute);
  return count;
}

/// The items as column names. Empty if any item is an object that only Python could make.
Names labels_of(const PythonValue& list) {
  Names names;
  for (const PythonValue* item : list.items) {
    const std::optional<std::string> label = item->label();
    if (!label) return {};
    names.push_back(*label);
  }
  return names;
}

void require_few_columns(std::int64_t count) {
  if (std::cmp_less_equal(count, max_file_columns)) return;
  raise<LimitError>("{} columns are over the limit of {}; save the frame transposed, or as NPY",
                    count, max_file_columns);
}

/// Appends the block's columns. They are numbered unless `names` has a name for each.
void add_block(const Field& block, const std::string& block_name, const Names& names,
               Columns& columns) {
  const bool is_readable = block.first.problem.empty();
  const bool is_named = !names.empty() && (!is_readable || std::ssize(names) == block.count);
  if (block.count < 0 || block.count >> 56 != 0)
    raise<Failure>("the shape of {} is damaged", block_name);
  require_few_columns(std::ssize(columns) + block.count);
  for (std::int64_t i = 0; i < (is_named ? std::ssize(names) : block.count); ++i)
    columns.emplace_back(block.at(i)).name =
        is_named ? names[i] : fmt::format("{}_{}", block_name, i);
}

/// The index, and then the columns that `order` names, and then the rest.
Columns joined(Columns index, const Columns& columns, const Names& order) {
  std::multimap<std::string_view, const StoredColumn*> left;
  for (const StoredColumn& column : columns) left.emplace(column.name, &column);
  for (StoredColumn& level : index) {
    while (left.contains(level.name)) level.name += "_index";
  }
  const auto take = [&](const std::string& name) {
    if (const auto first = left.lower_bound(name); first != left.end() && first->first == name) {
      index.push_back(*first->second);
      left.erase(first);
    }
  };
  for (const std::string& name : order) take(name);
  for (const StoredColumn& column : columns) take(column.name);
  return index;
}

void name_index(StoredColumn& index, const std::optional<std::string>& name) {
  index.name = name.value_or("index");
  index.may_count_rows = !name && index.problem.empty() && index.cell == Cell::number &&
                         index.number.type == DType::int64;
}

class Frame {
 public:
  Frame(RowReader& reader, const Object& group, bool allows_plugins)
      : reader_(reader), group_(group), allows_plugins_(allows_plugins) {
    for (const char c : label_in(group, "encoding").value_or("utf8")) {
      if (c != '-' && c != '_') encoding_ += static_cast<char>(c | 0x20);
    }
  }

  Columns fixed_frame() {
    Columns columns;
    const int blocks = count_in(group_, "nblocks");
    for (int i = 0; i < blocks; ++i) {
      const std::string name = fmt::format("block{}_values", i);
      add_block(array(name), name, labels(fmt::format("block{}_items", i)), columns);
    }
    return joined(index("axis1"), columns, labels("axis0"));
  }

  Columns fixed_series() {
    StoredColumn values = array("values").only();
    values.name = label_in(group_, "name").value_or("values");
    return joined(index("index"), {values}, {});
  }

  Columns table() {
    const Object records = member("table");
    const Pickle index_fields(group_.text("index_cols"));
    const Pickle info(group_.text("info"));
    // The levels of a MultiIndex are stored as columns, beside an index that counts the rows.
    const bool has_levels = !Pickle(group_.text("levels")).value().items.empty();
    const std::string missing = label_in(group_, "nan_rep").value_or("nan");
    Columns index;
    Columns columns;
    for (Field& field : fields_of(records, allows_plugins_).fields) {
      StoredColumn& first = field.first;
      const std::string name = first.name;
      set_encoding(first);
      if (std::ranges::any_of(index_fields.value().items,
                              [&](const PythonValue* axis) { return (*axis)[1].text == name; })) {
        first.interpret_as(records.text(name + "_kind"));
        first.missing = label_in(records, name + "_nan_rep").value_or("");
        if (has_levels) continue;
        name_index(index.emplace_back(field.only()), info.value()[name]["index_name"].label());
        continue;
      }
      // Before pandas 0.10.1, the attributes of values_block_0 started with values_0.
      const bool is_old = name.starts_with("values_block_") && !records.has(name + "_kind");
      const std::string prefix = is_old ? "values_" + name.substr(13) : name;
      first.interpret_as(records.text(prefix + "_dtype"));
      if (first.is_text()) first.missing = label_in(records, prefix + "_nan_rep").value_or(missing);
      if (records.text(prefix + "_meta") == "category") set_levels(first, categories(name));
      add_block(field, name, labels_of(Pickle(records.text(prefix + "_kind")).value()), columns);
    }
    const Pickle axes(group_.text("non_index_axes"));
    return joined(index, columns, labels_of(axes.value()[std::size_t{0}][1]));
  }

 private:
  [[nodiscard]] Object member(const std::string& name) const {
    if (!group_.contains(name))
      raise<Failure>("/{} lacks {}, which pandas writes", group_.key(), name);
    return group_ / name;
  }

  void set_encoding(StoredColumn& column) const {
    if (!column.is_text() || encoding_ == "utf8" || encoding_ == "ascii") return;
    column.encoding = Encoding::latin1;
    if (encoding_ != "latin1" && encoding_ != "iso88591")
      column.problem = fmt::format("its text is in {}, and not in UTF-8 or Latin-1", encoding_);
  }

  static void set_levels(StoredColumn& positions, const StoredColumn& levels) {
    if (positions.problem.empty()) positions.problem = levels.problem;
    positions.levels = std::make_shared<const StoredColumn>(levels);
  }

  [[nodiscard]] StoredColumn categories(const std::string& field) const {
    const std::string key = fmt::format("meta/{}/meta/table", field);
    if (group_.contains(key)) {
      const Object records = group_ / key;
      for (const Field& values : fields_of(records, allows_plugins_).fields) {
        if (values.first.name != "values") continue;
        StoredColumn column = values.only();
        column.interpret_as(records.text("values_dtype"));
        set_encoding(column);
        return column;
      }
    }
    return {.problem = "its categories are missing"};
  }

  /// An array of the fixed layout.
  [[nodiscard]] Field array(const std::string& name) const {
    const Object dataset = member(name);
    const DatasetFields stored = fields_of(dataset, allows_plugins_);
    if (stored.has_records) return {{.problem = "it holds records"}};
    Field field = stored.fields[0];
    StoredColumn& first = field.first;
    const std::string type = dataset.text("value_type");
    if (dataset.has("shape")) {
      // pandas stores an empty array as one element, with the real shape in an attribute.
      const Pickle shape(dataset.text("shape"));
      field = {{.rows = std::make_shared<StoredRows>(StoredRows{dataset.key(), 0, 1})}};
      if (shape.value().items.size() == 2) {
        const std::string& count = shape.value()[std::size_t{0}].text;
        std::from_chars(count.data(), count.data() + count.size(), field.count);
      }
      first.cell = Cell::null_padded_text;
      for (const DTypeInfo& info : dtype_table) {
        if (info.name == type || (info.name == "int64" && type.find("time") != std::string::npos)) {
          first.cell = Cell::number;
          first.number = {dtype_with(info.kind, info.size)};
        }
      }
    } else if (dataset.text("PSEUDOATOM") == "object") {
      first.problem =
          "pandas pickled it, and pickles are never loaded; it writes text as such with "
          "format=\"table\"";
    } else if (stored.rank > 1 && !dataset.has("transposed")) {
      first.problem = "its rows are not along the first axis";
    }
    // A block marks times in `value_type`, and an index marks them in `kind`.
    first.interpret_as(type);
    if (!first.is_text()) first.interpret_as(dataset.text("kind"));
    first.missing = label_in(dataset, "nan_rep").value_or("");
    set_encoding(first);
    return field;
  }

  /// An index of the fixed layout, as a column for each level.
  [[nodiscard]] Columns index(const std::string& name) const {
    Columns levels;
    if (group_.text(name + "_variety") != "multi") {
      name_index(levels.emplace_back(array(name).only()), label_in(member(name), "name"));
      return levels;
    }
    const int count = count_in(group_, name + "_nlevels");
    for (int i = 0; i < count; ++i) {
      const std::string values = fmt::format("{}_level{}", name, i);
      StoredColumn& level = levels.emplace_back(array(fmt::format("{}_label{}", name, i)).only());
      level.name = label_in(member(values), "name").value_or(fmt::format("level_{}", i));
      set_levels(level, array(values).only());
    }
    return levels;
  }

  /// An index as the names of columns. Empty if it cannot be read.
  Names labels(const std::string& name) {
    Names names;
    for (const StoredColumn& level : index(name)) {
      if (!level.problem.empty()) return {};
      require_few_columns(level.rows->count);
      const HostColumn values = reader_.read(level, 0, level.rows->count);
      names.resize(level.rows->count);
      for (std::int64_t i = 0; i < level.rows->count; ++i) add_level(names[i], text_at(values, i));
    }
    return names;
  }

  RowReader& reader_;
  const Object& group_;
  bool allows_plugins_;
  /// In lower case, without dashes.
  std::string encoding_;
};

}  // namespace

Columns pandas_columns(RowReader& reader, const Object& group, bool allows_plugins) {
  const std::string type = group.text("pandas_type");
  Frame frame(reader, group, allows_plugins);
  if (type == "frame") return frame.fixed_frame();
  if (type == "series") return frame.fixed_series();
  if (type == "frame_table" || type == "series_table") return frame.table();
  raise<Failure>("/{} is what pandas calls \"{}\"; save it as a DataFrame or a Series", group.key(),
                 type);
}

}  // namespace onepass::detail::inline data::hdf5
