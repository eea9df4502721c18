#include "data/formats/limits.hpp"

#include "ir/core/types.hpp"
#include "runtime/support/allowance.hpp"

namespace onepass::detail::inline data {

void require_memory(double bytes, std::string_view subject, std::string_view remedy) {
  const double memory = allowance().memory + allowance().swap;
  if (bytes <= memory) return;
  raise<LimitError>("{} would take {:.0f} bytes, and this process may have {:.0f} in all; {}",
                    subject, bytes, memory, remedy);
}

}  // namespace onepass::detail::inline data
