#include "data/formats/csv/text_piece.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/encoding.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::csv {
namespace {

/// A short text is copied with this many bytes, since a copy of fixed size is quicker.
constexpr std::size_t usual_size = 48;

/// Copies the texts from the chunk into the arena, and points `texts` at the copies. Gives all the
/// copies as one text, with a line end after each.
std::string_view keep(std::span<HashedText> texts, Arena& arena) {
  std::size_t bytes = 0;
  for (const HashedText& text : texts) bytes += text.size + 1;
  char* next = arena.allocate<char>(bytes + usual_size).data();
  for (HashedText& text : texts) {
    if (text.size <= usual_size) {
      std::memcpy(next, text.data, usual_size);
    } else {
      std::memcpy(next, text.data, text.size);
    }
    text.data = next;
    next += text.size;
    *next++ = '\n';
  }
  return {next - bytes, bytes};
}

std::string_view copy_of(std::string_view text, Arena& arena) {
  char* copy = arena.allocate<char>(text.size() + usual_size).data();
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

/// Converts a cell that is not UTF-8 from Windows-1252, or throws if the file cannot be that.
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

/// Sets `first[i]` to the least index in `all` that has the text of `all[i]`.
void find_first(std::span<const HashedText> all, std::uint32_t* first, int threads) {
  // A counting sort by hash divides the texts into shards, each with a table that fits the cache.
  constexpr std::size_t texts_per_shard = 8192;
  const std::size_t shards = all.size() / texts_per_shard + 1;
  const auto shard_of = [&](const HashedText& text) { return text.hash * shards >> 32; };
  std::vector<std::uint32_t> starts(shards + 1);
  for (const HashedText& text : all) ++starts[shard_of(text)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  struct Member {
    std::uint32_t hash;
    std::uint32_t position;
  };
  Arena arena;
  const std::span members = arena.allocate<Member>(all.size());
  for (std::uint32_t i = all.size(); i-- > 0;)
    members[--starts[shard_of(all[i])]] = {all[i].hash, i};

  parallel_for(static_cast<std::int64_t>(shards), threads,
               [&](std::int64_t shard, std::int64_t end, int) {
                 TextIndex index;
                 index.reserve(std::min(all.size(), 2 * texts_per_shard));
                 for (; shard < end; ++shard) {
                   index.clear();
                   for (std::size_t i = starts[shard]; i < starts[shard + 1]; ++i) {
                     if (i + 16 < members.size()) {
                       __builtin_prefetch(&all[members[i + 16].position]);
                       __builtin_prefetch(all[members[i + 8].position].data);
                     }
                     const Member member = members[i];
                     const auto known = index.find(member.hash, [&](std::size_t other) {
                       return all[other].text() == all[member.position].text();
                     });
                     if (!known) index.insert(member.hash, member.position);
                     first[member.position] = known.value_or(member.position);
                   }
                 }
               });
}

}  // namespace

CodedTexts TextReader::read(const Context& context, const Chunk& chunk, std::size_t chunk_number,
                            std::size_t column, Arena& arena) {
  constexpr std::size_t most_remembered = 12'000;
  if (texts_.size() > most_remembered) {
    texts_.clear();
    index_.clear();
  }
  if (texts_.empty()) numbering_ = chunk_number;
  const std::uint32_t known = texts_.size();
  const std::span codes = arena.allocate<std::uint32_t>(chunk.rows());

  // Hashing a batch first lets the processor overlap the lookups that follow.
  constexpr std::size_t batch_rows = 64;
  HashedText batch[batch_rows];
  const Chunk::Column cells = chunk.column(column);
  std::string buffer;
  for (std::size_t first = 0; first < chunk.rows(); first += batch_rows) {
    const std::size_t count = std::min(batch_rows, chunk.rows() - first);
    for (std::size_t i = 0; i < count; ++i) {
      const Cell cell(cells[first + i]);
      std::string_view text = cell.text;
      if (cell.is_quoted || text.starts_with('\'')) {
        text = cell.as_text(buffer);
        if (!buffer.empty()) text = copy_of(text, arena);
        buffer.clear();
      }
      batch[i] = {text.data(), static_cast<std::uint32_t>(text.size()), text_hash(text)};
    }
    for (std::size_t i = 0; i < count; ++i) {
      const HashedText& text = batch[i];
      const auto code = index_.find(
          text.hash, [&](std::size_t other) { return texts_[other].text() == text.text(); });
      codes[first + i] = code.value_or(texts_.size());
      if (code) continue;
      index_.insert(text.hash, texts_.size());
      texts_.push_back(text);
    }
  }

  const std::span fresh = std::span(texts_).subspan(known);
  const bool are_utf8 = is_utf8(keep(fresh, arena));
  const std::span texts = arena.allocate<HashedText>(fresh.size());
  std::ranges::copy(fresh, texts.begin());
  for (std::size_t row = 0; row < chunk.rows() && !are_utf8; ++row) {
    if (codes[row] < known || is_utf8(texts[codes[row] - known].text())) continue;
    HashedText& text = texts[codes[row] - known];
    const std::string_view converted =
        copy_of(decoded(context, chunk, row, column, text.text()), arena);
    text = {converted.data(), static_cast<std::uint32_t>(converted.size()), text_hash(converted)};
  }
  return {codes, texts, known, numbering_};
}

std::shared_ptr<const Dictionary> join_texts(std::span<const CodedTexts> chunks,
                                             std::int32_t* codes, int threads) {
  std::vector<std::size_t> first_text{0};
  std::vector<std::size_t> first_row{0};
  for (const CodedTexts& chunk : chunks) {
    first_text.push_back(first_text.back() + chunk.texts.size());
    first_row.push_back(first_row.back() + chunk.codes.size());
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
  const std::span all = arena.allocate<HashedText>(count);
  const std::span code_of = arena.allocate<std::uint32_t>(count);
  in_parallel(chunks.size(), [&](std::size_t i) {
    std::ranges::copy(chunks[i].texts, all.data() + first_text[i]);
  });
  find_first(all, code_of.data(), threads);

  const std::span origin = arena.allocate<std::uint32_t>(count);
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

  // Each numbering gets a contiguous table from its local codes to the final codes.
  std::vector<std::size_t> numbering_start(chunks.size() + 1);
  for (const CodedTexts& chunk : chunks) numbering_start[chunk.numbering + 1] += chunk.texts.size();
  std::partial_sum(numbering_start.begin(), numbering_start.end(), numbering_start.begin());
  const std::span by_local_code = origin;
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    std::ranges::copy(
        code_of.subspan(first_text[i], chunks[i].texts.size()),
        by_local_code.data() + numbering_start[chunks[i].numbering] + chunks[i].first_code);
  }
  in_parallel(chunks.size(), [&](std::size_t i) {
    const std::uint32_t* own = by_local_code.data() + numbering_start[chunks[i].numbering];
    std::ranges::transform(chunks[i].codes, codes + first_row[i], [&](std::uint32_t code) {
      return static_cast<std::int32_t>(own[code]);
    });
  });
  return dictionary;
}

}  // namespace onepass::detail::inline data::csv
