#include "runtime/eval/requirements.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr auto first_requirement = static_cast<std::size_t>(payload::Caller::first_requirement);

struct Requirements {
  static Requirements& all() {
    static Requirements instance;
    return instance;
  }

  Mutex mutex;
  std::vector<std::string> messages;
};

}  // namespace

payload::Caller requirement(const std::string& message) {
  auto& [mutex, messages] = Requirements::all();
  const std::lock_guard lock(mutex);
  const std::size_t number = std::ranges::find(messages, message) - messages.begin();
  if (number == messages.size()) messages.push_back(message);
  return static_cast<payload::Caller>(first_requirement + number);
}

RequirementError error_of(payload::Caller requirement) {
  auto& [mutex, messages] = Requirements::all();
  const std::lock_guard lock(mutex);
  return RequirementError(messages.at(static_cast<std::size_t>(requirement) - first_requirement));
}

}  // namespace onepass::detail::inline runtime
