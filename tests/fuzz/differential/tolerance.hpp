// How far two right answers may lie apart.
#pragma once

#include "execute.hpp"

namespace onepass::fuzz {

struct Tolerance {
  enum class Kind : std::uint8_t {
    exact,    ///< The same bits, except that all NaNs are alike.
    bounded,  ///< Also, zeros of either sign are alike.
    unknown,
  };

  Kind kind = Kind::exact;
  Exact absolute = 0;
  Exact relative = 0;

  [[nodiscard]] Exact around(Exact value) const;
  [[nodiscard]] bool allows(Exact actual, Exact expected) const;
};

/// This many units in the last place of the type.
Tolerance ulps(DType type, Exact count);

/// For a reduction, scan or rolling window of these values, whose order is the target's choice.
/// It is exact if no order can round.
Tolerance tolerance_of_fold(const Step& step, const Reading& input);

}  // namespace onepass::fuzz
