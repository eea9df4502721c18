#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data {

/// Numbers texts in the order in which it first sees them.
class TextCoder {
 public:
  std::int32_t code_of(std::string_view text) {
    if (const auto known = codes_.find(text); known != codes_.end()) return known->second;
    if (texts_.size() == INT32_MAX)
      throw LimitError("a text column has more than 2^31 - 1 distinct texts; work on parts of it");
    const auto code = static_cast<std::int32_t>(texts_.size());
    codes_.emplace(texts_.emplace_back(text), code);
    return code;
  }

  std::vector<std::int32_t> codes_of(const std::vector<std::string>& texts) {
    std::vector<std::int32_t> codes;
    codes.reserve(texts.size());
    for (const std::string& text : texts) codes.push_back(code_of(text));
    return codes;
  }

  std::shared_ptr<const Dictionary> finish() {
    codes_.clear();
    return std::make_shared<const Dictionary>(std::move_iterator(texts_.begin()),
                                              std::move_iterator(texts_.end()));
  }

 private:
  /// They must stay in place, as the keys point into them.
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::int32_t> codes_;
};

}  // namespace onepass::detail::inline data
