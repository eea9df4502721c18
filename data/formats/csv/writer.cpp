#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/clock_format.hpp"
#include "data/formats/csv/csv.hpp"
#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/output_file.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data {
namespace csv {
namespace {

/// The marks that a text needs in order to be read back unchanged.
struct Escaping {
  bool quotes = false;
  bool apostrophe = false;
};

void append_text(std::string& out, std::string_view text, Escaping escaping) {
  if (escaping.quotes) out += '"';
  if (escaping.apostrophe) out += '\'';
  for (std::size_t quote = 0;
       escaping.quotes && (quote = text.find('"')) != std::string_view::npos;) {
    (out += text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  if (escaping.quotes) out += '"';
}

/// Without a byte-order mark, these bytes near the start would be refused as UTF-16 or ISO-2022.
bool looks_encoded(std::span<const std::string> texts) {
  return std::ranges::any_of(texts, [](const std::string& text) {
    return text.find('\0') != std::string::npos || text.find(iso_2022_shift) != std::string::npos;
  });
}

class CsvWriter final : public TableWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const CsvWriteOptions& options, bool is_whole)
      : name_(path.string()), options_(options), is_whole_(is_whole), file_(path) {}

  void append(const HostColumns& rows) override {
    const StrictFloats strict;
    const Timed timed(Activity::writing, "write CSV");
    if (names_.empty()) start(rows);
    if (rows.rows == 0) return;
    if (!has_rows_) write_header(&rows);

    const auto width = std::ssize(rows.columns);
    const int threads = threads_for(100.0 * static_cast<double>(rows.rows * width));
    Clocks clocks;
    for (std::int64_t i = 0; i < width; ++i) {
      prepare(rows.columns[i], rows.rows, columns_[i]);
      clocks.push_back(columns_[i].clock);
    }
    if (clocks_.empty() || clocks_.rbegin()->second != clocks) clocks_[size_] = std::move(clocks);

    // Each iteration formats a batch of a few blocks for every thread, while task 0 writes the
    // previous batch.
    const std::int64_t block_rows = std::max<std::int64_t>(1, 8192 / width);
    const std::int64_t batch_blocks = 4 * std::int64_t{threads};
    std::vector<std::string> blocks(batch_blocks);
    std::vector<std::string> ready(batch_blocks);
    const auto write_ready = [&] {
      for (const std::string& block : ready) write(block);
    };
    for (std::int64_t first = 0; first < rows.rows; first += batch_blocks * block_rows) {
      parallel_for(batch_blocks + 1, threads, [&](std::int64_t task, std::int64_t end, int) {
        for (; task < end; ++task) {
          if (task == 0) {
            write_ready();
            continue;
          }
          const std::int64_t begin = first + (task - 1) * block_rows;
          // The string moves to the stack, so that threads do not share a cache line of sizes.
          std::string block = std::move(blocks[task - 1]);
          format(rows, begin, std::min(rows.rows, begin + block_rows), block);
          blocks[task - 1] = std::move(block);
        }
      });
      ready.swap(blocks);
    }
    write_ready();
  }

  void commit() override {
    if (!has_rows_) write_header(nullptr);
    if (clocks_.size() > 1) return commit_with_finest_clocks();
    file_.commit();
  }

 private:
  /// The length of each column's clock.
  using Clocks = std::vector<std::size_t>;

  struct ColumnStyle {
    std::shared_ptr<const Dictionary> texts;
    std::vector<Escaping> escaping;
    std::size_t clock = 0;
  };

  void write(std::string_view bytes) {
    file_.write(bytes);
    size_ += std::ssize(bytes);
  }

  /// Copies the file, and lengthens the times that were written before a finer one came.
  void commit_with_finest_clocks() {
    OutputFile copy(name_);
    const Clocks& finest = clocks_.rbegin()->second;
    const Clocks* clocks = &finest;
    auto next = clocks_.begin();
    std::string out;
    std::size_t column = 0;
    bool is_in_quotes = false;
    std::int64_t offset = 0;
    char before = 0;
    file_.read_back([&](std::string_view piece) {
      for (const char c : piece) {
        if (next != clocks_.end() && next->first == offset) clocks = &next++->second;
        is_in_quotes = is_in_quotes != (c == '"');
        if (!is_in_quotes && (c == options_.delimiter || c == '\n')) {
          const std::size_t length = (*clocks)[column];
          if (is_digit(before)) out += zero_clock.substr(length, finest[column] - length);
          column = c == '\n' ? 0 : column + 1;
        }
        out += c;
        before = c;
        ++offset;
      }
      copy.write(out);
      out.clear();
    });
    if (offset != size_) raise<IoError>("cannot write {}: its rows cannot be read back", name_);
    copy.commit();
  }

  void start(const HostColumns& rows) {
    if (rows.columns.empty()) raise<ValueError>("cannot write {}: the table has no columns", name_);
    for (const HostColumn& column : rows.columns) {
      if (kind_of(column.type.type) == Kind::complex)
        raise<TypeError>(
            "cannot write {}: CSV has no complex numbers; make columns of real and "
            "imag of \"{}\"",
            name_, column.name);
    }
    for (const HostColumn& column : rows.columns) names_.push_back(column.name);
    columns_.resize(names_.size());
  }

  void write_header(const HostColumns* rows) {
    has_rows_ = true;
    const bool needs_mark =
        looks_encoded(names_) ||
        (rows != nullptr && std::ranges::any_of(rows->columns, [](const HostColumn& column) {
           return column.texts != nullptr && looks_encoded(*column.texts);
         }));
    std::string line(options_.byte_order_mark || needs_mark ? utf8_mark : "");
    if (options_.header) {
      for (const std::string& name : names_) {
        append_text(line, name, is_total(name) ? Escaping{} : escaping_for(name, name));
        line += options_.delimiter;
      }
      line.back() = '\n';
    }
    write(line);
  }

  [[nodiscard]] Escaping escaping_for(std::string_view text, std::string_view column) const {
    if (!is_utf8(text))
      raise<ValueError>(
          "cannot write {}: column {:?} has the text {:?}, which is not UTF-8; "
          "convert it first",
          name_, column, text.substr(0, 60));
    // Other programs understand quotes but not the apostrophe, so it is only for formulas, and for
    // a date whose own apostrophe the reader would drop.
    const bool is_run = is_formula(text);
    const bool quotes = text.empty() || needs_quotes(text, options_.delimiter) ||
                        (!is_run && looks_like_value(text));
    return {quotes, is_run || is_escaped(text)};
  }

  void prepare(const HostColumn& column, std::int64_t rows, ColumnStyle& style) const {
    if (is_temporal(column.type.kind)) {
      const std::span values(static_cast<const std::int64_t*>(column.memory->data), rows);
      // A stream cannot be mended if later rows need a finer clock.
      const bool is_blind = !is_whole_ && file_.is_stream();
      style.clock = std::max(style.clock,
                             is_blind ? zero_clock.size() : clock_length(column.type.kind, values));
    }
    if (column.texts == nullptr || column.texts == style.texts) return;
    style.texts = column.texts;
    style.escaping.resize(column.texts->size());
    parallel_for(std::ssize(style.escaping),
                 threads_for(500.0 * static_cast<double>(style.escaping.size())),
                 [&](std::int64_t code, std::int64_t end, int) {
                   for (; code < end; ++code)
                     style.escaping[code] = escaping_for((*column.texts)[code], column.name);
                 });
  }

  void append_real(std::string& out, double value) const {
    if (!std::isfinite(value)) {
      out += std::isnan(value) ? "" : value > 0 ? "inf" : "-inf";
      return;
    }
    char buffer[32];
    const double size = std::abs(value);
    const bool is_moderate = size == 0 || (size >= 1e-4 && size < 1e15);
    const auto style = is_moderate ? std::chars_format::fixed : std::chars_format::scientific;
    const std::string_view text(buffer, std::to_chars(buffer, std::end(buffer), value, style).ptr);
    const std::size_t point = text.find('.');
    if (point != std::string_view::npos) buffer[point] = options_.decimal;
    out += text;
    if (!is_moderate) return;
    if (point == std::string_view::npos) {
      (out += options_.decimal) += '0';
    } else if (options_.delimiter != ',' && text.size() - point == 4 && size >= 1 && size < 1000) {
      // 1.125 could be taken for 1125.
      out += '0';
    }
  }

  void append_cell(std::string& out, const HostColumn& column, const ColumnStyle& style,
                   std::int64_t row) const {
    const void* data = column.memory->data;
    if (column.type.kind == ColumnKind::text) {
      const std::int32_t code = static_cast<const std::int32_t*>(data)[row];
      return append_text(out, (*column.texts)[code], style.escaping[code]);
    }
    if (is_temporal(column.type.kind)) {
      const std::int64_t value = static_cast<const std::int64_t*>(data)[row];
      return append_temporal(out, column.type.kind, value, style.clock);
    }
    visit_real(column.type.type, [&]<class T>(T) {
      const T value = static_cast<const T*>(data)[row];
      if constexpr (std::is_same_v<T, bool>) {
        out += value ? "true" : "false";
      } else if constexpr (Floating<T>) {
        if (column.number_tag != Tag::condition || std::isnan(value))
          return append_real(out, value);
        out += value != 0 ? "true" : "false";
      } else if (column.number_tag != Tag::integer || std::cmp_not_equal(value, missing_time)) {
        char buffer[24];
        out.append(buffer, std::to_chars(buffer, std::end(buffer), value).ptr - buffer);
      }
    });
  }

  void format(const HostColumns& rows, std::int64_t begin, std::int64_t end,
              std::string& out) const {
    out.clear();
    for (std::int64_t row = begin; row < end; ++row) {
      const std::size_t start = out.size();
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        append_cell(out, rows.columns[i], columns_[i], row);
        out += options_.delimiter;
      }
      out.back() = '\n';
      // Readers leave out a row that is all blank.
      if (out.size() - start == columns_.size()) out.insert(start, "\"\"");
    }
  }

  std::string name_;
  CsvWriteOptions options_;
  bool is_whole_;
  OutputFile file_;
  std::int64_t size_ = 0;
  /// The clocks that hold from each offset of the text on.
  std::map<std::int64_t, Clocks> clocks_;
  std::vector<std::string> names_;
  std::vector<ColumnStyle> columns_;
  bool has_rows_ = false;
};

}  // namespace
}  // namespace csv

std::unique_ptr<TableWriter> csv_writer(const std::filesystem::path& path,
                                        const CsvWriteOptions& options, bool is_whole) {
  if (options.decimal != '.' && options.decimal != ',')
    raise<ValueError>("CsvWriteOptions: the decimal mark is '.' or ',', not {:?}", options.decimal);
  if (csv::usual_delimiters.find(options.delimiter) == std::string_view::npos)
    raise<ValueError>(
        "CsvWriteOptions: the delimiter {:?} is not one that readers look for; use "
        "',', ';', '|' or '\\t'",
        options.delimiter);
  if (options.delimiter == options.decimal)
    raise<ValueError>("CsvWriteOptions: a decimal comma needs another delimiter, such as ';'");
  return std::make_unique<csv::CsvWriter>(path, options, is_whole);
}

}  // namespace onepass::detail::inline data
