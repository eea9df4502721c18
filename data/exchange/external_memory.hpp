// Arrays on memory that belongs to another library.
#pragma once

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline data {

/// An array on memory that `owner` keeps alive and unchanged. Host memory gives an array on the
/// default target. Elements that are not aligned are copied.
NodePtr external_node(std::string_view operation, const RawSpan& span,
                      std::shared_ptr<const void> owner);

}  // namespace onepass::detail::inline data
