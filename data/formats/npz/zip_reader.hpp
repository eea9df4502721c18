// Reading the members of a ZIP archive. Errors are `IoError`s that name the file and the member.
#pragma once

#include <vector>

#include "data/formats/binary_file.hpp"
#include "data/formats/npy/npy.hpp"
#include "data/formats/npz/libzip.hpp"

namespace onepass::detail::inline data {

/// What the archive's directory says of a member. Nothing in it has been checked.
struct ZipEntry {
  /// In UTF-8.
  std::string name;
  zip_stat_t stated;
};

/// For one thread at a time.
class ZipReader final : private ZipStorage {
 public:
  explicit ZipReader(const std::filesystem::path& path);

  [[nodiscard]] const BinaryFile& file() const { return file_; }
  [[nodiscard]] std::vector<ZipEntry> entries() const;

 private:
  friend class ZipMember;

  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) override;
  /// Why a call of libzip has failed, and what to do about it.
  [[nodiscard]] std::string explain(zip_error_t* error) const;

  BinaryFile file_;
  std::int64_t position_ = 0;
  ZipHandle<zip_t> archive_;
};

/// A member's bytes, which are decompressed as they are read.
class ZipMember final : public NpySource {
 public:
  /// Refuses a member whose stated size the archive cannot hold.
  ZipMember(const ZipReader& reader, const ZipEntry& entry);

  [[nodiscard]] bool has_random_access() const override { return false; }
  void read(void* to, std::int64_t offset, std::int64_t bytes) override;
  /// Compares the checksum, once all has been read.
  void finish();

 private:
  std::int64_t read_some(void* to, std::int64_t bytes);

  const ZipReader& reader_;
  ZipHandle<zip_file_t> member_;
};

}  // namespace onepass::detail::inline data
