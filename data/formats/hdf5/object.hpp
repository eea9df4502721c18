// Groups and datasets, their members and their attributes. All of this needs a session.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/formats/hdf5/library.hpp"

namespace onepass::detail::inline data::hdf5 {

// The values of the `H5F_ACC_*` flags. The macros cannot be used, since they call libhdf5.
inline constexpr unsigned read_only = 0;
inline constexpr unsigned read_write = 1;
inline constexpr unsigned truncate = 2;

Id open_to_read(const std::filesystem::path& path);
/// Whether this process has the file open for writing too.
bool is_being_written(hid_t file);
/// The size of the user block, which another program may keep at the start of the file.
hsize_t user_block(hid_t file);

/// The key without empty or "." components, and so without a slash at either end. The root's key is
/// empty.
std::string normal_key(std::string_view key);

/// An open group or dataset. Links to other files are never followed.
class Object {
 public:
  Object(hid_t file, const std::string& key);

  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] bool is_group() const { return h5().H5Iget_type(id_) == H5I_GROUP; }
  [[nodiscard]] bool is_dataset() const { return h5().H5Iget_type(id_) == H5I_DATASET; }

  /// These take a member's name, or a normal key below this group.
  [[nodiscard]] bool contains(const std::string& name) const;
  [[nodiscard]] Object operator/(const std::string& name) const;
  /// Whether the file says that a member's name is in UTF-8.
  [[nodiscard]] bool has_utf8_name(const std::string& name) const;
  /// The members' names, in creation order if the file records it, and otherwise sorted.
  [[nodiscard]] std::vector<std::string> members() const;
  /// The keys of everything below, with each group before its members. Soft links are left out.
  [[nodiscard]] std::vector<std::string> descendants() const;

  [[nodiscard]] bool has_attributes() const;
  [[nodiscard]] bool has(const std::string& attribute) const;
  /// An attribute's strings, or its numbers as text. None if there is no such attribute.
  [[nodiscard]] std::vector<std::string> texts(const std::string& attribute) const;
  /// The first of `texts`, or an empty string.
  [[nodiscard]] std::string text(const std::string& attribute) const;
  /// All bytes of an attribute that is one string of a fixed size and not marked as UTF-8, which is
  /// how PyTables stores a pickle. Nothing for any other attribute.
  [[nodiscard]] std::optional<std::string> bytes(const std::string& attribute) const;

 private:
  hid_t file_;
  std::string key_;
  Id id_;
};

}  // namespace onepass::detail::inline data::hdf5
