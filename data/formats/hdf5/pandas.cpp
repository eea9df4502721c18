// What `DataFrame.to_hdf` writes. Both layouts keep the columns of one type together in a block.
// The fixed one has a matrix for each block, and the table one has a record for each row.
#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "data/formats/hdf5/labels.hpp"
#include "data/formats/hdf5/layouts.hpp"
#include "data/formats/hdf5/pickled_texts.hpp"
#include "data/formats/hdf5/values.hpp"
#include "data/formats/limits.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

using Columns = std::vector<StoredColumn>;
using Labels = std::vector<Label>;

/// An attribute as PyTables reads it. None if there is no such attribute.
Pickle attribute_of(const Object& object, const std::string& name) {
  if (const std::optional<std::string> bytes = object.bytes(name)) return Pickle(*bytes);
  if (!object.has(name)) return Pickle(PythonValue{});
  return Pickle(PythonValue{PythonValue::Type::scalar, object.text(name)});
}

bool is_set(const Object& object, const std::string& flag) {
  const std::string text = attribute_of(object, flag).value().text;
  return text == "true" || text == "1";
}

bool is_pickled(const Object& dataset) { return dataset.text("PSEUDOATOM") == "object"; }

int count_in(const Object& object, const std::string& attribute) {
  const std::string text = object.text(attribute);
  int count = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc())
    raise<Failure>("/{} lacks the attribute {}, which pandas writes", object.key(), attribute);
  return count;
}

void require_few_columns(std::int64_t count) {
  if (std::cmp_less_equal(count, max_file_columns)) return;
  raise<LimitError>("{} columns are over the limit of {}; save the frame transposed, or as NPY",
                    count, max_file_columns);
}

/// A column that needs no storage, since it has no rows.
StoredColumn without_rows(StoredColumn column, const Object& dataset) {
  column.rows = std::make_shared<StoredRows>(StoredRows{dataset.key(), 0, 1});
  return column;
}

/// Appends the block's columns. Those without a label are numbered.
void add_block(const Field& block, const std::string& block_name, const Labels& names,
               Columns& columns) {
  const bool is_readable = block.first.problem.empty();
  const bool is_named = !names.empty() && (!is_readable || std::ssize(names) == block.count);
  if (block.count < 0 || block.count >> 56 != 0)
    raise<Failure>("the shape of {} is damaged", block_name);
  require_few_columns(std::ssize(columns) + block.count);
  for (std::int64_t i = 0; i < (is_named ? std::ssize(names) : block.count); ++i) {
    const std::string numbered = fmt::format("{}_{}", block_name, i);
    columns.emplace_back(block.at(i)).name = is_named ? names[i].value_or(numbered) : numbered;
  }
}

/// The index, and then the columns that `order` names, and then the rest.
Columns joined(Columns index, const Columns& columns, const Labels& order) {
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
  for (const Label& name : order) {
    if (name) take(*name);
  }
  for (const StoredColumn& column : columns) take(column.name);
  return index;
}

void set_levels(StoredColumn& positions, StoredColumn levels) {
  if (positions.problem.empty()) positions.problem = levels.problem;
  levels.name = positions.name;
  positions.levels = std::make_shared<const StoredColumn>(std::move(levels));
}

/// The encoding of a frame's text. Under Python 2, pandas stated none.
Encoding encoding_of(const Object& group, const Hdf5Options& options) {
  const std::string codec = attribute_of(group, "encoding").value().text;
  if (codec.empty()) return {options.encoding};
  if (const std::optional<std::string> name = iconv_name(codec)) return {*name, true};
  if (!options.encoding.empty()) return {options.encoding};
  raise<Failure>(
      "its text is in what Python calls {}; set .encoding to the name that `iconv "
      "--list` has for that",
      with_hex_escapes(codec));
}

class Frame {
 public:
  Frame(RowReader& reader, const Object& group, const Hdf5Options& options)
      : reader_(reader), group_(group), options_(options), encoding_(encoding_of(group, options)) {}

  Columns fixed_frame() {
    const Columns rows = index("axis1");
    Columns columns;
    const int blocks = count_in(group_, "nblocks");
    for (int i = 0; i < blocks; ++i) {
      const std::string name = fmt::format("block{}_values", i);
      const Labels names = labels(fmt::format("block{}_items", i));
      add_block(values(name, rows, std::ssize(names)), name, names, columns);
    }
    return joined(rows, columns, labels("axis0"));
  }

