// Columns of text. Each piece numbers its own distinct texts, in a table that fits the cache, and
// only those are looked up among all the others.
#pragma once

#include "runtime/io/columns.hpp"
#include "runtime/io/csv/chunk.hpp"

namespace onepass::detail::csv {

struct DistinctText {
  const char* data;
  std::uint32_t size;
  std::uint32_t hash;

  [[nodiscard]] std::string_view text() const { return {data, size}; }
};

struct TextPiece {
  /// For each row, its place in `texts`.
  std::span<std::uint32_t> codes;
  std::span<DistinctText> texts;
};

/// One for each thread.
class TextReader {
 public:
  TextPiece read(const Context& context, const Chunk& chunk, std::size_t column, Arena& arena);

 private:
  /// Places in `texts_`, from 1.
  std::vector<std::uint32_t> slots_;
  std::vector<DistinctText> texts_;
  std::string room_;
};

/// Writes the codes of all rows. The texts are in the order in which they first occur.
std::shared_ptr<const Dictionary> join_texts(std::span<const TextPiece> pieces, std::int32_t* codes,
                                             int threads);

}  // namespace onepass::detail::csv
