// How far two right answers may lie apart.
#pragma once

#include "execute.hpp"

namespace onepass::fuzz {

/// Where one value may lie.
struct Range {
  Exact least = 0;
  Exact most = 0;
  /// Whether positive infinity is right too.
  bool may_be_infinite = false;
  bool may_be_nan = false;

  [[nodiscard]] bool holds(Exact x) const;
};

/// The lines along one axis of a row-major array.
struct Rows {
  std::int64_t length = 0;
  std::int64_t stride = 1;

  [[nodiscard]] bool continues(std::size_t position) const {
    return length > 0 && position / stride % length > 0;
  }
};

Rows rows_along(const Shape& shape, int axis);

struct Tolerance {
  enum class Kind : std::uint8_t {
    exact,    ///< The same bits, except that all NaNs are alike.
    bounded,  ///< Also, zeros of either sign are alike.
    unknown,
  };

  Kind kind = Kind::exact;
  Exact absolute = 0;
  Exact relative = 0;
  /// If there are any, each value must lie in its own, and the expected values do not count.
  std::vector<Range> ranges{};
  /// Along these, no value may be less than the one before.
  Rows rising{};

  [[nodiscard]] Exact around(Exact value) const;
  [[nodiscard]] bool allows(Exact actual, Exact expected) const;
};

/// This many units in the last place of the type.
Tolerance ulps(DType type, Exact count);

/// For a reduction, scan or rolling window of these values, whose order is the target's choice.
/// It is exact if no order can round. The values may be computed from arrays of as few as
/// `source_size` elements.
Tolerance tolerance_of_fold(const Step& step, const Reading& input, std::int64_t source_size);

}  // namespace onepass::fuzz
