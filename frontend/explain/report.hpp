// An explanation as text.
#pragma once

#include "frontend/explain/explanation.hpp"

namespace onepass::detail::inline frontend {

/// Such as "4 kB" or "at most 1.25 MB".
std::string bytes_text(Amount bytes);
/// Such as "mul, 3 add".
std::string operations_text(std::span<const Operation> operations);
/// Such as "80 stages that share 1 body".
std::string stages_text(const Kernel& kernel);

/// Breaks lines at spaces, and starts all but the first with `indent` spaces.
std::string wrapped(std::string_view text, std::size_t width, std::size_t indent);

std::string report(const Explanation& explanation);

}  // namespace onepass::detail::inline frontend
