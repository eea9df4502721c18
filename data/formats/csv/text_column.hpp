// Dictionary encoding of text columns, in two steps. Each thread gives local codes to the texts
// that it has seen recently, with a hash table that fits its cache. `join_texts` then merges the
// texts that were new to a thread into one dictionary, and translates the local codes.
#pragma once

#include "data/formats/csv/chunk.hpp"
#include "data/table/host_columns.hpp"
#include "data/table/text_index.hpp"

namespace onepass::detail::inline data::csv {

struct HashedText {
  const char* data;
  std::uint32_t size;
  std::uint32_t hash;

  [[nodiscard]] std::string_view text() const { return {data, size}; }
};

/// One text column of one chunk.
struct CodedTexts {
  /// The local code of each row.
  std::span<std::uint32_t> codes;
  /// The texts that were new to the thread. Their local codes count up from `first_code`.
  std::span<HashedText> texts;
  std::uint32_t first_code = 0;
  /// Identifies the chunks that share local codes: the number of the first of them to be read.
  std::size_t numbering = 0;
};

/// Gives local codes to the texts of one column, on one thread.
class TextReader {
 public:
  CodedTexts read(const Context& context, const Chunk& chunk, std::size_t chunk_number,
                  std::size_t column, Arena& arena);

 private:
  void start_numbering(std::size_t chunk_number);

  std::size_t numbering_ = 0;
  std::size_t last_chunk_ = 0;
  /// The rows that have been read with this numbering.
  std::size_t rows_ = 0;
  /// Where few texts repeat, looking them up costs more than it saves. Then for this many
  /// numberings every row gets a new local code, and only `join_texts` finds the repeats.
  int unindexed_ = 0;
  TextIndex index_;
  /// Indexed by local code. Cleared when too large for the cache, which starts a new numbering.
  std::vector<HashedText> texts_;
};

/// Writes the final codes of all rows. The dictionary is in order of first occurrence.
std::shared_ptr<const Dictionary> join_texts(std::span<const CodedTexts> chunks,
                                             std::int32_t* codes, int threads);

}  // namespace onepass::detail::inline data::csv
