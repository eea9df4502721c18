// A hash index over a list of texts, such as column names or a dictionary.
#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace onepass::detail::inline data {

/// Differs from one process to the next, so no result may depend on it.
std::uint32_t text_hash(std::string_view text);

/// Finds the position of a text in a list that the caller keeps. The index holds no texts and no
/// pointers, so it is cheap to copy, and stays valid when the list is copied or grows.
class TextIndex {
 public:
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  void reserve(std::size_t count) { entries_.reserve(count); }
  void clear() { entries_.clear(); }

  /// `matches(position)` says whether the list has the wanted text there. It is called only for
  /// texts with this hash.
  template <class Matches>
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint32_t hash, Matches matches) const {
    const auto found = entries_.find(
        [&](Entry entry) { return entry.hash == hash && matches(entry.position); }, hash);
    if (found == entries_.end()) return std::nullopt;
    return found->position;
  }

  /// Adds a text that is not in the index yet. If this throws, nothing has changed.
  void insert(std::uint32_t hash, std::uint32_t position) {
    entries_.insert(Entry{hash, position});
  }

 private:
  struct Entry {
    std::uint32_t hash;
    std::uint32_t position;
  };
  struct StoredHash {
    std::size_t operator()(Entry entry) const { return entry.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(Entry a, Entry b) const { return a.position == b.position; }
    bool operator()(Entry entry, const auto& is_wanted) const { return is_wanted(entry); }
  };

  tsl::robin_set<Entry, StoredHash, Equal> entries_;
};

}  // namespace onepass::detail::inline data
