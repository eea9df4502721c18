#include "data/formats/csv/layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/footer.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/sample.hpp"

namespace onepass::detail::inline data::csv {
namespace {

/// So many rows show what a column holds.
constexpr std::size_t telling_rows = 20;

SampleRows first_of(SampleRows rows) { return rows.first(std::min(rows.size(), telling_rows)); }

bool is_bare(const Cell& cell) { return !cell.is_quoted && !cell.text.empty(); }
bool is_filled(const Cell& cell) { return cell.is_quoted || !cell.text.empty(); }
bool has_value(const Cell& cell) { return is_value(cell.text); }
bool has_bare_value(const Cell& cell) { return is_bare(cell) && has_value(cell); }

bool holds_values(SampleRows rows, std::size_t column) {
  bool any = false;
  for (const SampleRow& row : first_of(rows)) {
    if (has_words(row.at(column))) return false;
    any = any || has_value(row.at(column));
  }
  return any;
}

/// Whether the first row has words in a column that has values below.
bool stands_out(SampleRows rows) {
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    if (has_words(rows[0].cells[column]) && holds_values(rows.subspan(1), column)) return true;
  }
  return false;
}

/// The rows from the header on, without a title, notes or names of groups of columns.
SampleRows without_title(const Sample& sample) {
  SampleRows rows = sample.rows;
  const auto is_note = [&](const SampleRow& row) {
    const Cell& first = row.cells[0];
    if (first.is_quoted) return false;
    if (first.text.starts_with("```")) return true;
    return sample.width == 1 ? first.text.starts_with("# ") && row.begin < rows.back().begin &&
                                   has_words(rows[1].cells[0])
                             : first.text.starts_with('#') && row.cells.size() != sample.width &&
                                   row.used != sample.width;
  };
  while (rows.size() > 1 && is_note(rows[0])) rows = rows.subspan(1);

  // Above a single column, only a blank line shows that there is a title.
  if (sample.width == 1 && rows.size() > 2 && has_words(rows[1].cells[0]) &&
      rows[1].begin - rows[0].end > rows[2].begin - rows[1].end)
    return rows.subspan(1);
  // Python writes that line as "". A text that looks like a value would have been marked.
  if (sample.width == 1 && rows.size() > 3 && rows[1].cells[0].text.empty() &&
      has_words(rows[2].cells[0]) && has_bare_value(rows[3].cells[0]) &&
      stands_out(rows.subspan(2)))
    return rows.subspan(2);

  std::size_t used = 0;
  for (const SampleRow& row : rows) {
    if (row.cells.size() == sample.width) used = std::max(used, row.used);
  }
  // pandas leaves the first name out.
  const auto full = std::ranges::find_if(rows, [&](const SampleRow& row) {
    return row.used == used &&
           std::all_of(row.cells.begin() + 1, row.cells.begin() + static_cast<std::ptrdiff_t>(used),
                       is_filled);
  });
  if (full == rows.begin()) return rows;
  const auto is_title = [&](const SampleRow& row) { return row.used == 1 && used > 1; };
  if (full != rows.end() && std::ranges::none_of(full->cells, has_value)) {
    const bool is_header = stands_out({full, rows.end()});
    const bool none_is_data = std::none_of(rows.begin(), full, [](const SampleRow& row) {
      return row.used > 2 && std::ranges::count_if(row.cells, has_value) > 1;
    });
    if ((is_header && none_is_data) || std::all_of(rows.begin(), full, is_title))
      return {full, rows.end()};
  }
  while (rows.size() > 1 && is_title(rows[0]) && rows[0].cells.size() < used)
    rows = rows.subspan(1);
  return rows;
}

/// Whether the values in the first row are years, or the 0, 1, 2 of pandas, above other numbers.
bool has_numbers_as_names(SampleRows rows) {
  const auto integer = [](const Cell& cell) {
    const std::optional<Number> number = parse_number(cell.text, '.');
    return number && number->is_integer ? number->real : -1;
  };
  const auto is_year = [](double value) { return value >= 1900 && value <= 2100; };
  int count = 0;
  bool are_years = true;
  bool are_places = true;
  bool has_others_below = rows[0].cells[0].text.empty();
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    if (!has_value(rows[0].cells[column])) continue;
    const double name = integer(rows[0].cells[column]);
    are_places = are_places && name == count;
    are_years = are_years && is_year(name);
    ++count;
    bool are_all_others = true;
    for (const SampleRow& row : first_of(rows.subspan(1))) {
      are_years = are_years && !is_year(integer(row.at(column)));
      are_all_others =
          are_all_others && !parse_number(row.at(column).text, '.').value_or(Number{}).is_integer;
    }
    has_others_below = has_others_below || are_all_others;
  }
  if (rows.size() < 2 || count < 2) return false;
  if (are_years || (are_places && has_others_below)) return true;
  if (!are_places || count < 3) return false;
  throw ParseError(rows[0].begin, 0,
                   "0, 1, 2 may be names or data; say which in CsvOptions: {.header = true} or "
                   "{.header = false}");
}

bool starts_with_header(SampleRows rows) {
  if (std::ranges::none_of(rows[0].cells, has_value) || stands_out(rows)) return true;
  const bool are_marked_as_text = std::ranges::none_of(rows[0].cells, has_bare_value) &&
                                  rows.size() > 1 && std::ranges::any_of(rows[1].cells, is_bare);
  return are_marked_as_text || has_numbers_as_names(rows);
}

