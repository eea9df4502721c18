#include "data/formats/csv/chunk.hpp"

#include <utility>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/encoding.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data::csv {
namespace {

/// Whether a blank row is a line of the file, and not the gap within CRLF or after the last line.
bool is_line(const Context& context, const Tokenizer& tokenizer, std::size_t row,
             std::int64_t end) {
  const std::int64_t offset = tokenizer.offset_of_row(row);
  if (offset == end) return false;
  const char* const start = tokenizer.cell(tokenizer.first_cell(row)).data();
  if (*start != '\n' || offset == 0) return true;
  return (row > 0 ? start[-1] : context.file.text(offset - 1, offset)[0]) != '\r';
}

}  // namespace

void* Arena::allocate_bytes(std::size_t bytes) {
  constexpr std::size_t block = 256 << 10;
  bytes = round_up(bytes, alignof(std::max_align_t));
  if (bytes > left_) {
    // The first block is small, so that a small file needs little memory.
    const std::size_t size = std::max(bytes, blocks_.empty() ? block / 16 : block);
    void* fresh = blocks_.emplace_back(allocate_host(size))->data;
    if (size - bytes < left_) return fresh;
    free_ = static_cast<char*>(fresh);
    left_ = size;
  }
  left_ -= bytes;
  return std::exchange(free_, free_ + bytes);
}

void Chunk::load(const Context& context, std::int64_t begin, std::int64_t end) {
  const std::size_t width = context.layout.names.size();
  const char delimiter = context.layout.delimiter;
  tokenizer_.load(context.file, begin, end, true);
  tokenizer_.split(delimiter);
  const bool keeps_blanks = context.options.keep_blank_rows;
  has_short_rows_ = context.options.pad_short_rows || keeps_blanks;
  widths_.clear();
  rows_.resize(tokenizer_.rows());
  std::size_t count = 0;
  for (std::size_t row = 0; row < tokenizer_.rows(); ++row) {
    const Tokenizer::CellNumber first = tokenizer_.first_cell(row);
    const std::string_view cell = tokenizer_.cell(first);
    if ((cell.empty() && tokenizer_.width(row) == 1) ||
        ((cell.empty() || is_padding(cell[0])) && tokenizer_.is_blank(row))) {
      if (!keeps_blanks || !is_line(context, tokenizer_, row, end)) continue;
    } else if (tokenizer_.width(row) != width) {
      check_width(context, row);
    }
    if (has_short_rows_) widths_.push_back(tokenizer_.width(row));
    rows_[count++] = first;
  }
  rows_.resize(count);
  if (tokenizer_.is_broken() || tokenizer_.offset_of_row(tokenizer_.rows()) < end)
    throw tokenizer_.open_quote();
}

void Chunk::check_width(const Context& context, std::size_t row) const {
  const std::size_t width = context.layout.names.size();
  const std::size_t found = tokenizer_.width(row);
  if (found < width && !context.options.pad_short_rows)
    throw ParseError(
        tokenizer_.offset_of_row(row), found,
        fmt::format("this row ends after {} of {} cells; if the file is whole, CsvOptions "
                    "has {{.pad_short_rows = true}}, and `footer_lines` for notes below "
                    "the table",
                    found, width));
  for (std::size_t column = width; column < found; ++column) {
    const std::size_t number = tokenizer_.first_cell(row) + column;
    if (Cell(tokenizer_.cell(number)).text.empty()) continue;
    throw ParseError(
        tokenizer_.offset_of_cell(number), column,
        fmt::format("this row has {} cells, but the table has {}; put a cell with {:?} "
                    "in it in quotes, or give `delimiter` or `skip_lines` in CsvOptions",
                    found, width, context.layout.delimiter));
  }
}

void Chunk::refuse(std::size_t row, std::size_t column, const std::string& why) const {
  const bool is_absent = has_short_rows_ && column >= widths_[row];
  const std::int64_t offset = tokenizer_.offset_of_cell(rows_[row] + (is_absent ? 0 : column));
  const std::string_view cell = this->column(column)[row];
  if (const std::size_t valid = utf8_length(cell); valid < cell.size())
    throw ParseError(offset + static_cast<std::int64_t>(valid), column, not_utf8(Cell(cell).text));
  throw ParseError(offset, column, why);
}

}  // namespace onepass::detail::inline data::csv
