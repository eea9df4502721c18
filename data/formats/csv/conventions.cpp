#include "data/formats/csv/conventions.hpp"

#include <algorithm>

#include "data/formats/csv/boundaries.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {

bool is_missing(std::string_view text, const CsvOptions& options) {
  if (!options.missing) return is_missing(text);
  return text.empty() || std::ranges::find(*options.missing, text) != options.missing->end();
}

Conventions::Verdict Conventions::verdict_of(Question question, const Cell& cell) {
  const std::string_view text = trimmed(cell.text);
  const auto yes_if = [](bool truth) { return truth ? Verdict{'y'} : Verdict{}; };
  switch (question) {
    case Question::decimal: {
      if (std::ranges::all_of(text, is_digit)) return {};
      const bool has_point = parse_number(text, '.', Reading::as_told).has_value();
      const bool has_comma = parse_number(text, ',', Reading::as_told).has_value();
      if (has_point == has_comma) return {std::nullopt, !has_point};
      return {has_point ? '.' : ','};
    }
    case Question::date_order: {
      const TimeReadings readings = parse_time(text);
      Verdict verdict{std::nullopt, !readings.is_date()};
      for (char order = 0; order < 3; ++order) {
        if (!readings.allows(static_cast<DateOrder>(order))) continue;
        if (verdict.answer) return {};
        verdict.answer = order;
      }
      return verdict;
    }
    case Question::has_plain_cell:
      return yes_if(!cell.is_quoted || text.find(',') != std::string_view::npos);
    case Question::has_amount: return yes_if(!may_be_label(text));
    case Question::has_other_than_numbers: return yes_if(!number_in(text));
    case Question::has_other_than_times:
      return yes_if(!parse_time(text).is_date() && !is_infinity(text));
    case Question::missing_words: break;
  }
  return {};
}

std::optional<char> Conventions::Search::agreed() const {
  std::optional<char> answer;
  for (const auto& [name, column] : columns) {
    if (column.is_text || !column.answer) continue;
    if (answer && answer != column.answer) return std::nullopt;
    answer = column.answer;
  }
  return answer;
}

void Conventions::add(std::size_t place, std::shared_ptr<const Document> document) {
  const std::lock_guard lock(mutex_);
  const char delimiter = document->layout.delimiter;
  has_only_commas_ = has_only_commas_ && (delimiter == ',' || delimiter == no_delimiter);
  if (place >= documents_.size()) documents_.resize(place + 1);
  documents_[place] = std::move(document);
}

std::int64_t Conventions::advance(Question question, std::int64_t bytes) {
  Search& search = searches_[question];
  const Document& document = *documents_[search.place];
  const Layout& layout = document.layout;
  const std::int64_t end = document.end();
  const OpenSource file(document.source);
  const std::int64_t begin = layout.begin + search.offset;
  Tokenizer tokenizer;
  try {
    bytes = load_rows({file, layout.delimiter, begin, end}, bytes, tokenizer) - begin;
  } catch (const ParseError& error) {
    document.report(file, error);
  }
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    Verdict& column = search.columns[layout.names[i]];
    for (std::size_t row = 0; row < tokenizer.rows(); ++row) {
      // After the first rows, a column with an answer has nothing more to tell.
      if (column.is_text || (column.answer && search.has_started)) break;
      if (i >= tokenizer.width(row)) continue;
      const Cell cell(tokenizer.cell(tokenizer.first_cell(row) + i));
      const Verdict own = verdict_of(question, cell);
      const std::string_view text = trimmed(cell.text);
      if (question == Question::missing_words && !text.empty() && is_missing(text))
        missing_words_.emplace(text);
      if (!own.answer && !own.is_text) continue;
      // A date that stands for no value still shows the order.
      if (is_missing(text, options_) && !(question == Question::date_order && own.answer)) continue;
      column = {column.answer ? column.answer : own.answer, own.is_text};
    }
  }
  const bool is_through = begin + bytes == end;
  search.place += is_through ? 1 : 0;
  search.offset = is_through ? 0 : search.offset + bytes;
  return bytes;
}

Conventions::Search& Conventions::started(Question question) {
  Search& search = searches_[question];
  if (search.has_started) return search;
  // A first file that is short leaves the rest of the first rows to the next.
  for (std::int64_t left = 16 << 10; left > 0 && search.offset == 0;) {
    if (search.place == documents_.size()) break;
    left -= advance(question, left);
  }
  if (question <= Question::date_order) search.at_first_sight = search.agreed();
  search.has_started = true;
  return search;
}

bool Conventions::presumes_point() {
  const std::lock_guard lock(mutex_);
  return has_only_commas_ && started(Question::decimal).at_first_sight != ',';
}

std::vector<std::string> Conventions::missing_words() {
  if (options_.missing) return *options_.missing;
  const std::lock_guard lock(mutex_);
  while (searches_[Question::missing_words].place < documents_.size())
    advance(Question::missing_words, 256 << 10);
  return {missing_words_.begin(), missing_words_.end()};
}

std::optional<char> Conventions::answer(Question question, const std::string& column) {
  const std::lock_guard lock(mutex_);
  Search& search = started(question);
  if (search.at_first_sight) return search.at_first_sight;
  const Verdict& own = search.columns[column];
  while (!own.answer && !own.is_text && search.place < documents_.size())
    advance(question, 256 << 10);
  return own.answer || own.is_text || question > Question::date_order ? own.answer
                                                                      : search.agreed();
}

}  // namespace onepass::detail::inline data::csv
