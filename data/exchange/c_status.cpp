#include "data/exchange/c_status.hpp"

#include <array>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data {
namespace {

/// Not a string, so that it works when memory has run out, and while a thread is ending.
thread_local std::array<char, 4096> last_error{};

onepass_status report(onepass_status status, std::string_view message) {
  std::size_t length = std::min(message.size(), last_error.size() - 1);
  while (length > 0 && length < message.size() && continues_character(message[length])) --length;
  last_error[message.copy(last_error.data(), length)] = '\0';
  return status;
}

template <class E>
bool is(const std::exception& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

onepass_status status_of(const std::exception& error) {
  if (is<ShapeError>(error)) return ONEPASS_SHAPE_ERROR;
  if (is<TypeError>(error)) return ONEPASS_TYPE_ERROR;
  if (is<ValueError>(error)) return ONEPASS_VALUE_ERROR;
  if (is<IndexError>(error)) return ONEPASS_INDEX_ERROR;
  if (is<KeyError>(error)) return ONEPASS_KEY_ERROR;
  if (is<SyntaxError>(error)) return ONEPASS_SYNTAX_ERROR;
  if (is<TraceError>(error)) return ONEPASS_TRACE_ERROR;
  if (is<LaunchError>(error)) return ONEPASS_LAUNCH_ERROR;
  if (is<IoError>(error)) return ONEPASS_IO_ERROR;
  if (is<LimitError>(error)) return ONEPASS_LIMIT_ERROR;
  if (is<MemoryError>(error) || is<std::bad_alloc>(error)) return ONEPASS_MEMORY_ERROR;
  if (is<DeviceError>(error)) return ONEPASS_DEVICE_ERROR;
  return ONEPASS_ERROR;
}

}  // namespace

onepass_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    return report(status_of(error), error.what());
  } catch (...) {
    return report(ONEPASS_ERROR, "a callback threw something that is not a std::exception");
  }
}

}  // namespace onepass::detail::inline data

const char* onepass_last_error() { return onepass::detail::last_error.data(); }
