// Caches machine code across processes. Any failure of the cache counts only as a miss.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ir/core/hash.hpp"

namespace onepass::detail::inline runtime {

/// Gives `load` the code from the disk, or else from `compile`. `key` stands for all that the code
/// depends on, apart from this library. `target` is for the log.
void load_or_compile(std::string_view target, Hash key, const std::function<std::string()>& compile,
                     const std::function<void(const std::string&)>& load);

}  // namespace onepass::detail::inline runtime
