#pragma once

#include <string_view>

#include "data/table/host_columns.hpp"
#include "data/table/text_index.hpp"

namespace onepass::detail::inline data {

/// Dictionary encoding: gives each distinct text a code, in order of first occurrence.
class TextCoder {
 public:
  std::int32_t code_of(std::string_view text) {
    const std::uint32_t hash = text_hash(text);
    const std::size_t known = index_.find(hash, [&](std::size_t i) { return texts_[i] == text; });
    if (known != TextIndex::absent) return static_cast<std::int32_t>(known);
    if (texts_.size() == INT32_MAX)
      throw LimitError("a text column has more than 2^31 - 1 distinct texts; work on parts of it");
    const auto code = static_cast<std::int32_t>(texts_.size());
    texts_.emplace_back(text);
    index_.insert(hash, code);
    return code;
  }

  std::vector<std::int32_t> codes_of(const std::vector<std::string>& texts) {
    std::vector<std::int32_t> codes;
    codes.reserve(texts.size());
    for (const std::string& text : texts) codes.push_back(code_of(text));
    return codes;
  }

  /// Hands over the texts, indexed by code. The coder must not be used afterwards.
  std::shared_ptr<const Dictionary> finish() {
    texts_.shrink_to_fit();
    return std::make_shared<const Dictionary>(std::move(texts_));
  }

 private:
  Dictionary texts_;
  TextIndex index_;
};

}  // namespace onepass::detail::inline data
