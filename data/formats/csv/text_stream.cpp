#include "data/formats/csv/text_stream.hpp"

#include <algorithm>
#include <utility>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::size_t decoded_at_once = 32 << 10;
/// Readers step back a little: to the start of a row that was cut off, or to the last lines.
constexpr std::int64_t look_back_bytes = 64 << 10;

}  // namespace

TextStream::TextStream(const Coding& coding, const std::string& subject)
    : subject_(subject), coding_(coding), decompressor_(coding.compression, subject) {
  if (!coding.encoding.empty()) transcoder_.emplace(coding.encoding);
}

std::string_view TextStream::text(const StoredBytes& file, std::int64_t begin, std::int64_t end) {
  advance(file, begin, end);
  return std::string_view(window_).substr(std::min(begin - begin_, std::ssize(window_)),
                                          end - begin);
}

std::int64_t TextStream::clamped(const StoredBytes& file, std::int64_t offset) {
  advance(file, offset, offset);
  return std::min(offset, begin_ + std::ssize(window_));
}

void TextStream::advance(const StoredBytes& file, std::int64_t begin, std::int64_t end) {
  while (begin_ + std::ssize(window_) < end && !is_at_end_) {
    const std::int64_t spare = std::min(begin - begin_, std::ssize(window_)) - look_back_bytes;
    if (spare > 2 * look_back_bytes) {
      window_.erase(0, spare);
      begin_ += spare;
    }
    if (transcoder_) {
      convert_block(file);
    } else {
      is_at_end_ = decompressor_.append(file, decoded_at_once, window_) < decoded_at_once;
    }
  }
}

void TextStream::convert_block(const StoredBytes& file) {
  decompressor_.append(file, decoded_at_once, pending_);
  pending_.erase(0, std::exchange(coding_.mark_bytes, 0));
  // With no bytes, the transcoder gives up the letter that it has held back.
  is_at_end_ = pending_.empty();
  std::string_view rest = pending_;
  const std::string text = transcoder_->decode(rest);  // NOLINT(bugprone-unchecked-optional-access)
  for (const char c : text) counter_.add(c);
  if (!is_at_end_ && rest.size() == pending_.size()) {
    raise<IoError>("{}, line {}: {:?} is not {}; give the right `encoding` in CsvOptions", subject_,
                   counter_.lines + 1, rest.substr(0, 20), coding_.encoding);
  }
  window_ += text;
  pending_.erase(0, pending_.size() - rest.size());
}

std::unique_ptr<TextStream> StreamCache::take(std::size_t file, std::int64_t offset) {
  const auto start = [&](const Entry& entry) -> std::int64_t {
    const bool serves = entry.stream && entry.file == file && entry.stream->begin() <= offset;
    return serves ? entry.stream->begin() : -1;
  };
  const std::lock_guard lock(mutex_);
  const auto best = std::ranges::max_element(entries_, {}, start);
  if (start(*best) < 0) return nullptr;
  std::rotate(best, best + 1, entries_.end());
  return std::move(entries_.back().stream);
}

void StreamCache::put(std::size_t file, std::unique_ptr<TextStream> stream) noexcept {
  const std::lock_guard lock(mutex_);
  std::shift_right(entries_.begin(), entries_.end(), 1);
  entries_[0] = {file, std::move(stream)};
}

}  // namespace onepass::detail::inline data::csv
