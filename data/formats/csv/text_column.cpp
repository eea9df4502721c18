#include "data/formats/csv/text_column.hpp"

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

/// Compares texts of under 8 bytes without a call. Like `keep`, it reads past their ends.
bool same_text(const HashedText& a, const HashedText& b) {
  if (a.size != b.size) return false;
  if (a.size >= sizeof(std::uint64_t)) return std::memcmp(a.data, b.data, a.size) == 0;
  std::uint64_t x = 0;
  std::uint64_t y = 0;
  std::memcpy(&x, a.data, sizeof x);
  std::memcpy(&y, b.data, sizeof y);
  return ((x ^ y) & ((std::uint64_t{1} << 8 * a.size) - 1)) == 0;
}

std::string_view copy_of(std::string_view text, Arena& arena) {
  char* copy = arena.allocate<char>(text.size() + usual_size).data();
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

/// The buckets of a `robin_set`. They come from an arena to spare page faults, and their address
/// is noted because the set has no way to prefetch.
struct Buckets {
  Arena arena;
  const char* first = nullptr;
  std::size_t bytes_each = 0;
};

template <class T>
struct BucketAllocator {
  using value_type = T;

  explicit BucketAllocator(Buckets& buckets) : buckets(&buckets) {}
  template <class U>
  BucketAllocator(BucketAllocator<U> other) : buckets(other.buckets) {}

  T* allocate(std::size_t count) {
    T* const first = buckets->arena.allocate<T>(count).data();
    buckets->first = reinterpret_cast<const char*>(first);
    buckets->bytes_each = sizeof(T);
    return first;
  }
  void deallocate(T* /*first*/, std::size_t /*count*/) {}
  bool operator==(const BucketAllocator&) const = default;

  Buckets* buckets;
};

/// A key that matches any text with the hash that is looked up.
struct AnyText {};

// These let a set of indices into `all` act as a set of texts.
struct HashOfText {
  std::size_t operator()(std::uint32_t i) const { return all[i].hash; }
  const HashedText* all;
};
struct SameText {
  using is_transparent = void;
  bool operator()(std::uint32_t /*i*/, AnyText /*any*/) const { return true; }
  bool operator()(std::uint32_t i, std::uint32_t j) const { return all[i].text() == all[j].text(); }
  const HashedText* all;
};

/// Sets `first[i]` to the least index with the text of `all[i]`, for the texts of one shard. The
/// top bits of a text's hash give its shard.
void find_first(std::span<const HashedText> all, std::uint32_t shard, std::uint32_t shards,
                std::uint32_t* first) {
  Arena arena;
  const auto is_own = [&](const HashedText& text) {
    return std::uint64_t{text.hash} * shards >> 32 == shard;
  };
  const std::size_t count = std::ranges::count_if(all, is_own);
  constexpr std::size_t ahead = 16;
  const std::span own = arena.allocate<std::uint32_t>(count + ahead + 1);
  std::ranges::fill(own.last(ahead + 1), 0);
  // Without a branch, which would be mispredicted half the time.
  for (std::uint32_t i = 0, next = 0; i < all.size(); ++i) {
    own[next] = i;
    next += is_own(all[i]) ? 1 : 0;
  }

  Buckets buckets;
  const BucketAllocator<std::uint32_t> allocator(buckets);
  // The set starts small in case most texts are repeats, and grows at most once.
  tsl::robin_set<std::uint32_t, HashOfText, SameText, BucketAllocator<std::uint32_t>,
                 /*StoreHash=*/true>
      seen(count / 4 + 1, HashOfText{all.data()}, SameText{all.data()}, allocator);
  // A batch finds candidates by hash alone, then fetches their texts, and only then compares, so
  // that the cache misses of each step overlap.
  constexpr std::size_t batch_size = 64;
  for (std::size_t start = 0; start < count; start += batch_size) {
    const std::span batch = own.subspan(start, std::min(batch_size, count - start));
    if (seen.bucket_count() < 2 * (seen.size() + batch.size())) seen.reserve(count);
    for (std::size_t k = 0; k < batch.size(); ++k) {
      const std::size_t bucket = all[own[start + k + ahead]].hash & (seen.bucket_count() - 1);
      __builtin_prefetch(buckets.first + bucket * buckets.bytes_each);
      const auto candidate = seen.find(AnyText{}, all[batch[k]].hash);
      first[batch[k]] = candidate != seen.end() ? *candidate : batch[k];
    }
    for (const std::uint32_t i : batch) __builtin_prefetch(all[first[i]].data);
    for (const std::uint32_t i : batch) {
      if (first[i] == i || !same_text(all[first[i]], all[i])) first[i] = *seen.insert(i).first;
    }
  }
}

}  // namespace

void TextReader::start_numbering(std::size_t chunk_number) {
  const bool were_mostly_new = 4 * texts_.size() > 3 * rows_;
  unindexed_ = unindexed_ > 0 ? unindexed_ - 1 : were_mostly_new ? 15 : 0;
  index_ = TextIndex(0.25F);
  if (unindexed_ == 0) index_.reserve(std::max<std::size_t>(texts_.size(), 256));
  texts_.clear();
  rows_ = 0;
  numbering_ = chunk_number;
}

CodedTexts TextReader::read(const Context& context, const Chunk& chunk, std::size_t chunk_number,
                            std::size_t column, Arena& arena) {
  constexpr std::size_t most_remembered = 12'000;
  // A thread that helps another goes back in the file. A text that it knows from further on must
  // then count as new, or the dictionary's order would depend on timing.
  const bool goes_back = chunk_number < std::exchange(last_chunk_, chunk_number);
  if (texts_.empty() || texts_.size() > most_remembered || goes_back) start_numbering(chunk_number);
  rows_ += chunk.rows();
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
        text = cell.as_text(buffer, context.options.drop_apostrophes);
        if (!buffer.empty()) text = copy_of(text, arena);
        buffer.clear();
      }
      batch[i] = {text.data(), static_cast<std::uint32_t>(text.size()), text_hash(text)};
    }
    if (unindexed_ > 0) {
      std::iota(&codes[first], &codes[first] + count, texts_.size());
      texts_.insert(texts_.end(), batch, batch + count);
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const HashedText& text = batch[i];
      std::size_t code =
          index_.find(text.hash, [&](std::size_t other) { return same_text(texts_[other], text); });
      if (code == TextIndex::absent) [[unlikely]] {
        code = texts_.size();
        texts_.push_back(text);
        index_.insert(text.hash, code);
      }
      codes[first + i] = code;
    }
  }

  const std::span fresh = std::span(texts_).subspan(known);
  const bool are_utf8 = is_utf8(keep(fresh, arena));
  const std::span texts = arena.allocate<HashedText>(fresh.size());
  std::ranges::copy(fresh, texts.begin());
  for (std::size_t row = 0; row < chunk.rows() && !are_utf8; ++row) {
    if (!is_utf8(cells[row])) chunk.refuse(row, column, "");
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
  const std::uint32_t shards = count < 10'000 ? 1 : std::min(threads, 8);
  in_parallel(shards, [&](std::size_t shard) { find_first(all, shard, shards, code_of.data()); });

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