std::vector<std::string> names_in(const SampleRow* header, const Layout& layout,
                                  std::size_t width) {
  std::vector<std::string> names(width);
  // Some programs quote every name, a missing one too.
  const bool quotes_are_meant =
      layout.quotes_mean_text || (header != nullptr && std::ranges::any_of(header->cells, is_bare));
  std::set<std::string> given;
  std::string buffer;
  for (std::size_t column = 0; column < width; ++column) {
    Cell cell = header != nullptr ? header->at(column) : Cell("");
    // As NumPy writes a header.
    if (column == 0 && !cell.is_quoted && cell.text.starts_with("# ") && width > 1 &&
        !cell.text.starts_with("# of "))
      cell.text.remove_prefix(2);
    names[column] = cell.as_text(buffer);
    if (!is_utf8(names[column]))
      throw ParseError(header->begin, column,
                       "this is not UTF-8; give the right `encoding` in CsvOptions");
    if (cell.text.empty() && !(cell.is_quoted && quotes_are_meant))
      names[column] = fmt::format("column_{}", column + 1);
    given.insert(names[column]);
  }
  std::map<std::string, int> copies;
  for (std::string& name : names) {
    int& copy = copies[name];
    if (++copy == 1) continue;
    while (!given.insert(fmt::format("{}_{}", name, copy)).second) ++copy;
    name = fmt::format("{}_{}", name, copy);
  }
  return names;
}

void refuse_units(SampleRows data, const Layout& layout) {
  if (data.size() < 3 || std::ranges::any_of(data[0].cells, has_value)) return;
  for (std::size_t column = 0; column < data[0].used; ++column) {
    // A dash is what a number without a unit gets.
    const Cell& cell = data[0].cells[column];
    if (!(has_words(cell) || cell.text == "-") || !holds_values(data.subspan(1), column)) continue;
    if (layout.quotes_mean_text && data[1].at(column).is_quoted) continue;
    throw ParseError(
        data[0].begin, column,
        fmt::format("\"{}\" stands above values, like a unit or a name; in CsvOptions, "
                    "leave its row out with {{.unit_rows = 1}}, keep it with "
                    "{{.unit_rows = 0}}, or make it the header with `skip_lines`",
                    shown(cell.text)));
  }
}

/// "name" above "Smith, John" may be a title above a header, or the name of a column of names.
void refuse_doubtful_title(const OpenSource& file, const Sample& sample, SampleRows rows) {
  if (sample.delimiter != ',' || rows.size() + 1 != sample.rows.size() || stands_out(rows)) return;
  const SampleRow& above = sample.rows[0];
  const auto reads_as_prose = [&](const SampleRow& row) {
    return file.text(row.begin, row.end).find(", ") != std::string::npos;
  };
  if (above.cells.size() > 1 || !std::ranges::all_of(first_of(rows), reads_as_prose)) return;
  throw ParseError(
      above.begin, 0,
      "this may be a title, or the name of one column whose texts have commas; say which "
      "in CsvOptions: {.skip_lines = 1} or {.delimiter = ';'}");
}

void measure(SampleRows data, Layout& layout) {
  layout.text_bytes.resize(layout.names.size());
  layout.row_bytes = 2.0 * static_cast<double>(layout.names.size());
  if (data.empty()) return;
  const auto count = static_cast<float>(data.size());
  layout.row_bytes = static_cast<double>(data.back().end - data[0].begin) / count;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (holds_values(data.first(std::min<std::size_t>(data.size(), 4)), column)) continue;
    for (const SampleRow& row : data)
      layout.text_bytes[column] += static_cast<float>(row.at(column).text.size() + 1) / count;
  }
}

}  // namespace

Layout find_layout(const OpenSource& file, const CsvOptions& options) {
  Layout layout;
  layout.begin = options.skip_lines ? file.after_lines(*options.skip_lines) : file.source().begin();
  layout.end = file.source().end();

  // Excel's way to name the delimiter.
  std::optional<char> delimiter = options.delimiter;
  const std::string start = file.text(layout.begin, std::min(layout.end, layout.begin + 6));
  if (start.size() == 6 && start.starts_with("sep=") && (start[5] == '\r' || start[5] == '\n')) {
    delimiter = delimiter.value_or(start[4]);
    layout.begin += 6;
  }

  Tokenizer tokenizer;
  const Sample sample = take_sample(file, layout.begin, layout.end, delimiter, tokenizer);
  if (sample.rows.empty())
    raise<IoError>("cannot read {}: it is empty{}", file.source().name(),
                   options.skip_lines ? " after `skip_lines`" : "");
  layout.delimiter = sample.delimiter;
  SampleRows data = options.skip_lines ? sample.rows : without_title(sample);
  if (!delimiter) refuse_doubtful_title(file, sample, data);
  const SampleRow& first = data[0];
  const bool has_header = options.header ? *options.header : starts_with_header(data);
  if (has_header) data = data.subspan(1);
  if (options.unit_rows.value_or(0) > std::ssize(data))
    throw ParseError(first.begin, 0, "there are fewer rows below this than `unit_rows` says");
  data = data.subspan(options.unit_rows.value_or(0));
  const SampleRow* next = data.data();
  layout.begin = next == &first ? first.begin : next[-1].end;

  const auto has_needless_quotes = [&](const Cell& cell) {
    return cell.is_quoted && has_words(cell) && !needs_quotes(cell.text, layout.delimiter);
  };
  layout.quotes_mean_text = !data.empty() && std::ranges::any_of(data[0].cells, is_bare) &&
                            std::ranges::none_of(first.cells, has_needless_quotes);

  // A delimiter at the end of each row makes no column.
  std::size_t width = first.used;
  for (const SampleRow& row : data) width = std::max(width, std::min(row.used, first.cells.size()));
  layout.names = names_in(has_header ? &first : nullptr, layout, width);

  if (has_header && !options.unit_rows) refuse_units(data, layout);
  leave_out_footer(file, options, data, layout);
  measure(data, layout);
  return layout;
}

}  // namespace onepass::detail::inline data::csv
