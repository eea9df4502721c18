// What the fuzzers of all parsers share. Each defines `check`, and libFuzzer calls it.
#pragma once

#include <onepass/error.hpp>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>

namespace onepass::fuzz {

/// No exception may leave it.
void check(std::string_view input);

/// Ends the process if the claim is false, upon which libFuzzer saves the input.
void require(bool claim, std::string_view details = "",
             std::source_location where = std::source_location::current());

/// Until it ends, the heap and this thread's CPU time may only grow in proportion to the input.
class Budget {
 public:
  explicit Budget(std::size_t input_bytes);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

 private:
  double input_bytes_;
  double start_seconds_;
};

/// An error must be of a named type, which an internal one is not, and short enough to read.
void check_refusal(const Error& error);

/// Nothing if the input is refused.
template <class F>
auto attempt(std::size_t input_bytes, F parse) -> std::optional<decltype(parse())> {
  try {
    const Budget budget(input_bytes);
    return parse();
  } catch (const Error& error) {
    check_refusal(error);
    return std::nullopt;
  }
}

/// It has a path, but lies in memory.
class File {
 public:
  explicit File(std::string_view bytes = "");
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string bytes() const;

 private:
  int descriptor_;
};

}  // namespace onepass::fuzz
