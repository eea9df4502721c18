// A small use of each feature of the library, for the quick check of a card.
#pragma once

#include <onepass/array.hpp>
#include <string_view>
#include <vector>

namespace onepass::bench {

struct Feature {
  std::string_view name;
  /// Must give the same results on a card as on the interpreter. They may be pending.
  std::vector<Array<>> (*compute)(Target);
  /// The error allowed in floating point, both relative and absolute.
  double tolerance = 0;
};

const std::vector<Feature>& features();

}  // namespace onepass::bench
