// The driver's result codes, and the exception that carries one to the API boundary.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace onepass::cuda_sim {

enum class Status {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  stub_library = 34,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  launch_timeout = 702,
  context_is_destroyed = 709,
  illegal_instruction = 715,
  misaligned_address = 716,
  launch_failed = 719,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_isolation = 905,
  capture_implicit = 906,
};

constexpr bool is_sticky(Status status) {
  const int code = static_cast<int>(status);
  return code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719);
}

struct Fault : std::runtime_error {
  Fault(Status code, const std::string& message) : std::runtime_error(message), status(code) {}
  Status status;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Status status, fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Fault(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace onepass::cuda_sim
