#include "data/formats/csv/footer.hpp"

#include <algorithm>
#include <utility>

#include "data/formats/limits.hpp"

namespace onepass::detail::inline data::csv {
namespace {

struct Line {
  std::int64_t begin;
  std::string text;
};

/// The last line that is not blank, or else an empty line. A line over the size limit is left for
/// the reader to refuse.
Line last_line(const OpenSource& file, const Layout& layout) {
  const std::string blank{' ', '\t', '\0', '\r', '\n', '\x1A', layout.delimiter};
  for (std::int64_t bytes = 1 << 10; bytes <= max_csv_row_bytes; bytes *= 4) {
    const std::int64_t begin = std::max(layout.begin, layout.end - bytes);
    std::string tail = file.text(begin, layout.end);
    tail.resize(tail.find_last_not_of(blank) + 1);
    const std::size_t first = tail.find_last_of("\r\n") + 1;
    if (first > 0 || begin == layout.begin)
      return {begin + static_cast<std::int64_t>(first), tail.substr(first)};
  }
  return {layout.end, ""};
}

bool is_row_of_totals(std::string_view line, const Layout& layout, SampleRows data) {
  std::vector<Cell> cells;
  std::size_t label_column = 0;
  for (std::size_t at = 0, column = 0; at <= line.size(); ++column) {
    const std::size_t quoted = line.substr(at).starts_with('"') ? line.find('"', at + 1) : at;
    const std::size_t end = std::min(line.size(), line.find(layout.delimiter, quoted));
    if (const Cell cell(line.substr(at, end - at)); !cell.text.empty()) {
      if (cells.empty()) label_column = column;
      cells.push_back(cell);
    }
    at = end + 1;
  }
  if (cells.size() < 2 || !is_total(cells[0].text)) return false;
  if (cells[0].is_quoted && layout.quotes_mean_text) return false;
  const auto is_label = [&](const SampleRow& row) { return is_total(row.at(label_column).text); };
  return std::none_of(cells.begin() + 1, cells.end(), has_words) && data.size() > 1 &&
         std::ranges::none_of(data.first(data.size() - 1), is_label);
}

}  // namespace

void leave_out_footer(const OpenSource& file, const CsvOptions& options, SampleRows data,
                      Layout& layout) {
  // The end of a file, as DOS marked it.
  if (layout.begin < layout.end && file.text(layout.end - 1, layout.end) == "\x1A") --layout.end;
  for (std::int64_t i = 0; i < options.footer_lines.value_or(0) && layout.begin < layout.end; ++i) {
    const std::int64_t begin = last_line(file, layout).begin;
    if (std::exchange(layout.end, begin) == begin) break;
  }
  if (options.footer_lines) return;
  const Line last = last_line(file, layout);
  if (last.text == "```") layout.end = last.begin;
  if (is_row_of_totals(last.text, layout, data))
    throw ParseError(last.begin, 0,
                     "this looks like a row of totals; in CsvOptions, leave it out with "
                     "{.footer_lines = 1}, or keep it with {.footer_lines = 0}");
}

}  // namespace onepass::detail::inline data::csv
