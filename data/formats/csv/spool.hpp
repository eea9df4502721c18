#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onepass::detail::inline data::csv {

enum class Storage : std::uint8_t { memory, temporary_file };

/// Holds bytes that can be made only in order, so that they can be read from any offset: what came
/// through a pipe, or out of a decoder. Once it is finished it holds no descriptor.
class Spool {
 public:
  /// `subject` is the file that errors name.
  Spool(Storage storage, std::string subject);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void append(std::string_view bytes);
  /// Must come between `append` and `read`.
  void finish();
  [[nodiscard]] std::int64_t size() const { return size_; }
  void read(std::int64_t begin, std::int64_t end, char* to) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string subject_;
  /// Empty for memory.
  std::string folder_;
  int descriptor_ = -1;
  char* bytes_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace onepass::detail::inline data::csv
