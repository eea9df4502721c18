#include "ir/kernel/kernel.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

bool Kernel::may_fail() const {
  return std::ranges::any_of(bodies, [](const Function& body) { return body.contains(Op::fail); });
}

std::string to_string(const Kernel& kernel) {
  std::string text;
  for (std::uint32_t body = 0; body < kernel.bodies.size(); ++body) {
    text += fmt::format("body {}, for {} of {} stages:\n{}", body,
                        std::ranges::count(kernel.stages, body, &Stage::body), kernel.stages.size(),
                        to_string(kernel.bodies[body]));
  }
  return text;
}

}  // namespace onepass::detail::inline ir
