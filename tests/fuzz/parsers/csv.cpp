// An input is a CSV file. If its first line starts with '?', that has the options: for each, a
// letter and one more byte.
#include "data/formats/csv/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/formats/compression.hpp"
#include "data/formats/csv/cells.hpp"
#include "harness.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::fuzz {
namespace {

using namespace detail;

struct Case {
  std::string text;
  CsvOptions options{};
  CsvWriteOptions write_options{};
  /// These name columns by their places, so they wait until the names are known.
  std::vector<unsigned> chosen{};
  std::vector<unsigned> typed{};
  std::int64_t part_memory = 200;
};

/// The reader samples, and cuts into chunks, at 16 KiB. Inputs that long would mutate slowly.
std::string lengthened(std::string_view text, std::size_t start) {
  const std::string_view rest = text.substr(std::min(start, text.size()));
  const std::string_view repeated = rest.substr(0, rest.find('\v'));
  std::string all(text.substr(0, start));
  while (!repeated.empty() && all.size() < 20'000) all += repeated;
  return all += rest.substr(std::min(repeated.size() + 1, rest.size()));
}

Case case_of(std::string_view input) {
  static constexpr const char* encodings[] = {"UTF-8", "CP1251",      "UTF-16LE", "UTF-32BE",
                                              "SJIS",  "ISO-2022-JP", "CP1258",   "none"};
  const std::string_view line = input.starts_with('?') ? input.substr(0, input.find('\n')) : "";
  if (!line.empty()) input.remove_prefix(std::min(line.size() + 1, input.size()));
  Case made{std::string(input)};
  CsvOptions& options = made.options;
  for (std::size_t i = 1; i + 1 < line.size(); i += 2) {
    const char c = line[i + 1];
    const unsigned byte = static_cast<unsigned char>(c);
    const std::int64_t count = c == '9' ? INT64_MAX : c - '0';
    switch (line[i]) {
      case 'c': made.chosen.push_back(byte % 16); break;
      case 't': made.typed.push_back(byte); break;
      case 'd': options.delimiter = c; break;
      case '.': options.decimal = c; break;
      case 'o': options.date_order = static_cast<DateOrder>(byte % 3); break;
      case 'h': options.header = byte % 2 == 1; break;
      case 's': options.skip_lines = count; break;
      case 'u': options.unit_rows = count; break;
      case 'f': options.footer_lines = count; break;
      case 'p': options.pad_short_rows = true; break;
      case 'k': options.keep_blank_rows = true; break;
      case 'a': options.drop_apostrophes = true; break;
      case 'm': options.missing = {std::string(1, c), "-999"}; break;
      case 'e': options.encoding = encodings[byte % std::size(encodings)]; break;
      case 'w': made.write_options = {";|\t"[byte % 3], ".,"[byte % 2], true, byte > 127}; break;
      case 'b': made.part_memory = std::int64_t{byte} * byte; break;
      case '*':
        if (c >= '0' && c <= '9') made.text = lengthened(input, c - '0');
        break;
      default: break;
    }
  }
  // Every part costs some time, however small it is.
  made.part_memory = std::max(made.part_memory, std::ssize(made.text));
  return made;
}

CsvType type_of(const std::string& name, unsigned choice) {
  if (choice < std::size(dtype_table)) return {name, static_cast<DType>(choice)};
  return {name, static_cast<ColumnKind>(choice % 4)};
}

std::shared_ptr<const TableFile> open(const File& file, const Case& input) {
  CsvOptions options = input.options;
  if (input.chosen.empty() && input.typed.empty()) return open_csv(file.path(), options);
  const std::vector<std::string> names = open_csv(file.path(), options)->names();
  const auto name = [&](unsigned place) { return place < names.size() ? names[place] : "absent"; };
  for (const unsigned place : input.chosen) options.columns.push_back(name(place));
  for (const unsigned byte : input.typed)
    options.types.push_back(type_of(name(byte / 16), byte % 16));
  return open_csv(file.path(), options);
}

HostColumns read_whole(const TableFile& file) {
  std::vector<WantedColumn> columns;
  for (const std::string& name : file.names()) columns.push_back({name});
  return file.read(file.partitions({}, INT64_MAX).front(), columns);
}

/// Numbers of one kind and value are spelled alike, whatever their width.
std::string spelling_of(const HostColumn& column, std::int64_t row) {
  return visit_real(column.type.type, [&]<class T>(T) {
    const T value = static_cast<const T*>(column.memory->data)[row];
    if constexpr (std::is_floating_point_v<T>) {
      return std::isnan(value) ? std::string("NaN") : fmt::format("{:a}", double{value});
    } else {
      if (column.type.kind == ColumnKind::text) return "text " + column.texts->at(value);
      return fmt::format("{}{}", is_temporal(column.type.kind) ? "time " : "", value);
    }
  });
}

void require_rows(const HostColumns& whole, std::int64_t first, const HostColumns& part,
                  std::string_view how) {
  require(part.columns.size() == whole.columns.size() && first + part.rows <= whole.rows, how);
  for (std::size_t i = 0; i < whole.columns.size(); ++i) {
    require(part.columns[i].name == whole.columns[i].name, how);
    for (std::int64_t row = 0; row < part.rows; ++row) {
      const std::string expected = spelling_of(whole.columns[i], first + row);
      const std::string found = spelling_of(part.columns[i], row);
      if (found != expected)
        require(false, fmt::format("{}\ncolumn {}, row {}: {:?} became {:?}", how, i, first + row,
                                   expected, found));
    }
  }
}

void check_texts(const HostColumns& table) {
  for (const HostColumn& column : table.columns) {
    require(is_utf8(column.name));
    if (column.texts == nullptr) continue;
    Dictionary sorted = *column.texts;
    std::ranges::sort(sorted);
    require(std::ranges::adjacent_find(sorted) == sorted.end());
    require(std::ranges::all_of(sorted, is_utf8));
  }
}

/// As a dataset does it, once it knows the types.
void check_parts(const TableFile& file, std::int64_t memory, const HostColumns& whole) {
  std::vector<WantedColumn> columns;
  columns.reserve(whole.columns.size());
  for (const HostColumn& column : whole.columns) columns.push_back({column.name, column.type});
  std::int64_t first = 0;
  for (const FilePartition& part : file.partitions(columns, memory)) {
    const HostColumns rows = file.read(part, columns);
    require_rows(whole, first, rows, "in parts");
    first += rows.rows;
  }
  require(first == whole.rows);
}

/// Among names that are all in quotes, an empty one counts as missing.
bool may_lose_name(const HostColumns& table, char delimiter) {
  const auto is_empty = [](const HostColumn& column) { return column.name.empty(); };
  const auto may_be_quoted = [&](const HostColumn& column) {
    return is_empty(column) || csv::needs_quotes(column.name, delimiter) ||
           csv::looks_like_value(column.name) || column.name.starts_with('\'');
  };
  return std::ranges::any_of(table.columns, is_empty) &&
         std::ranges::all_of(table.columns, may_be_quoted);
}

void check_writing(const HostColumns& whole, const CsvWriteOptions& options) {
  if (may_lose_name(whole, options.delimiter)) return;
  const File file;
  const std::unique_ptr<TableWriter> writer = csv_writer(file.path(), options);
  writer->append(whole);
  writer->commit();
  const std::string how = "written as\n" + file.bytes().substr(0, 1000);
  // Text may look like values, and a column may have no value that shows its type.
  CsvOptions reading{.header = true};
  for (const HostColumn& column : whole.columns) {
    if (column.type.kind != ColumnKind::number) {
      reading.types.emplace_back(column.name, column.type.kind);
    } else if (is_floating(column.type.type)) {
      reading.types.emplace_back(column.name, DType::float64);
    }
  }
  try {
    const HostColumns again = read_whole(*open_csv(file.path(), reading));
    require(again.rows == whole.rows, how);
    require_rows(whole, 0, again, how);
  } catch (const Error& error) {
    require(false, how + error.what());
  }
}

}  // namespace

void check(std::string_view input) {
  const Case given = case_of(input);
  // These have a fuzzer of their own, since their text is not in proportion to the input.
  if (compression_of(given.text, "") != Compression::none) return;
  const File file(given.text);
  const auto whole = attempt(given.text.size(), [&] { return read_whole(*open(file, given)); });
  if (!whole) return;
  check_texts(*whole);
  check_parts(*open(file, given), given.part_memory, *whole);
  check_writing(*whole, given.write_options);
}

}  // namespace onepass::fuzz
