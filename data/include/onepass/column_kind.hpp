#pragma once

#include <cstdint>

namespace onepass {

enum class ColumnKind : std::uint8_t {
  number,
  /// Each row has the number of its text in a dictionary.
  text,
  /// `int64_t` nanoseconds since 1970-01-01 00:00 UTC. The least value stands for a missing one.
  time,
  /// `int64_t` nanoseconds. The least value stands for a missing one here too.
  duration,
};

}  // namespace onepass
