// A hash index over a list of texts, such as column names or a dictionary.
#pragma once

#include <tsl/robin_set.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace onepass::detail::inline data {

/// Differs from one process to the next, so no result may depend on it.
[[gnu::flatten]] inline std::uint32_t text_hash(std::string_view text) {
  // A robin_set doubles without end once some 8,000 keys have the same hash. An address, which the
  // loader randomises, is the seed so that no file can be made to hold such texts.
  static const char seed = 0;
  return XXH3_64bits_withSeed(text.data(), text.size(), reinterpret_cast<std::uintptr_t>(&seed));
}

/// Finds the position of a text in a list that the caller keeps. The index holds no texts and no
/// pointers, so it is cheap to copy, and stays valid when the list is copied or grows.
class TextIndex {
 public:
  static constexpr std::size_t absent = SIZE_MAX;

  TextIndex() = default;
  /// A load factor below the default of 0.5 takes more memory, and makes lookups quicker.
  explicit TextIndex(float max_load_factor) { entries_.max_load_factor(max_load_factor); }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  void reserve(std::size_t count) { entries_.reserve(count); }

  /// The position for which `matches(position)` is true, or `absent`. Only texts with this hash are
  /// tried.
  [[nodiscard]] std::size_t find(std::uint32_t hash, auto matches) const {
    const auto found = entries_.find(
        [&](Entry entry) { return entry.hash == hash && matches(entry.position); }, hash);
    return found != entries_.end() ? found->position : absent;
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
