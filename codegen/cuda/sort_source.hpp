// The statements of the routines that sort, and that select by rank.
#pragma once

#include <string>

#include "codegen/cuda/routines.hpp"

namespace onepass::detail::inline codegen {

/// The types, constants and functions that they share.
std::string sort_declarations(const Routine& routine);

extern const std::string_view sort_short_rows_body;
extern const std::string_view count_digits_body;
extern const std::string_view sort_by_digit_body;
extern const std::string_view select_by_digit_body;
extern const std::string_view pick_ranks_body;

}  // namespace onepass::detail::inline codegen
