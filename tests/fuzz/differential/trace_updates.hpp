// Updates of a view's elements. They go through the public operators, which decide what is atomic.
#pragma once

#include <onepass/view.hpp>

#include "program.hpp"

namespace onepass::fuzz {

/// An update's value is a plain `int`, or has the element's type or this one. Each further type
/// would take long to compile.
constexpr DType other_operand_type(DType element) {
  return element == DType::int32     ? DType::int64
         : element == DType::float32 ? DType::float64
                                     : DType::int32;
}

/// `value`, if the update has one, has the type `given`. Gives the value of a `++` or `--`.
detail::Traced trace_element_update(const Statement& update, DType element,
                                    const detail::TracedPlace& place, DType given,
                                    const detail::TracedOperand& value);

}  // namespace onepass::fuzz
