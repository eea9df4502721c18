// What 1,500 and 03/04/2020 mean. The answer depends only on the file, never on which part of it
// asks: the first cell of the column that can be read in one way only decides, or else the other
// columns do.
#pragma once

#include <mutex>

#include "data/formats/csv/layout.hpp"

namespace onepass::detail::inline data::csv {

enum class Question : std::uint8_t { decimal, date_order };

struct Verdict {
  /// The decimal mark, or the `DateOrder`.
  std::optional<char> answer;
  /// The column has cells of another kind.
  bool is_text = false;
};

/// Whether a cell stands for no value.
bool is_missing(std::string_view text, const CsvOptions& options);

/// Reads no further than it must, and nothing twice. Any number of threads may ask.
class Conventions {
 public:
  Conventions(const Layout& layout, const CsvOptions& options)
      : layout_(layout), options_(options) {}

  /// The answer that the first rows give, if any.
  std::optional<char> at_first_sight(const OpenSource& file, Question question, std::size_t column);
  /// The final answer, for which the whole file may have to be read.
  Verdict resolve(const OpenSource& file, Question question, std::size_t column);

 private:
  struct Search {
    std::int64_t offset = 0;
    std::vector<Verdict> columns;
    std::vector<std::optional<char>> at_first_sight;
  };

  Search& started(const OpenSource& file, Question question);
  void advance(const OpenSource& file, Question question, std::int64_t bytes);

  const Layout& layout_;
  const CsvOptions& options_;
  std::mutex mutex_;
  Search searches_[2];
};

}  // namespace onepass::detail::inline data::csv
