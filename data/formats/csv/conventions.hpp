// What a cell means where that depends on other cells, as for 1,500 and 03/04/2020. The answer
// depends only on the files, never on which part of them asks: the first cell of the column that
// can be read in one way only decides. Several files count as one, joined in their order.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/document.hpp"

namespace onepass::detail::inline data::csv {

enum class Question : std::uint8_t {
  // Where the column has no answer to these two, the other columns may have one.
  /// The answer is the mark.
  decimal,
  /// The answer is the `DateOrder`.
  date_order,

  /// Is there a value without quotes, or one that needs them?
  has_plain_cell,
  /// Is there a number that cannot be a mere label?
  has_amount,
  has_other_than_numbers,
  has_other_than_times,
  /// Never answered: its search goes through all cells, and collects the words for no value.
  missing_words,
};

/// Whether a cell stands for no value.
bool is_missing(std::string_view text, const CsvOptions& options);

/// Reads no further than it must, and nothing twice for one question. Any number of threads may
/// ask.
class Conventions {
 public:
  /// The options must outlive this.
  explicit Conventions(const CsvOptions& options) : options_(options) {}

  /// All places from 0 on must be filled before the first question.
  void add(std::size_t place, std::shared_ptr<const Document> document);

  /// Whether 1.500 is 1.5 without a search: commas stand between the cells, and the first rows do
  /// not agree on a decimal comma.
  bool presumes_point();
  [[nodiscard]] bool has_only_commas() const { return has_only_commas_; }
  /// The words that `missing` must list to keep all values missing that are so now.
  std::vector<std::string> missing_words();
  /// All files may have to be read for this. A question of yes or no has an answer only for yes.
  /// `column` must be the name in a layout, which is kept by reference.
  std::optional<char> answer(Question question, const std::string& column);

 private:
  struct Verdict {
    std::optional<char> answer;
    /// The column has cells of another kind.
    bool is_text = false;
  };

  struct Search {
    /// Where to go on: a document, and the bytes of its rows that have been read.
    std::size_t place = 0;
    std::int64_t offset = 0;
    std::map<std::string_view, Verdict> columns;
    bool has_started = false;
    /// What the columns agree on in the first rows.
    std::optional<char> at_first_sight;

    [[nodiscard]] std::optional<char> agreed() const;
  };

  static Verdict verdict_of(Question question, const Cell& cell);
  Search& started(Question question);
  /// Gives the bytes read.
  std::int64_t advance(Question question, std::int64_t bytes);

  const CsvOptions& options_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Document>> documents_;
  bool has_only_commas_ = true;
  std::map<Question, Search> searches_;
  std::set<std::string> missing_words_;
};

}  // namespace onepass::detail::inline data::csv
