#include "data/formats/limits.hpp"

#include <sys/sysinfo.h>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data {

void require_memory(double bytes, std::string_view subject, std::string_view remedy) {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return;
  const double memory =
      static_cast<double>(machine.totalram + machine.totalswap) * machine.mem_unit;
  if (bytes <= memory) return;
  raise<LimitError>("{} would take {:.0f} bytes, and this machine has {:.0f} in all; {}", subject,
                    bytes, memory, remedy);
}

}  // namespace onepass::detail::inline data
