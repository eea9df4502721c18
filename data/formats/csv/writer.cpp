#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/csv.hpp"
#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/times.hpp"
#include "data/table/time_text.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/new_file.hpp"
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

/// Without a byte-order mark, a file with many zero bytes would be taken for UTF-16.
bool has_zero_byte(std::span<const std::string> texts) {
  return std::ranges::any_of(
      texts, [](const std::string& text) { return text.find('\0') != std::string::npos; });
}

class CsvWriter final : public TableWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const CsvWriteOptions& options)
      : name_(path.string()), options_(options), file_(path) {}

  void append(const HostColumns& rows) override {
    const StrictFloats strict;
    const Timed timed(Activity::writing, "write CSV");
    if (names_.empty()) start(rows);
    if (rows.rows == 0) return;
    if (!has_rows_) write_header(&rows);

    const auto width = std::ssize(rows.columns);
    const int threads = threads_for(100.0 * static_cast<double>(rows.rows * width));
    for (std::int64_t i = 0; i < width; ++i) prepare(rows.columns[i], rows.rows, columns_[i]);

    // Each iteration formats a batch of a few blocks for every thread, while task 0 writes the
    // previous batch.
    const std::int64_t block_rows = std::max<std::int64_t>(1, 8192 / width);
    const std::int64_t batch_blocks = 4 * std::int64_t{threads};
    std::vector<std::string> blocks(batch_blocks);
    std::vector<std::string> ready(batch_blocks);
    const auto write_ready = [&] {
      for (const std::string& block : ready) file_.write(block);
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
    file_.commit();
  }

 private:
  struct ColumnStyle {
    std::shared_ptr<const Dictionary> texts;
    std::vector<Escaping> escaping;
    bool shows_midnight = false;
  };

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

  /// The header waits for the first row, from which the reader decides what quotes mean.
  void write_header(const HostColumns* rows) {
    has_rows_ = true;
    quotes_mean_text_ = true;
    const auto is_bare = [&](const HostColumn& column) {
      if (column.type.kind != ColumnKind::text) return true;
      const std::int32_t code = *static_cast<const std::int32_t*>(column.memory->data);
      return !escaping_for((*column.texts)[code], column.name).quotes;
    };
    quotes_mean_text_ = rows != nullptr && std::ranges::any_of(rows->columns, is_bare);

    const bool needs_mark =
        has_zero_byte(names_) ||
        (rows != nullptr && std::ranges::any_of(rows->columns, [](const HostColumn& column) {
           return column.texts != nullptr && has_zero_byte(*column.texts);
         }));
    std::string line(options_.byte_order_mark || needs_mark ? utf8_mark : "");
    if (options_.header) {
      for (const std::string& name : names_) {
        append_text(line, name, is_total(name) ? Escaping{} : escaping_for(name, name));
        line += options_.delimiter;
      }
      line.back() = '\n';
    }
    file_.write(line);
  }

  [[nodiscard]] Escaping escaping_for(std::string_view text, std::string_view column) const {
    if (!is_utf8(text))
      raise<ValueError>(
          "cannot write {}: column {:?} has the text {:?}, which is not UTF-8; "
          "convert it first",
          name_, column, text.substr(0, 60));
    const bool quotes = text.empty() || needs_quotes(text, options_.delimiter);
    if (!takes_apostrophe(text)) return {quotes, false};
    // Other programs understand quotes but not the apostrophe, so quotes are used where they
    // suffice.
    const bool are_enough = quotes_mean_text_ && !quotes && !text.starts_with('\'') &&
                            !is_formula(text) && !parse_time(text).is_time();
    return {quotes || are_enough, !are_enough};
  }

  void prepare(const HostColumn& column, std::int64_t rows, ColumnStyle& style) const {
    if (column.type.kind == ColumnKind::time && !style.shows_midnight) {
      const std::span times(static_cast<const std::int64_t*>(column.memory->data), rows);
      style.shows_midnight = std::ranges::any_of(times, [](std::int64_t time) {
        return time != missing_time && time % 86'400'000'000'000 != 0;
      });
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
      out += std::isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf";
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
    if (column.type.kind == ColumnKind::time) {
      const std::int64_t time = static_cast<const std::int64_t*>(data)[row];
      out += time == missing_time ? "NaT" : time_text(time, style.shows_midnight);
      return;
    }
    visit_real(column.type.type, [&]<class T>(T) {
      const T value = static_cast<const T*>(data)[row];
      if constexpr (std::is_same_v<T, bool>) {
        out += value ? "true" : "false";
      } else if constexpr (std::is_floating_point_v<T>) {
        append_real(out, value);
      } else {
        char buffer[24];
        out.append(buffer, std::to_chars(buffer, std::end(buffer), value).ptr - buffer);
      }
    });
  }

  void format(const HostColumns& rows, std::int64_t begin, std::int64_t end,
              std::string& out) const {
    out.clear();
    for (std::int64_t row = begin; row < end; ++row) {
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        append_cell(out, rows.columns[i], columns_[i], row);
        out += options_.delimiter;
      }
      out.back() = '\n';
    }
  }

  std::string name_;
  CsvWriteOptions options_;
  NewFile file_;
  std::vector<std::string> names_;
  std::vector<ColumnStyle> columns_;
  bool has_rows_ = false;
  bool quotes_mean_text_ = false;
};

}  // namespace
}  // namespace csv

std::unique_ptr<TableWriter> csv_writer(const std::filesystem::path& path,
                                        const CsvWriteOptions& options) {
  if (options.decimal != '.' && options.decimal != ',')
    raise<ValueError>("CsvWriteOptions: the decimal mark is '.' or ',', not {:?}", options.decimal);
  if (csv::usual_delimiters.find(options.delimiter) == std::string_view::npos)
    raise<ValueError>(
        "CsvWriteOptions: the delimiter {:?} is not one that readers look for; use "
        "',', ';', '|' or '\\t'",
        options.delimiter);
  if (options.delimiter == options.decimal)
    raise<ValueError>("CsvWriteOptions: a decimal comma needs another delimiter, such as ';'");
  return std::make_unique<csv::CsvWriter>(path, options);
}

}  // namespace onepass::detail::inline data
