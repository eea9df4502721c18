#include <array>
#include <charconv>
#include <cstdlib>
#include <ostream>

#include "runtime/device/command_list.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/late_errors.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass {
namespace detail::inline runtime {
namespace {

/// A computation goes to the earliest of these that holds one of its operands.
constexpr std::array by_preference{Target::cuda, Target::interpreter, Target::cpu};

Target parse_target(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  for (const Target target : by_preference) {
    if (name != backend_for(target).name) continue;
    if (name == text) return target;
    int number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + name.size() + 1, end, number);
    if (error == std::errc{} && stop == end) return target.device(number);
  }
  raise<DeviceError>("ONEPASS_TARGET is \"{}\"; set it to cpu, cuda, cuda:<device> or interpreter",
                     text);
}

}  // namespace

CostModel Backend::model() const {
  CostModel described = describe();
  if (const char* seed = std::getenv("ONEPASS_SCHEDULE_SEED"))
    described.schedule_seed = std::strtoull(seed, nullptr, 10);
  return described;
}

std::unique_ptr<CommandList> Device::new_command_list(Stream /*stream*/) { return nullptr; }

const Backend& backend_for(Target target) {
  return *backends[static_cast<std::size_t>(kind_of(target))];
}

Target preferred(Target first, Target second) {
  for (const Target target : by_preference) {
    if (kind_of(first) == kind_of(target)) break;
    if (kind_of(second) == kind_of(target)) return second;
  }
  return first;
}

std::string to_string(Target target) {
  const std::string_view name = backend_for(target).name;
  return target.device() == 0 ? std::string(name) : fmt::format("{}:{}", name, target.device());
}

}  // namespace detail::inline runtime

std::ostream& operator<<(std::ostream& out, Target target) {
  return out << detail::to_string(target);
}

Target default_target() {
  if (detail::local_default_target != nullptr) return *detail::local_default_target;
  static const Target target = [] {
    const char* text = std::getenv("ONEPASS_TARGET");
    return text == nullptr || *text == '\0' ? Target::cpu : detail::parse_target(text);
  }();
  return target;
}

bool available(Target target) {
  try {
    detail::device_for(target);
    return true;
  } catch (const DeviceError&) {
    return false;
  }
}

void synchronize(Target target) {
  const detail::Timed timed(detail::Activity::waiting, "synchronize");
  detail::device_for(target).wait(target.stream());
  detail::LateErrors::of_this_thread().throw_known();
}

void synchronize() {
  const detail::Timed timed(detail::Activity::waiting, "synchronize");
  for (const detail::Backend* backend : detail::backends) backend->wait_for_all();
  detail::LateErrors::of_this_thread().wait_and_throw();
}

}  // namespace onepass
