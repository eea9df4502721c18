#include "data/formats/csv/source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/encoding.hpp"
#include "ir/core/types.hpp"
#include "runtime/device/host_memory.hpp"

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
    {"\x1F\x8B", "compressed twice; unpack it once first"},
    {"\x28\xB5\x2F\xFD", "compressed twice; unpack it once first"},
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

Source::Source(const std::filesystem::path& path, std::string encoding, const Keeping& keeping)
    : name_(path.string()), place_(keeping.place) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error == std::errc::no_such_file_or_directory && name_.find('*') != std::string::npos)
    cannot_read(*this, error.message() + "; for a pattern, use scan_csv(pattern).collect()");
  if (error) cannot_read(*this, error.message());
  path_ = std::filesystem::absolute(path, error);
  is_pipe_ = !is_regular_file(status);
  if (is_pipe_) {
    drain(keeping.storage);
  } else {
    size_ = static_cast<std::int64_t>(file_size(path_, error));
    modified_ = last_write_time(path_, error);
  }

  find_coding(std::move(encoding));
  const bool is_compressed = coding_.compression != Compression::none;
  if (is_compressed && keeping.streams != nullptr) {
    streams_ = keeping.streams;
  } else if (is_compressed || !coding_.encoding.empty()) {
    decode(keeping.storage);
  }
}

void Source::find_coding(std::string encoding) {
  const OpenSource file(*this);
  std::string start = file.text(0, file.clamped(4096));
  coding_.compression = compression_of(start, path_);
  if (coding_.compression != Compression::none)
    start = TextStream(coding_, name_).text(file.stored(), 0, 4096);

  if (start.size() > 512 && start[99] == '\0' && start.compare(257, 5, "ustar") == 0)
    cannot_read(*this, "it is not CSV but a tar archive; unpack it first");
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
      encoding.empty() && at != std::string::npos) {
    LineCounter counter;
    for (const char c : start.substr(0, at)) counter.add(c);
    raise<IoError>(
        "{}, line {}: this has escape bytes; name the file's encoding in CsvOptions, as in "
        "{{.encoding = \"ISO-2022-JP\"}} or \"UTF-8\"",
        name_, counter.lines + 1);
  }
  if (encoding.empty() || is_word(encoding, "utf-8")) return;
  coding_.encoding = std::move(encoding);
  coding_.mark_bytes = std::exchange(begin_, 0);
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

void Source::decode(Storage storage) {
  const OpenSource file(*this);
  const StoredBytes bytes = file.stored();
  TextStream stream(coding_, name_);
  auto text = std::make_unique<Spool>(storage, name_);
  while (true) {
    const std::string_view block = stream.text(bytes, text->size(), text->size() + block_bytes);
    if (block.empty()) break;
    text->append(block);
  }
  text->finish();
  spool_ = std::move(text);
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
  if (stream_) source_.streams_->put(source_.place_, std::move(stream_));
}

void OpenSource::with_stream(std::int64_t offset,
                             const std::function<void(TextStream&)>& work) const {
  const std::lock_guard lock(mutex_);
  // A stream that throws is not kept.
  std::unique_ptr<TextStream> stream = std::move(stream_);
  if (!stream || stream->begin() > offset) stream = source_.streams_->take(source_.place_, offset);
  if (!stream) stream = std::make_unique<TextStream>(source_.coding_, source_.name_);
  work(*stream);
  stream_ = std::move(stream);
}

std::int64_t OpenSource::clamped(std::int64_t offset) const {
  if (!source_.is_streamed()) return std::min(offset, source_.stored_size());
  with_stream(offset, [&](TextStream& stream) { offset = stream.clamped(stored(), offset); });
  return offset;
}

void OpenSource::hold(std::int64_t begin, std::int64_t end) {
  if (!source_.is_streamed()) return;
  std::shared_ptr<Memory> text = allocate_host(end - begin);
  for (std::int64_t at = begin; at < end; at += block_bytes)
    read(at, std::min(end, at + block_bytes), static_cast<char*>(text->data) + (at - begin));
  held_ = std::move(text);
  held_begin_ = begin;
  held_end_ = end;
}

void OpenSource::read(std::int64_t begin, std::int64_t end, char* to) const {
  if (!source_.is_streamed()) return read_stored(begin, end, to);
  if (begin == end) return;
  if (begin >= held_begin_ && end <= held_end_) {
    std::copy_n(static_cast<const char*>(held_->data) + (begin - held_begin_), end - begin, to);
    return;
  }
  with_stream(begin, [&](TextStream& stream) {
    const std::string_view text = stream.text(stored(), begin, end);
    if (std::ssize(text) < end - begin) has_changed(source_);
    std::ranges::copy(text, to);
  });
}

StoredBytes OpenSource::stored() const {
  return {source_.stored_size(), std::bind_front(&OpenSource::read_stored, this)};
}

void OpenSource::read_stored(std::int64_t begin, std::int64_t end, char* to) const {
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
  std::int64_t offset = source_.begin();
  LineCounter counter;
  while (true) {
    const std::int64_t end = clamped(std::min(limit.offset, offset + block_bytes));
    if (end <= offset) return {offset, counter.lines};
    for (const char c : text(offset, end)) {
      if (counter.lines == limit.lines) return {offset, counter.lines};
      counter.add(c);
      ++offset;
    }
  }
}

std::int64_t OpenSource::line_at(std::int64_t offset) const {
  return count_lines({offset, INT64_MAX}).lines + 1;
}

std::int64_t OpenSource::after_lines(std::int64_t count) const {
  return count_lines({INT64_MAX, count}).offset;
}

}  // namespace onepass::detail::inline data::csv
