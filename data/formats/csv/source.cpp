#include "data/formats/csv/source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/encoding.hpp"
#include "data/formats/transcode.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {
namespace {

using namespace std::literals;

constexpr std::int64_t block_bytes = 64 << 10;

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

}  // namespace

Source::Source(const std::filesystem::path& path, std::string encoding, Storage storage)
    : name_(path.string()) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error == std::errc::no_such_file_or_directory && name_.find('*') != std::string::npos)
    cannot_read(*this, error.message() + "; for a pattern, use scan_csv(pattern).collect()");
  if (error) cannot_read(*this, error.message());
  path_ = std::filesystem::absolute(path, error);
  is_pipe_ = !is_regular_file(status);
  if (is_pipe_) {
    drain(storage);
  } else {
    size_ = static_cast<std::int64_t>(file_size(path_, error));
    modified_ = last_write_time(path_, error);
  }

  const std::string start = OpenSource(*this).text(0, std::min<std::int64_t>(end(), 4096));
  const auto starts_it = [&](const Signature& each) { return start.starts_with(each.start); };
  if (const auto* format = std::ranges::find_if(other_formats, starts_it);
      format != std::end(other_formats))
    cannot_read(*this, fmt::format("it is not CSV but {}", format->meaning));
  if (const auto* mark = std::ranges::find_if(byte_order_marks, starts_it);
      mark != std::end(byte_order_marks)) {
    encoding = mark->meaning;
    begin_ = std::ssize(mark->start);
  }
  // UTF-16 without its mark is often valid UTF-8, and would give names full of zero bytes.
  if (encoding.empty() && start.find('\0') < start.find_first_of("\r\n", 2))
    raise<IoError>(
        "{}, line 1: this has zero bytes; name the file's encoding in CsvOptions, as in "
        "{{.encoding = \"UTF-16LE\"}} or \"UTF-8\"",
        name_);
  if (const std::size_t at = start.find(iso_2022_shift);
      encoding.empty() && at != std::string::npos)
    raise<IoError>(
        "{}, line {}: this has escape bytes; name the file's encoding in CsvOptions, as in "
        "{{.encoding = \"ISO-2022-JP\"}} or \"UTF-8\"",
        name_, OpenSource(*this).line_at(static_cast<std::int64_t>(at)));
  if (!encoding.empty() && !is_word(encoding, "utf-8")) convert(encoding, storage);
}

void Source::drain(Storage storage) {
  spool_ = std::make_unique<Spool>(storage, name_);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path_.c_str(), "re"),
                                                             std::fclose);
  if (pipe == nullptr) cannot_read(*this, errno);
  std::string block(block_bytes, '\0');
  while (const ssize_t got = ::read(fileno(pipe.get()), block.data(), block.size())) {
    if (got < 0 && errno != EINTR) cannot_read(*this, errno);
    if (got > 0) spool_->append({block.data(), static_cast<std::size_t>(got)});
  }
  spool_->finish();
}

void Source::convert(const std::string& encoding, Storage storage) {
  const OpenSource file(*this);
  Transcoder transcoder(encoding);
  auto text = std::make_unique<Spool>(storage, name_);
  std::int64_t at = std::exchange(begin_, 0);
  std::string block;
  for (std::size_t used = 1; used > 0; at += static_cast<std::int64_t>(used)) {
    block = file.text(at, std::min(end(), at + block_bytes));
    std::string_view rest = block;
    text->append(transcoder.decode(rest));
    used = block.size() - rest.size();
  }
  text->finish();
  spool_ = std::move(text);
  if (!block.empty())
    raise<IoError>("{}, line {}: {:?} is not {}; give the right `encoding` in CsvOptions", name_,
                   file.line_at(end()), block.substr(0, 20), encoding);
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

void OpenSource::read(std::int64_t begin, std::int64_t end, char* to) const {
  if (source_.spool_) return source_.spool_->read(begin, end, to);
  while (begin < end) {
    const ssize_t got = pread(descriptor_, to, end - begin, begin);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) cannot_read(source_, errno);
    if (got == 0) has_changed(source_);
    begin += got;
    to += got;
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
