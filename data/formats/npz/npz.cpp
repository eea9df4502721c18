#include "data/formats/npz/npz.hpp"

#include <algorithm>

#include "data/formats/limits.hpp"
#include "data/formats/npz/zip_reader.hpp"
#include "data/formats/npz/zip_writer.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/nearest.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data {
namespace {

constexpr std::string_view member_suffix = ".npy";
constexpr std::size_t longest_array_name = UINT16_MAX - member_suffix.size();

using ArrayEntries = std::map<std::string, ZipEntry>;

/// A member named like an array must be one, so that damage cannot hide it. Any other is one if it
/// starts as one. macOS keeps the attributes of `a.npy` in `__MACOSX/._a.npy` or `._a.npy`.
bool holds_array(const ZipReader& reader, const ZipEntry& entry) {
  const std::string_view name = entry.name;
  const bool is_from_macos =
      name.starts_with("__MACOSX/") || name.substr(name.rfind('/') + 1).starts_with("._");
  if (name.ends_with(member_suffix) && !is_from_macos) return true;
  if (entry.stated.size < npy_magic.size()) return false;
  std::string start(npy_magic.size(), '\0');
  ZipMember(reader, entry).read(start.data(), 0, std::ssize(start));
  return start == npy_magic;
}

ArrayEntries array_entries(const ZipReader& reader) {
  ArrayEntries arrays;
  std::string other;
  for (const ZipEntry& entry : reader.entries()) {
    if (!holds_array(reader, entry)) {
      if (other.empty() && entry.stated.size > 0) other = entry.name;
      continue;
    }
    std::string name = entry.name;
    if (name.ends_with(member_suffix)) name.resize(name.size() - member_suffix.size());
    if (!arrays.emplace(name, entry).second) {
      reader.file().fail(fmt::format(
          R"(its member "{}" is a second array named "{}"; write it again with each name once)",
          entry.name, name));
    }
  }
  if (arrays.empty() && !other.empty()) {
    reader.file().fail(fmt::format(
        "it is a ZIP archive of other files than arrays, such as \"{}\"; unzip it", other));
  }
  return arrays;
}

/// The array must fill its member. The checksum covers all of that, and bytes that go nowhere
/// could take any time to decompress.
NpyHeader member_header(ZipMember& member, const NpyOptions& options) {
  NpyHeader header = read_npy_header(member, options);
  if (header.end > longest_npy_header) member.fail("its header is damaged; copy or write it again");
  if (const std::int64_t rest = member.size() - header.end - header.bytes_stored(); rest > 0) {
    member.fail(fmt::format(
        "{} bytes follow its array of shape {}, so it is damaged; copy or write it again", rest,
        to_string(header.shape)));
  }
  return header;
}

NpyArray load_member(const ZipReader& reader, const ZipEntry& entry, const NpyOptions& options) {
  ZipMember member(reader, entry);
  const Timed timed(Activity::parsing, "read NPZ", {}, member.size());
  NpyArray array = read_npy_elements(member, member_header(member, options));
  member.finish();
  return array;
}

/// Goes through all the headers, so that nothing is allocated for a file that will be refused.
void check_members(const ZipReader& reader, const ArrayEntries& entries,
                   const NpyOptions& options) {
  double memory = 0;
  std::int64_t room = reader.file().size();
  for (const auto& [name, entry] : entries) {
    ZipMember member(reader, entry);
    memory += static_cast<double>(member_header(member, options).bytes_in_memory());
    room -= static_cast<std::int64_t>(entry.stated.comp_size);
    if (room < 0)
      member.fail("it overlaps other members, so the file is damaged; copy or write it again");
  }
  require_memory(memory, fmt::format("cannot read {}: its arrays", reader.file().path().string()),
                 "read one at a time, by name");
}

[[noreturn]] void throw_no_array(const std::filesystem::path& path, const std::string& name,
                                 const ArrayEntries& entries) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.first);
  const std::span shown(names.data(), std::min(names.size(), most_shown));
  std::string note = names.empty() ? "it has none at all"
                                   : fmt::format("it has \"{}\"", fmt::join(shown, "\", \""));
  if (names.size() > most_shown) {
    note += fmt::format(" and {} more; the nearest is \"{}\"", names.size() - most_shown,
                        nearest(name, names));
  }
  raise<KeyError>("cannot read {}: it has no array \"{}\"; {}", path.string(), name, note);
}

/// Empty if the name will do.
std::string fault_of_name(const std::string& name, std::span<const std::string> sorted_names) {
  if (!is_utf8(name)) return "is not UTF-8";
  // A null ends a name in Python, and libzip takes the others for signs of code page 437.
  const auto is_control = [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\r';
  };
  if (std::ranges::any_of(name, is_control)) return "has a null or another control character";
  if (name.size() > longest_array_name)
    return fmt::format("has {} bytes, over the limit of {}", name.size(), longest_array_name);
  if (std::ranges::equal_range(sorted_names, name).size() > 1) return "comes twice";
  if (name.ends_with(member_suffix)) {
    const std::string stem = name.substr(0, name.size() - member_suffix.size());
    if (std::ranges::binary_search(sorted_names, stem))
      return fmt::format("would give the array \"{}\" in NumPy", stem);
  }
  return {};
}

/// The start of the name, with `\xFF` for a byte that cannot be printed.
std::string printable_name(std::string_view name) {
  constexpr std::size_t most_bytes = 60;
  const std::string_view start = name.substr(0, most_bytes);
  const std::size_t valid = utf8_length(start);
  std::string text;
  for (std::size_t i = 0; i < start.size(); ++i) {
    const auto byte = static_cast<unsigned char>(start[i]);
    text += byte < ' ' || (i >= valid && byte > '~') ? fmt::format("\\x{:02X}", byte)
                                                     : std::string(1, start[i]);
  }
  return name.size() > most_bytes ? text + "..." : text;
}

}  // namespace

std::map<std::string, NpyArray> load_npz(const std::filesystem::path& path,
                                         const NpyOptions& options) {
  const ZipReader reader(path);
  const ArrayEntries entries = array_entries(reader);
  check_members(reader, entries, options);
  std::map<std::string, NpyArray> arrays;
  for (const auto& [name, entry] : entries)
    arrays.emplace(name, load_member(reader, entry, options));
  return arrays;
}

NpyArray load_npz(const std::filesystem::path& path, const std::string& name,
                  const NpyOptions& options) {
  const ZipReader reader(path);
  const ArrayEntries entries = array_entries(reader);
  const auto found = entries.find(name);
  if (found == entries.end()) throw_no_array(path, name, entries);
  return load_member(reader, found->second, options);
}

void check_npz_names(const std::filesystem::path& path, std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (const std::string fault = fault_of_name(name, names); !fault.empty()) {
      raise<ValueError>("cannot write {}: the name \"{}\" {}; rename that array", path.string(),
                        printable_name(name), fault);
    }
  }
}

void save_npz(const std::filesystem::path& path, std::span<const std::string> names,
              std::span<const NpyArray> arrays, bool is_compressed) {
  const Timed timed(Activity::writing, "write NPZ");
  std::vector<NewZipMember> members;
  members.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    members.push_back(
        {names[i] + std::string(member_suffix), npy_header_for(arrays[i]), arrays[i].elements()});
  }
  write_zip(path, members, is_compressed);
}

}  // namespace onepass::detail::inline data
