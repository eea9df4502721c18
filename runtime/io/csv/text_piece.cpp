#include "runtime/io/csv/text_piece.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/cpu/threads.hpp"
#include "runtime/io/csv/cells.hpp"
#include "runtime/io/csv/encoding.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onepass::detail::csv {
namespace {

std::uint32_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

DistinctText kept(std::string_view text, std::uint32_t hash, Arena& arena) {
  char* copy = arena.take<char>(text.size()).data();
  std::ranges::copy(text, copy);
  return {copy, static_cast<std::uint32_t>(text.size()), hash};
}

/// For a cell that is not UTF-8.
std::string decoded(const Context& context, const Chunk& chunk, std::size_t row, std::size_t column,
                    std::string_view bytes) {
  std::string text;
  if (!context.file.source().may_be_western() ||
      Decoder(western_encoding).decode(bytes, text) < bytes.size())
    chunk.refuse(row, column,
                 "this is not UTF-8 like the text above it; mend it, or give the right `encoding` "
                 "in CsvOptions");
  return text;
}

/// Sets `first[i]` to the least index with the text of `all[i]`, for the hashes of one share.
void find_first(std::span<const DistinctText> all, std::uint32_t share, std::uint32_t shares,
                std::uint32_t* first) {
  Arena arena;
  // Gathered without a branch, which would go wrong half the time.
  const auto is_own = [&](const DistinctText& text) {
    return std::uint64_t{text.hash} * shares >> 32 == share;
  };
  const std::size_t count = std::ranges::count_if(all, is_own);
  constexpr std::size_t ahead = 16;
  const std::span own = arena.take<std::uint32_t>(count + ahead + 1);
  std::ranges::fill(own.last(ahead + 1), 0);
  for (std::uint32_t i = 0, next = 0; i < all.size(); ++i) {
    own[next] = i;
    next += is_own(all[i]) ? 1 : 0;
  }

  struct Slot {
    std::uint32_t hash;
    /// From 1.
    std::uint32_t index;
  };
  const std::span slots = arena.take<Slot>(std::bit_ceil(2 * count + 1));
  std::ranges::fill(slots, Slot{});
  const std::size_t mask = slots.size() - 1;
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(&slots[all[own[i + ahead]].hash & mask]);
    const DistinctText& text = all[own[i]];
    std::size_t at = text.hash & mask;
    while (slots[at].index != 0 &&
           (slots[at].hash != text.hash || all[slots[at].index - 1].text() != text.text()))
      at = (at + 1) & mask;
    if (slots[at].index == 0) slots[at] = {text.hash, own[i] + 1};
    first[own[i]] = slots[at].index - 1;
  }
}

}  // namespace

TextPiece TextReader::read(const Context& context, const Chunk& chunk, std::size_t column,
                           Arena& arena) {
  const std::span codes = arena.take<std::uint32_t>(chunk.rows());
  slots_.assign(std::bit_ceil(4 * chunk.rows() + 1), 0);
  const std::size_t mask = slots_.size() - 1;
  texts_.clear();
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const std::string_view text = Cell(chunk.cell(row, column)).as_text(room_);
    const std::uint32_t hash = hash_of(text);
    std::size_t at = hash & mask;
    for (; slots_[at] != 0; at = (at + 1) & mask) {
      const DistinctText& known = texts_[slots_[at] - 1];
      if (known.hash == hash && known.text() == text) break;
    }
    if (slots_[at] != 0) {
      codes[row] = slots_[at] - 1;
      continue;
    }
    codes[row] = texts_.size();
    if (utf8_length(text) == text.size()) {
      texts_.push_back(kept(text, hash, arena));
      slots_[at] = texts_.size();
    } else {
      const std::string converted = decoded(context, chunk, row, column, text);
      texts_.push_back(kept(converted, hash_of(converted), arena));
    }
  }
  const std::span texts = arena.take<DistinctText>(texts_.size());
  std::ranges::copy(texts_, texts.begin());
  return {codes, texts};
}

std::shared_ptr<const Dictionary> join_texts(std::span<const TextPiece> pieces, std::int32_t* codes,
                                             int threads) {
  std::vector<std::size_t> first_text{0};
  std::vector<std::size_t> first_row{0};
  for (const TextPiece& piece : pieces) {
    first_text.push_back(first_text.back() + piece.texts.size());
    first_row.push_back(first_row.back() + piece.codes.size());
  }
  const std::size_t count = first_text.back();
  if (count > INT32_MAX)
    raise<LimitError>("a column has too many distinct texts for one table; use scan_csv");
  const auto in_parallel = [&](std::size_t tasks, const std::function<void(std::size_t)>& task) {
    parallel_for(static_cast<std::int64_t>(tasks), threads,
                 [&](std::int64_t begin, std::int64_t end, int) {
                   while (begin < end) task(begin++);
                 });
  };

  Arena arena;
  const std::span all = arena.take<DistinctText>(count);
  const std::span code_of = arena.take<std::uint32_t>(count);
  in_parallel(pieces.size(), [&](std::size_t i) {
    std::ranges::copy(pieces[i].texts, all.data() + first_text[i]);
  });
  const std::uint32_t shares = count < 10'000 ? 1 : std::min(threads, 8);
  in_parallel(shares, [&](std::size_t share) { find_first(all, share, shares, code_of.data()); });

  const std::span origin = arena.take<std::uint32_t>(count);
  std::uint32_t distinct = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t first = std::exchange(code_of[i], distinct);
    code_of[i] = code_of[first];
    origin[distinct] = i;
    distinct += first == i ? 1 : 0;
  }

  auto dictionary = std::make_shared<Dictionary>(distinct);
  parallel_for(distinct, distinct < 10'000 ? 1 : threads,
               [&](std::int64_t begin, std::int64_t end, int) {
                 for (; begin < end; ++begin)
                   (*dictionary)[begin] = std::string(all[origin[begin]].text());
               });
  in_parallel(pieces.size(), [&](std::size_t i) {
    const std::uint32_t* own = code_of.data() + first_text[i];
    std::ranges::transform(pieces[i].codes, codes + first_row[i], [&](std::uint32_t code) {
      return static_cast<std::int32_t>(own[code]);
    });
  });
  return dictionary;
}

}  // namespace onepass::detail::csv