  Columns fixed_series() {
    const Columns rows = index("index");
    StoredColumn column = values("values", rows, 1).only();
    column.name = name_in(group_, "values");
    return joined(rows, {column}, {});
  }

  Columns table() {
    const Object records = member("table");
    const Pickle index_fields = attribute_of(group_, "index_cols");
    const PythonValue& index_field = index_fields.value()[0];
    if (index_field[0].text == "1")
      raise<Failure>("pandas stored /{} transposed; save it without `axes`", group_.key());
    // The levels of a MultiIndex are stored as columns, beside an index that counts the rows.
    const Labels levels = labels_in(attribute_of(group_, "levels").value());
    Columns index;
    Columns columns;
    for (Field& field : fields_of(records, options_).fields) {
      StoredColumn& first = field.first;
      const std::string name = first.name;
      set_encoding(first);
      if (name == index_field[1].text) {
        if (levels.empty()) index.push_back(table_index(records, field.only()));
        continue;
      }
      // Before pandas 0.10.1, the attributes of values_block_0 started with values_0.
      const bool is_old = name.starts_with("values_block_") && !records.has(name + "_kind");
      const std::string prefix = is_old ? "values_" + name.substr(13) : name;
      const Labels names = labels_in(attribute_of(records, prefix + "_kind").value());
      first.interpret_as(records.text(prefix + "_dtype"));
      if (first.is_text())
        first.missing = missing_text(records, name, std::ranges::count(levels, Label(name)) > 0);
      if (records.text(prefix + "_meta") == "category") {
        if (!names.empty()) first.name = names[0].value_or(name);
        set_levels(first, categories(name));
      }
      add_block(field, name, names, columns);
    }
    return joined(index, columns, labels_in(attribute_of(group_, "non_index_axes").value()[0][1]));
  }

 private:
  [[nodiscard]] Object member(const std::string& name) const {
    if (!group_.contains(name))
      raise<Failure>("/{} lacks {}, which pandas writes", group_.key(), name);
    return group_ / name;
  }

  [[nodiscard]] Label label(const PythonValue& value) const {
    return label_of(value, [&](std::string_view bytes) {
      TextDecoder decoder(encoding_);
      if (std::optional<std::string> text = decoder.text_of(bytes)) return std::move(*text);
      raise<Failure>("the label {}", decoder.complaint(bytes));
    });
  }

  [[nodiscard]] Label label_in(const Object& object, const std::string& attribute) const {
    return label(attribute_of(object, attribute).value());
  }

  [[nodiscard]] Labels labels_in(const PythonValue& list) const {
    Labels names;
    for (const PythonValue* item : list.items) names.push_back(label(*item));
    return names;
  }

  [[nodiscard]] std::string name_or(const PythonValue& value, const std::string& otherwise) const {
    const std::string name = label(value).value_or("");
    return name.empty() ? otherwise : name;
  }

  [[nodiscard]] std::string name_in(const Object& object, const std::string& otherwise) const {
    return name_or(attribute_of(object, "name").value(), otherwise);
  }

  void name_index(StoredColumn& index, const PythonValue& name, bool has_periods) const {
    index.name = name_or(name, "index");
    index.may_count_rows = name.is_none() && !has_periods && index.problem.empty() &&
                           index.cell == Cell::number && index.number.type == DType::int64;
  }

  void set_encoding(StoredColumn& column) const {
    column.encoding = encoding_;
    // NumPy pads its strings, whatever their type in the file says, so they may hold nulls.
    if (column.cell == Cell::null_ended_text) column.cell = Cell::null_padded_text;
  }

  /// What stands for missing text in a field of the table layout, or "". Older releases of pandas
  /// have one such text for the frame. Newer ones pick one for each field that needs it.
  [[nodiscard]] std::string missing_text(const Object& records, const std::string& field,
                                         bool is_level) const {
    if (is_set(group_, "data_col_nan_rep") || (is_level && is_set(group_, "mi_level_nan_rep")))
      return label_in(records, field + "_nan_rep").value_or("");
    return label_in(group_, "nan_rep").value_or("nan");
  }

