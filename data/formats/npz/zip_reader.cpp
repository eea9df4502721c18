#include "data/formats/npz/zip_reader.hpp"

#include "data/formats/limits.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data {
namespace {

/// Whether the compressed bytes lie within the file, and can give as many as are stated.
bool has_possible_size(const zip_stat_t& stated, std::int64_t file_size) {
  if (stated.comp_size > static_cast<zip_uint64_t>(file_size) || stated.size > INT64_MAX)
    return false;
  if (stated.comp_method == ZIP_CM_STORE) return stated.size == stated.comp_size;
  return stated.comp_method != ZIP_CM_DEFLATE ||
         stated.size / max_deflate_expansion <= stated.comp_size;
}

}  // namespace

ZipReader::ZipReader(const std::filesystem::path& path) : file_(path) {
  std::string start(std::min<std::int64_t>(std::ssize(npy_magic), file_.size()), '\0');
  file_.read(start.data(), 0, std::ssize(start));
  if (start.empty()) file_.fail("it is empty, so it was cut short; copy or write it again");
  if (start == npy_magic) file_.fail("it is an NPY file, with one array; use read_npy");

  // Without ZIP_CHECKCONS, which also refuses the sound archives of some tools.
  archive_ = open(ZIP_RDONLY);
  if (archive_ != nullptr) {
    // In a file that was cut off, libzip may take some of an array's bytes for an empty directory.
    if (libzip().zip_get_num_entries(archive_.get(), 0) > 0 || start.starts_with("PK\5\6")) return;
  } else if (code_of(error()) != ZIP_ER_NOZIP) {
    file_.fail(explain(error()));
  }
  file_.fail(start.starts_with("PK")
                 ? "its list of members, which comes last, is missing, so it was cut short or "
                   "damaged; copy or write it again"
                 : "it is not an NPZ file; write it with numpy.savez");
}

std::vector<ZipEntry> ZipReader::entries() const {
  const Libzip& zip = libzip();
  std::vector<ZipEntry> entries(zip.zip_get_num_entries(archive_.get(), 0));
  for (std::size_t i = 0; i < entries.size(); ++i) {
    // Many tools write UTF-8 without saying so. Any other name is in ZIP's code page, 437.
    const char* name = zip.zip_get_name(archive_.get(), i, ZIP_FL_ENC_RAW);
    if (name == nullptr || zip.zip_stat_index(archive_.get(), i, 0, &entries[i].stated) != 0)
      file_.fail(explain(zip.zip_get_error(archive_.get())));
    entries[i].name = is_utf8(name) ? name : entries[i].stated.name;
  }
  return entries;
}

zip_int64_t ZipReader::answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT: {
      auto& stated = *static_cast<zip_stat_t*>(data);
      stated.size = file_.size();
      stated.valid |= ZIP_STAT_SIZE;
      return sizeof stated;
    }
    case ZIP_SOURCE_READ: {
      const std::int64_t bytes =
          std::min(static_cast<std::int64_t>(length), file_.size() - position_);
      file_.read(data, position_, bytes);
      position_ += bytes;
      return bytes;
    }
    case ZIP_SOURCE_SEEK: {
      const zip_int64_t position =
          libzip().zip_source_seek_compute_offset(position_, file_.size(), data, length, error());
      if (position < 0) return -1;
      position_ = position;
      return 0;
    }
    case ZIP_SOURCE_TELL: return position_;
    default: return 0;
  }
}

std::string ZipReader::explain(zip_error_t* error) const {
  switch (code_of(error)) {
    case ZIP_ER_CRC: return "its CRC checksum is wrong, so it is damaged; copy or write it again";
    case ZIP_ER_COMPNOTSUPP:
      return "libzip lacks its compression method; unzip it, and zip it again with deflate";
    case ZIP_ER_MULTIDISK:
      return "it is one part of a split archive, or damaged; join the parts with `zip -s 0`";
    default:
      return fmt::format("it is damaged (libzip reports \"{}\"); copy or write it again",
                         libzip().zip_error_strerror(error));
  }
}

ZipMember::ZipMember(const ZipReader& reader, const ZipEntry& entry)
    : NpySource(fmt::format("{}, member \"{}\"", reader.file().path().string(), entry.name),
                static_cast<std::int64_t>(entry.stated.size)),
      reader_(reader) {
  if (entry.stated.encryption_method != ZIP_EM_NONE)
    fail("it is encrypted; unzip it with its password, and zip it again without one");
  if (!has_possible_size(entry.stated, reader.file().size())) {
    fail(
        fmt::format("it claims to hold {} bytes in {}, in a file of {}, so it is damaged; copy or "
                    "write it again",
                    entry.stated.size, entry.stated.comp_size, reader.file().size()));
  }
  member_.reset(libzip().zip_fopen_index(reader.archive_.get(), entry.stated.index, 0));
  if (member_ == nullptr) fail(reader.explain(libzip().zip_get_error(reader.archive_.get())));
}

std::int64_t ZipMember::read_some(void* to, std::int64_t bytes) {
  const std::int64_t got = libzip().zip_fread(member_.get(), to, bytes);
  if (got < 0) fail(reader_.explain(libzip().zip_file_get_error(member_.get())));
  return got;
}

void ZipMember::read(void* to, std::int64_t /*offset*/, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    const std::int64_t got = read_some(static_cast<char*>(to) + done, bytes - done);
    if (got == 0) fail("it is shorter than stated, so it is damaged; copy or write it again");
    done += got;
  }
}

// libzip compares the checksum when a read meets the end.
void ZipMember::finish() {
  char beyond = 0;
  if (read_some(&beyond, 1) != 0)
    fail("it is longer than stated, so it is damaged; copy or write it again");
}

}  // namespace onepass::detail::inline data
