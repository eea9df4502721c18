#include <algorithm>
#include <onepass/operators.hpp>
#include <onepass/text.hpp>

#include "data/table/text_coder.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass {

Text::Text(const std::vector<std::string>& rows) {
  detail::TextCoder coder;
  codes_ = Array(coder.codes_of(rows));
  dictionary_ = coder.finish();
}

std::string Text::at(std::int64_t row) const {
  if (row < -size() || row >= size())
    detail::raise<IndexError>("Text::at: row {} is outside a column of {} rows", row, size());
  return (*dictionary_)[codes_.item(row)];
}

std::vector<std::string> Text::to_vector() const {
  std::vector<std::string> rows;
  rows.reserve(size());
  for (const std::int32_t code : codes_.to_vector()) rows.push_back((*dictionary_)[code]);
  return rows;
}

Array<bool> Text::operator==(std::string_view text) const {
  const auto code = std::ranges::find(*dictionary_, text) - dictionary_->begin();
  return codes_ == static_cast<std::int32_t>(code);
}

Array<bool> Text::operator!=(std::string_view text) const { return !(*this == text); }

// `map` visits only these codes, so its function never sees texts of rows that were filtered away.
std::vector<std::int64_t> Text::used_codes() const {
  std::vector<char> is_used(dictionary_->size(), 0);
  for (const std::int32_t code : codes_.to_vector()) is_used[code] = 1;
  std::vector<std::int64_t> used;
  for (std::int64_t code = 0; code < std::ssize(is_used); ++code) {
    if (is_used[code] != 0) used.push_back(code);
  }
  return used;
}

detail::NodePtr Text::looked_up(const detail::ArrayBase& by_code) const {
  return detail::make_lookup(Array<>(handle_of(by_code)).to(codes_.target()), codes_);
}

Text Text::renamed(const std::vector<std::string>& by_code) const {
  detail::TextCoder coder;
  const Array<std::int32_t> codes(looked_up(Array(coder.codes_of(by_code))));
  return {codes, coder.finish()};
}

}  // namespace onepass
