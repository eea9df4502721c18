// Columns of text. Each thread numbers the distinct texts that it has seen of late, in a table that
// fits its cache, and only those are looked up among all the others.
#pragma once

#include "data/table/host_columns.hpp"
#include "data/table/name_index.hpp"
#include "data/formats/csv/chunk.hpp"

namespace onepass::detail::inline data::csv {

struct DistinctText {
  const char* data;
  std::uint32_t size;
  std::uint32_t hash;

  [[nodiscard]] std::string_view text() const { return {data, size}; }
};

struct TextPiece {
  /// For each row, the number that the thread gave its text.
  std::span<std::uint32_t> codes;
  /// Those that were new to the thread. Their numbers go on from `first_number`.
  std::span<DistinctText> texts;
  std::uint32_t first_number = 0;
  /// The first piece with this numbering.
  std::size_t series = 0;
};

/// For one column and one thread, which takes its chunks in order.
class TextReader {
 public:
  TextPiece read(const Context& context, const Chunk& chunk, std::size_t chunk_number,
                 std::size_t column, Arena& arena);

 private:
  std::size_t series_ = 0;
  TextIndex index_;
  std::vector<DistinctText> texts_;
};

/// Writes the codes of all rows. The texts are in the order in which they first occur.
std::shared_ptr<const Dictionary> join_texts(std::span<const TextPiece> pieces, std::int32_t* codes,
                                             int threads);

}  // namespace onepass::detail::inline data::csv