  [[nodiscard]] StoredColumn table_index(const Object& records, StoredColumn index) const {
    const std::string field = index.name;
    const Pickle info = attribute_of(group_, "info");
    const PythonValue& about = info.value()[field];
    index.interpret_as(records.text(field + "_kind"));
    index.missing = label_in(records, field + "_nan_rep").value_or("");
    name_index(index, about["index_name"], !about["freq"].is_none());
    if (records.text(field + "_meta") == "category" || group_.contains("meta/" + field)) {
      index.may_count_rows = false;
      set_levels(index, categories(field));
    }
    return index;
  }

  /// The categories of a field of the table layout. pandas stores nothing if there are none.
  [[nodiscard]] StoredColumn categories(const std::string& field) const {
    const std::string key = fmt::format("meta/{}/meta/table", field);
    if (!group_.contains(key)) return without_rows({}, group_);
    const Object records = group_ / key;
    for (const Field& values : fields_of(records, options_).fields) {
      if (values.first.name != "values") continue;
      StoredColumn column = values.only();
      column.interpret_as(records.text("values_dtype"));
      set_encoding(column);
      return column;
    }
    return {.problem = "its categories are missing"};
  }

  /// pandas stores most empty arrays as one element, with the real shape and type in attributes.
  [[nodiscard]] Field empty_array(const Object& dataset) const {
    Field field{without_rows({.cell = Cell::null_padded_text}, dataset)};
    const Pickle shape = attribute_of(dataset, "shape");
    if (shape.value().items.size() == 2) {
      const std::string& count = shape.value()[0].text;
      std::from_chars(count.data(), count.data() + count.size(), field.count);
    }
    std::string type = dataset.text("value_type");
    if (type == "float16" && !options_.keep_float16) type = "float32";
    if (type.starts_with("datetime64") || type.starts_with("timedelta64") ||
        type.starts_with("period"))
      type = "int64";
    if (const std::optional<DType> known = dtype_named(type)) {
      field.first.cell = Cell::number;
      field.first.number = {*known};
    }
    return field;
  }

  /// The columns of a pickled array. Its cells are not looked at until they are read.
  static Field pickled_field(const Object& dataset, std::int64_t rows, std::int64_t count) {
    return {{.rows = std::make_shared<StoredRows>(StoredRows{dataset.key(), rows, count}),
             .bytes = 1,
             .cell = Cell::pickled_text},
            count};
  }

  /// A pickled array whose shape only the pickle can tell.
  [[nodiscard]] Field pickled_array(const Object& dataset) const {
    if (std::string problem = list_problem(dataset, options_); !problem.empty())
      return {{.problem = std::move(problem)}};
    const PickledTexts texts(reader_.read_list(dataset.key()));
    if (!texts.problem().empty()) return {{.problem = texts.problem()}};
    if (texts.columns() != 1 && !is_set(dataset, "transposed"))
      return {{.problem = "its rows are not along the first axis"}};
    return pickled_field(dataset, texts.rows(), texts.columns());
  }

  /// An array of the fixed layout.
  [[nodiscard]] Field array(const std::string& name) const {
    const Object dataset = member(name);
    const DatasetFields stored = fields_of(dataset, options_);
    if (stored.has_records) return {{.problem = "it holds records"}};
    Field field = stored.fields[0];
    StoredColumn& first = field.first;
    if (dataset.has("shape")) {
      field = empty_array(dataset);
    } else if (is_pickled(dataset)) {
      return pickled_array(dataset);
    } else if (stored.rank > 1 && !is_set(dataset, "transposed")) {
      // pandas leaves an empty block of times as it holds it, with a line for each column.
      if (field.count == 0) {
        field = {without_rows(first, dataset), first.rows->count};
      } else {
        first.problem = "its rows are not along the first axis";
      }
    }
    // A block marks times in `value_type`, and an index marks them in `kind`.
    first.interpret_as(dataset.text("value_type"));
    if (!first.is_text()) first.interpret_as(dataset.text("kind"));
    first.missing = label_in(dataset, "nan_rep").value_or("");
    set_encoding(first);
    return field;
  }

