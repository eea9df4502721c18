// Memory of structs whose fields are chosen at run time.
#pragma once

#include <onepass/span.hpp>

#include "program.hpp"

namespace onepass::fuzz {

/// The fields where a C++ compiler would put them.
detail::ElementType element_type_of(const Record& record);

/// Records at a stride, with bytes between and after them that nothing may change.
class RecordMemory {
 public:
  /// The bytes start as a pattern that depends on `salt`, and in which no float is a NaN.
  RecordMemory(const Record& record, std::int64_t count, std::int64_t stride, int salt);

  [[nodiscard]] Exact get(std::int64_t index, int field) const;
  void set(std::int64_t index, int field, Exact value);

  [[nodiscard]] detail::RawSpan span();
  [[nodiscard]] Values bytes() const { return {bytes_.begin(), bytes_.end()}; }

 private:
  [[nodiscard]] std::int64_t place_of(std::int64_t index, int field) const;

  detail::ElementType element_;
  std::int64_t count_;
  std::int64_t stride_;
  std::vector<std::uint8_t> bytes_;
};

/// The two views of a kernel: it reads any record of `from`, and each thread has one of `to`.
struct Records {
  Records(const Step& launch, std::int64_t line_length);

  RecordMemory from;
  RecordMemory to;
};

}  // namespace onepass::fuzz
