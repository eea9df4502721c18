// Writing a ZIP archive.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace onepass::detail::inline data {

/// A member, whose bytes are `head` and then `body`.
struct NewZipMember {
  /// In UTF-8.
  std::string name;
  std::string head;
  std::string_view body;
};

/// Writes through a `NewFile`. The same members give the same bytes, whatever the time or the user.
void write_zip(const std::filesystem::path& path, std::span<const NewZipMember> members,
               bool is_compressed);

}  // namespace onepass::detail::inline data
