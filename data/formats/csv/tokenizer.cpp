#include "data/formats/csv/tokenizer.hpp"

#include <bit>
#include <cstring>

#include "data/formats/csv/cells.hpp"
#include "data/formats/limits.hpp"
#include "runtime/device/host_memory.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::size_t block = 64;

/// Where the special characters are in a block, with one bit for each byte.
struct Marks {
  std::uint64_t quotes = 0;
  std::uint64_t delimiters = 0;
  std::uint64_t line_ends = 0;
};

/// Compilers turn this into the vector code that every processor of the family has.
struct AnyProcessor {
  static std::uint64_t find(const char* text, char wanted) {
    std::uint8_t is_equal[block];
    for (std::size_t i = 0; i < block; ++i) is_equal[i] = text[i] == wanted ? 1 : 0;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < block; i += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, is_equal + i, 8);
      bits |= (word * 0x0102'0408'1020'4080 >> 56) << i;
    }
    return bits;
  }

  /// A prefix XOR: each bit becomes the parity of itself and all lower bits.
  static std::uint64_t running_parity(std::uint64_t bits) {
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
  }
};

#if defined(__x86_64__)
#define ONEPASS_AVX2 gnu::target("avx2,bmi,bmi2,popcnt,pclmul")

struct Avx2 {
  [[ONEPASS_AVX2]] static std::uint64_t find(const char* text, char wanted) {
    const auto* halves = reinterpret_cast<const __m256i*>(text);
    const __m256i all = _mm256_set1_epi8(wanted);
    const std::uint32_t low =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), all));
    const std::uint32_t high =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), all));
    return std::uint64_t{high} << 32 | low;
  }

  [[ONEPASS_AVX2]] static std::uint64_t running_parity(std::uint64_t bits) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(static_cast<long long>(bits)),
                                                  _mm_set1_epi8(-1), 0));
  }
};
#endif

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

/// Implements `Tokenizer::split`. Works on 64 bytes at a time, and looks at single bytes only
/// around a quote in an unusual place.
struct Splitter {
  Tokenizer& out;
  char delimiter;

  [[nodiscard]] bool ends_cell(char c) const { return c == delimiter || is_line_end(c); }

  [[nodiscard, gnu::noinline]] bool is_at_cell_start(const char* quote) const {
    while (!ends_cell(quote[-1]) && is_padding(quote[-1])) --quote;
    return ends_cell(quote[-1]);
  }

  /// Whether a quote closes in the middle of a cell, on a later line than the quote before. Then a
  /// stray quote has swallowed rows, which is an error, whereas "Weird Al" Yankovic is a cell.
  [[nodiscard, gnu::noinline]] bool has_swallowed_rows(const char* after_quote) const {
    const char* const end = out.text_ + out.size_;
    const char* next = after_quote;
    while (next < end && !ends_cell(*next) && is_padding(*next)) ++next;
    if (next >= end || ends_cell(*next)) return false;
    const char* before = after_quote - 2;
    while (*before != '"' && !is_line_end(*before)) --before;
    return *before != '"';
  }

