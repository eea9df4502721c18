#include "data/formats/csv/source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "data/formats/csv/encoding.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {
namespace {

using namespace std::literals;

constexpr std::int64_t block_bytes = 64 << 10;
constexpr std::int64_t sniffed_bytes = 32 << 10;

struct Signature {
  std::string_view start;
  std::string_view meaning;
};

constexpr Signature byte_order_marks[] = {
    {utf8_mark, "UTF-8"},     {"\xFF\xFE\0\0"sv, "UTF-32LE"}, {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"},
};

constexpr Signature other_formats[] = {
    {"\x1F\x8B", "compressed with gzip; unpack it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it first"},
    {"PK\x03\x04", "a workbook or a zip archive; save it as CSV, or unpack it"},
    {"\xD0\xCF\x11\xE0", "a workbook; save it as CSV"},
    {"PAR1\x15", "a Parquet file; convert it to CSV or HDF5"},
    {"\x89HDF", "an HDF5 file; use read_hdf5"},
    {"\x93NUMPY", "an NPY file; use read_npy"},
};

[[noreturn]] void cannot_read(const Source& source, std::string_view why) {
  raise<IoError>("cannot read {}: {}", source.name(), why);
}

[[noreturn]] void cannot_read(const Source& source, int error) {
  cannot_read(source, std::generic_category().message(error));
}

[[noreturn]] void has_changed(const Source& source) {
  cannot_read(source, "it has changed since it was opened; read or scan it again");
}

std::string drain(const Source& source, const std::filesystem::path& pipe) {
  const int descriptor = open(pipe.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_read(source, errno);
  std::string all;
  std::string block(block_bytes, '\0');
  ssize_t got = 0;
  while ((got = ::read(descriptor, block.data(), block.size())) > 0 || (got < 0 && errno == EINTR))
    all.append(block, 0, std::max<ssize_t>(got, 0));
  const int error = errno;
  close(descriptor);
  if (got < 0) cannot_read(source, error);
  return all;
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Western words have an accent here and there. In other scripts, whole words are beyond ASCII.
bool looks_western(std::string_view bytes) {
  std::size_t streak = 0;
  std::size_t alone = 0;
  std::size_t in_streaks = 0;
  for (const char c : bytes) {
    streak = is_ascii(c) ? 0 : streak + 1;
    alone += streak == 1 ? 1 : 0;
    in_streaks += streak == 4 ? 1 : 0;
  }
  return 4 * in_streaks <= alone;
}

}  // namespace

Source::Source(const std::filesystem::path& path, std::string encoding)
    : name_(path.string()), encoding_(std::move(encoding)) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error == std::errc::no_such_file_or_directory && name_.find('*') != std::string::npos)
    cannot_read(*this, error.message() + "; for a pattern, use scan_csv(pattern).collect()");
  if (error) cannot_read(*this, error.message());
  path_ = std::filesystem::absolute(path, error);
  is_pipe_ = !is_regular_file(status);
  if (is_pipe_) {
    piped_ = drain(*this, path_);
    size_ = std::ssize(piped_);
  } else {
    size_ = static_cast<std::int64_t>(file_size(path_, error));
    modified_ = last_write_time(path_, error);
  }
  find_encoding(OpenSource(*this).bytes(0, std::min(size_, sniffed_bytes)));
  if (encoding_ == "UTF-8") encoding_.clear();
  if (!encoding_.empty()) list_blocks();
}

void Source::find_encoding(std::string_view start) {
  for (const Signature& mark : byte_order_marks) {
    if (!start.starts_with(mark.start)) continue;
    encoding_ = mark.meaning;
    begin_ = std::ssize(mark.start);
    return;
  }
  for (const Signature& format : other_formats) {
    if (start.starts_with(format.start))
      cannot_read(*this, fmt::format("it is not CSV but {}", format.meaning));
  }
  if (!encoding_.empty()) return;

  // Delimiters, digits and line ends all have a zero byte in UTF-16, always on the same side.
  std::size_t zeros[2] = {};
  if (start.find('\0') != std::string_view::npos) {
    for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  }
  for (const int side : {0, 1}) {
    if (zeros[side] > 1 + start.size() / 8 + 8 * zeros[1 - side]) {
      encoding_ = side == 0 ? "UTF-16BE" : "UTF-16LE";
      return;
    }
  }

  const std::size_t valid = utf8_length(start);
  may_be_western_ = std::ranges::all_of(start.substr(0, valid), is_ascii);
  const std::size_t cut_off = std::ssize(start) < size_ ? 3 : 0;
  if (valid + cut_off >= start.size() || !may_be_western_) return;
  if (!looks_western(start))
    raise<IoError>(
        "{}, line {}: this is neither UTF-8 nor Windows-1252; name the encoding in CsvOptions, as "
        "in {{.encoding = \"CP1251\"}}",
        name_, OpenSource(*this).line_at(static_cast<std::int64_t>(valid)));
  encoding_ = western_encoding;
}

void Source::list_blocks() {
  const OpenSource file(*this);
  Decoder decoder(encoding_);
  blocks_.push_back({std::exchange(begin_, 0), 0});
  std::string text;
  for (Block at = blocks_.back(); at.file < size_; blocks_.push_back(at)) {
    text.clear();
    const std::size_t used =
        decoder.decode(file.bytes(at.file, std::min(size_, at.file + block_bytes)), text);
    if (used == 0)
      raise<IoError>("{}, line {}: this is not {}; give the right `encoding` in CsvOptions", name_,
                     file.line_at(at.text), encoding_);
    at = {at.file + static_cast<std::int64_t>(used), at.text + std::ssize(text)};
  }
}

OpenSource::OpenSource(const Source& source) : source_(source) {
  if (source.is_pipe_) return;
  std::error_code error;
  const bool is_same = static_cast<std::int64_t>(file_size(source.path_, error)) == source.size_ &&
                       last_write_time(source.path_, error) == source.modified_;
  if (error) cannot_read(source, error.message());
  if (!is_same) has_changed(source);
  descriptor_ = open(source.path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) cannot_read(source, errno);
}

OpenSource::~OpenSource() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OpenSource::read_bytes(std::int64_t begin, std::int64_t end, char* to) const {
  if (source_.is_pipe_) {
    source_.piped_.copy(to, end - begin, begin);
    return;
  }
  while (begin < end) {
    const ssize_t got = pread(descriptor_, to, end - begin, begin);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) cannot_read(source_, errno);
    if (got == 0) has_changed(source_);
    begin += got;
    to += got;
  }
}

