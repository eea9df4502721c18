// Keys as integers. Equal keys get equal codes, and codes sort as their keys do, so groups and
// joins need nothing but integers.
#pragma once

#include <span>

#include "data/table/columns.hpp"

namespace onepass::detail::inline data {

struct Codes {
  /// For each row, a number from 0 up to but excluding `range`. Some may be unused.
  Positions values;
  std::int64_t range = 1;
};

/// One code for each row of the keys, of which there is at least one. Earlier keys count for more.
/// A missing number or time comes after all others, and -0 equals 0. Throws for complex numbers.
Codes encode(std::span<const Column> keys);

/// The same codes with none unused.
Codes compacted(const Codes& codes);

}  // namespace onepass::detail::inline data
