#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

/// The candidate that is the fewest typing mistakes away. There must be at least one.
std::string_view nearest(std::string_view name, std::span<const std::string> candidates);

}  // namespace onepass::detail::inline runtime