  template <class Processor>
  void run(std::size_t first, bool is_in_quotes) {
    std::uint32_t* starts = out.starts_.reserve(out.size_ / 8 + 2 * block);
    std::uint32_t* rows = out.rows_.reserve(out.size_ / 64 + 2 * block);
    starts[0] = first;
    rows[0] = 0;
    std::size_t cell_count = 0;
    std::size_t row_count = 0;
    // The state at the last byte of the previous block.
    std::uint64_t was_inside = is_in_quotes ? ~std::uint64_t{0} : 0;
    std::uint64_t was_end = 1;
    std::uint64_t was_closing = 0;
    bool is_broken = false;

    const char* const all = out.text_;
    const std::size_t size = out.size_;
    const char separator = delimiter;
    for (std::size_t at = first; at < size && !is_broken; at += block) {
      const char* text = all + at;
      Marks marks{Processor::find(text, '"'), Processor::find(text, separator),
                  Processor::find(text, '\n') | Processor::find(text, '\r')};
      std::uint64_t ends = marks.delimiters | marks.line_ends;

      std::uint64_t inside = 0;
      std::uint64_t after_closing = 0;
      for (std::uint64_t may_open = ends << 1 | was_end;;) {
        inside = Processor::running_parity(marks.quotes) ^ was_inside;
        after_closing = (marks.quotes & ~inside) << 1 | was_closing;
        const std::uint64_t odd = marks.quotes & inside & ~(may_open | after_closing);
        if (odd == 0) [[likely]]
          break;
        (is_at_cell_start(text + std::countr_zero(odd)) ? may_open : marks.quotes) ^= odd & -odd;
      }
      for (std::uint64_t odd = after_closing & ~(ends | marks.quotes); odd != 0; odd &= odd - 1) {
        if (!has_swallowed_rows(text + std::countr_zero(odd))) continue;
        ends &= (odd & -odd) - 1;
        is_broken = true;
      }
      was_inside = -(inside >> 63);
      was_end = ends >> 63;
      was_closing = (marks.quotes & ~inside) >> 63;
      ends &= ~inside;

      if (cell_count + 2 * block > out.starts_.capacity()) [[unlikely]]
        starts = out.starts_.reserve(2 * cell_count + 2 * block, cell_count + 1);
      if (row_count + block + 2 > out.rows_.capacity()) [[unlikely]]
        rows = out.rows_.reserve(2 * row_count + 2 * block, row_count + 1);

      // Writing a few entries too many is cheaper than a branch that cannot be predicted.
      std::uint64_t row_ends = ends & marks.line_ends;
      do {
        rows[row_count + 1] = cell_count + std::popcount(ends & (row_ends ^ (row_ends - 1)));
        row_count += row_ends != 0 ? 1 : 0;
        row_ends &= row_ends - 1;
      } while (row_ends != 0);
      std::uint32_t* next = starts + cell_count + 1;
      cell_count += std::popcount(ends);
      do {
        for (int i = 0; i < 12; ++i) {
          *next++ = at + 1 + std::countr_zero(ends);
          ends &= ends - 1;
          // Stops vectorisation: packing the offsets into a vector is slower than storing each.
          asm("" : "+r"(next));
        }
      } while (ends != 0);
    }
    out.cell_count_ = cell_count;
    out.row_count_ = row_count;
    out.is_broken_ = is_broken;
  }

#if defined(__x86_64__)
  [[ONEPASS_AVX2, gnu::flatten]] void run_avx2(std::size_t first, bool is_in_quotes) {
    run<Avx2>(first, is_in_quotes);
  }
#endif
};

template <class T>
[[gnu::noinline]] T* Scratch<T>::reserve(std::size_t count, std::size_t kept) {
  if (count <= capacity_) return data_;
  // The next use is likely to be about as large.
  count += count / 8 + block;
  std::shared_ptr<Memory> larger = allocate_host(count * sizeof(T));
  if (kept > 0) std::memcpy(larger->data, data_, kept * sizeof(T));
  memory_ = std::move(larger);
  capacity_ = count;
  return data_ = static_cast<T*>(memory_->data);
}

void Tokenizer::load(const OpenSource& file, std::int64_t begin, std::int64_t end, bool is_last) {
  begin_ = begin;
  end_ = end;
  size_ = end - begin;
  text_ = memory_.reserve(size_ + 3 * block) + block;
  file.read(begin, end, text_);
  // Sentinels: a scan backwards stops at a line end, and a scan past the end finds no delimiter.
  text_[-1] = text_[-2] = '\n';
  if (is_last) text_[size_++] = '\n';
  std::memset(text_ + size_, 0xFF, block);
}

void Tokenizer::split(char delimiter, std::size_t first, bool is_in_quotes) {
  Splitter splitter{*this, delimiter};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("pclmul"))
    return splitter.run_avx2(first, is_in_quotes);
#endif
  splitter.run<AnyProcessor>(first, is_in_quotes);
}

bool Tokenizer::is_blank(std::size_t row) const {
  for (CellNumber number = first_cell(row); number < first_cell(row + 1); ++number) {
    if (!trimmed(cell(number)).empty()) return false;
  }
  return true;
}

ParseError Tokenizer::open_quote() const {
  return {offset_of_cell(cell_count_), cell_count_ - first_cell(row_count_),
          "the quote that opens this cell is not closed at the end of a cell; close it, and write "
          "a quote within it as \"\""};
}

OverLimit Tokenizer::endless_row() const {
  return {offset_of_cell(cell_count_), cell_count_ - first_cell(row_count_),
          fmt::format("this row is over the limit of {} MiB; is a quote left open?",
                      max_csv_row_bytes >> 20)};
}

}  // namespace onepass::detail::inline data::csv
