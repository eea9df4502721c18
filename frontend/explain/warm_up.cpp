#include <onepass/warm_up.hpp>

#include "frontend/explain/dry_run.hpp"
#include "runtime/device/device.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {

void compile_request(const Request& request) {
  for (const PlannedGraph& planned : dry_run(request)) {
    for (const Launch& launch : planned.plan.launches) {
      const Timed timed(Activity::compiling, "compile", launch.label);
      device_for(planned.target).compile(launch.kernel);
    }
  }
}

}  // namespace onepass::detail::inline frontend
