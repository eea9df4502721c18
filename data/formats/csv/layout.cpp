#include "data/formats/csv/layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/footer.hpp"
#include "data/formats/csv/header.hpp"
#include "data/formats/csv/title.hpp"

namespace onepass::detail::inline data::csv {
namespace {

bool starts_with_header(SampleRows rows) {
  const FirstRow verdict = judge_first_row(rows);
  if (verdict != FirstRow::doubtful) return verdict != FirstRow::data;
  throw ParseError(rows[0].begin, 0,
                   "this row may have names or data; say which in CsvOptions: {.header = true} or "
                   "{.header = false}");
}

/// Programs that quote all cells leave NULL bare, but NaN is a number.
bool spares_quotes(const SampleRow& row) {
  return std::ranges::any_of(row.cells, [](const Cell& cell) {
    return !cell.is_quoted && (!is_missing(cell.text) || is_value(cell.text));
  });
}

std::vector<std::string> names_in(const SampleRow* header, const Layout& layout, std::size_t width,
                                  const CsvOptions& options) {
  std::vector<std::string> names(width);
  // Some programs quote every name, a missing one too.
  const bool quotes_are_meant =
      layout.quotes_mean_text || (header != nullptr && header->has_bare_cell());
  std::set<std::string> given;
  std::string buffer;
  for (std::size_t column = 0; column < width; ++column) {
    Cell cell = header != nullptr ? header->at(column) : Cell("");
    // As NumPy writes a header.
    if (column == 0 && !cell.is_quoted && cell.text.starts_with("# ") && width > 1 &&
        !cell.text.starts_with("# of "))
      cell.text.remove_prefix(2);
    names[column] = cell.as_text(buffer, options.drop_apostrophes);
    if (!is_utf8(names[column])) throw ParseError(header->begin, column, not_utf8(names[column]));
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

void refuse_units(SampleRows data, const Layout& layout, const CsvOptions& options) {
  if (data.size() < 3 || std::ranges::any_of(data[0].cells, is_value, &Cell::text)) return;
  for (std::size_t column = 0; column < data[0].used; ++column) {
    // A dash is what a number without a unit gets.
    const Cell& cell = data[0].cells[column];
    if (!(has_words(cell) || cell.text == "-") || !holds_values(data.subspan(1), column)) continue;
    if (layout.quotes_mean_text && data[1].at(column).is_quoted) continue;
    const auto is_told_text = [&](const CsvType& given) {
      return given.kind == ColumnKind::text && given.column == layout.names[column];
    };
    if (std::ranges::any_of(options.types, is_told_text)) continue;
    throw ParseError(
        data[0].begin, column,
        fmt::format("\"{}\" stands above values, like a unit or a name; in CsvOptions, "
                    "leave its row out with {{.unit_rows = 1}}, keep it with "
                    "{{.unit_rows = 0}}, or make it the header with `skip_lines`",
                    shown(cell.text)));
  }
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

Layout find_layout(const OpenSource& file, const CsvOptions& options, bool finds_end) {
  Layout layout;
  layout.begin = options.skip_lines ? file.after_lines(*options.skip_lines) : file.source().begin();

  // Excel's way to name the delimiter.
  std::optional<char> delimiter = options.delimiter;
  const std::string start = file.text(layout.begin, file.clamped(layout.begin + 6));
  if (start.size() == 6 && start.starts_with("sep=") && (start[5] == '\r' || start[5] == '\n')) {
    delimiter = delimiter.value_or(start[4]);
    layout.begin += 6;
  }

  Tokenizer tokenizer;
  const Sample sample = take_sample(file, layout.begin, delimiter, tokenizer);
  if (sample.rows.empty())
    raise<IoError>("cannot read {}: it is empty{}", file.source().name(),
                   options.skip_lines ? " after `skip_lines`" : "");
  layout.delimiter = sample.delimiter;
  SampleRows data = options.skip_lines ? sample.rows
                                       : without_title(file, sample, delimiter.has_value(),
                                                       options.keep_blank_rows);
  const SampleRow& first = data[0];
  const bool has_header = options.header ? *options.header : starts_with_header(data);
  layout.top = first.begin;
  layout.has_header = has_header;
  for (const Cell& cell : first.cells) (layout.top_cells += cell.text) += '\n';
  if (has_header) data = data.subspan(1);
  if (options.unit_rows.value_or(0) > std::ssize(data))
    throw ParseError(first.begin, 0, "there are fewer rows below this than `unit_rows` says");
  data = data.subspan(options.unit_rows.value_or(0));
  const SampleRow* next = data.data();
  layout.begin = next == &first ? first.begin : next[-1].end;

  const auto has_needless_quotes = [&](const Cell& cell) {
    return cell.is_quoted && has_words(cell) && !needs_quotes(cell.text, layout.delimiter);
  };
  layout.quotes_mean_text =
      (sample.width == 1 ? has_header : std::ranges::any_of(data, spares_quotes)) &&
      std::ranges::none_of(first.cells, has_needless_quotes);

  // A delimiter at the end of each row makes no column.
  std::size_t width = first.used;
  for (const SampleRow& row : data) width = std::max(width, std::min(row.used, first.cells.size()));
  layout.names = names_in(has_header ? &first : nullptr, layout, width, options);

  if (has_header && !options.unit_rows) refuse_units(data, layout, options);
  if (finds_end) {
    layout.end = file.clamped(INT64_MAX);
    leave_out_footer(file, options, data, layout);
  }
  measure(data, layout);
  return layout;
}

}  // namespace onepass::detail::inline data::csv
