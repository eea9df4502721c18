#pragma once

#include <onepass/array.hpp>
#include <string_view>
#include <unordered_map>

#include "runtime/io/columns.hpp"

namespace onepass::detail {

/// Numbers texts in the order in which it first sees them. They must outlive it.
class TextCoder {
 public:
  std::int32_t code_of(std::string_view text) {
    const auto [entry, is_new] = codes_.try_emplace(text, dictionary_.size());
    if (is_new && dictionary_.size() == INT32_MAX)
      throw LimitError("a text column has more than 2^31 - 1 distinct texts; work on parts of it");
    if (is_new) dictionary_.emplace_back(text);
    return entry->second;
  }

  Array<std::int32_t> codes_of(const std::vector<std::string>& texts) {
    std::vector<std::int32_t> codes;
    codes.reserve(texts.size());
    for (const std::string& text : texts) codes.push_back(code_of(text));
    return Array(codes);
  }

  std::shared_ptr<const Dictionary> finish() {
    return std::make_shared<const Dictionary>(std::move(dictionary_));
  }

 private:
  Dictionary dictionary_;
  std::unordered_map<std::string_view, std::int32_t> codes_;
};

}  // namespace onepass::detail