  /// A block of the fixed layout with `count` columns. The index shows the number of rows, so a
  /// pickled block needs no parsing yet.
  [[nodiscard]] Field values(const std::string& name, const Columns& index,
                             std::int64_t count) const {
    const Object dataset = member(name);
    if (index.empty() || !index[0].problem.empty() || !is_pickled(dataset)) return array(name);
    const std::int64_t rows = index[0].rows->count;
    if (rows == 0) return {without_rows({.cell = Cell::null_padded_text}, group_), count};
    const bool is_usual =
        count > 0 && is_set(dataset, "transposed") && list_problem(dataset, options_).empty();
    return is_usual ? pickled_field(dataset, rows, count) : array(name);
  }

  /// The arrays that hold one level of an index of the fixed layout.
  struct Level {
    std::string cells;
    /// Empty unless the cells are positions in this other array.
    std::string values{};
  };

  [[nodiscard]] bool has_levels(const std::string& name) const {
    return group_.text(name + "_variety") == "multi";
  }

  [[nodiscard]] std::vector<Level> levels_of(const std::string& name) const {
    if (!has_levels(name))
      return {{name, member(name).text("kind") == "category" ? name + "_categories" : ""}};
    const int count = count_in(group_, name + "_nlevels");
    require_few_columns(count);
    std::vector<Level> levels;
    levels.reserve(std::max(count, 0));
    for (int i = 0; i < count; ++i)
      levels.push_back({fmt::format("{}_label{}", name, i), fmt::format("{}_level{}", name, i)});
    return levels;
  }

  /// An index of the fixed layout, as a column for each level.
  [[nodiscard]] Columns index(const std::string& name) const {
    Columns columns;
    for (const Level& level : levels_of(name)) {
      StoredColumn column = array(level.cells).only();
      if (has_levels(name)) {
        column.name = name_in(member(level.values), fmt::format("level_{}", columns.size()));
      } else {
        const Object dataset = member(name);
        name_index(column, attribute_of(dataset, "name").value(),
                   dataset.text("index_class") == "period");
      }
      if (!level.values.empty()) {
        column.may_count_rows = false;
        set_levels(column, array(level.values).only());
      }
      columns.push_back(std::move(column));
    }
    return columns;
  }

  /// The values of an array of the fixed layout as labels. Empty if it cannot be read.
  Labels array_labels(const std::string& name) {
    // Labels of mixed types are a pickled NumPy array, whose state ends with a list of them.
    if (const Object dataset = member(name); is_pickled(dataset)) {
      if (!list_problem(dataset, options_).empty()) return {};
      return labels_in(Pickle(reader_.read_list(dataset.key())).value()[1][4]);
    }
    StoredColumn column = array(name).only();
    if (!column.problem.empty()) return {};
    column.name = name;
    require_few_columns(column.rows->count);
    const HostColumn values = reader_.read(column, 0, column.rows->count);
    Labels names;
    for (std::int64_t i = 0; i < column.rows->count; ++i) names.emplace_back(text_at(values, i));
    return names;
  }

  /// The value at a position that is given in decimal. A negative one stands for a missing value.
  static Label label_at(const Labels& values, const std::string& position) {
    if (position.starts_with('-')) return "";
    std::size_t place = values.size();
    std::from_chars(position.data(), position.data() + position.size(), place);
    return place < values.size() ? values[place] : std::nullopt;
  }

  /// An index of the fixed layout as the names of columns.
  Labels labels(const std::string& name) {
    Labels names;
    for (const Level& level : levels_of(name)) {
      const Labels cells = array_labels(level.cells);
      const Labels values = level.values.empty() ? Labels() : array_labels(level.values);
      names.resize(cells.size(), std::string());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const Label part =
            level.values.empty() ? cells[i] : label_at(values, cells[i].value_or(""));
        Label& whole = names[i];
        if (!part) whole.reset();
        if (part && whole) add_level(*whole, *part);
      }
    }
    return names;
  }

  RowReader& reader_;
  const Object& group_;
  const Hdf5Options& options_;
  Encoding encoding_;
};

}  // namespace

Columns pandas_columns(RowReader& reader, const Object& group, const Hdf5Options& options) {
  const std::string type = group.text("pandas_type");
  Frame frame(reader, group, options);
  if (type == "frame") return frame.fixed_frame();
  if (type == "series") return frame.fixed_series();
  if (type == "frame_table" || type == "series_table") return frame.table();
  raise<Failure>("/{} is what pandas calls \"{}\"; save it as a DataFrame or a Series", group.key(),
                 type);
}

}  // namespace onepass::detail::inline data::hdf5