std::string OpenSource::bytes(std::int64_t begin, std::int64_t end) const {
  std::string result(end - begin, '\0');
  read_bytes(begin, end, result.data());
  return result;
}

void OpenSource::read(std::int64_t begin, std::int64_t end, char* to) const {
  const std::vector<Source::Block>& blocks = source_.blocks_;
  if (blocks.empty()) return read_bytes(begin, end, to);
  Decoder decoder(source_.encoding_);
  std::string text;
  auto block = std::ranges::upper_bound(blocks, begin, {}, &Source::Block::text) - 1;
  for (; begin < end; ++block) {
    text.clear();
    decoder.decode(bytes(block[0].file, block[1].file), text);
    if (std::ssize(text) != block[1].text - block[0].text)
      cannot_read(source_, "its encoding cannot be read in parts; convert it to UTF-8 with iconv");
    to += text.copy(to, end - begin, begin - block->text);
    begin = block[1].text;
  }
}

std::string OpenSource::text(std::int64_t begin, std::int64_t end) const {
  std::string result(end - begin, '\0');
  read(begin, end, result.data());
  return result;
}

OpenSource::Place OpenSource::count_lines(Place limit) const {
  Place at{source_.begin(), 0};
  char before = '\0';
  while (at.offset < limit.offset) {
    for (const char c : text(at.offset, std::min(limit.offset, at.offset + block_bytes))) {
      if (at.lines == limit.lines) return at;
      at.lines += c == '\r' || (c == '\n' && before != '\r') ? 1 : 0;
      before = c;
      ++at.offset;
    }
  }
  return at;
}

std::int64_t OpenSource::line_at(std::int64_t offset) const {
  return count_lines({std::min(offset, source_.end()), INT64_MAX}).lines + 1;
}

std::int64_t OpenSource::after_lines(std::int64_t count) const {
  return count_lines({source_.end(), count}).offset;
}

}  // namespace onepass::detail::inline data::csv
