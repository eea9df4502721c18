// Exceptions as the C interface's status codes and last-error text.
#pragma once

#include <onepass/onepass.h>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data {

/// Saves the current exception's message as this thread's last error, and gives its status.
onepass_status report_current_exception() noexcept;

/// One call of the C interface. Errors about its arguments name `function`.
struct CCall {
  template <class T>
  T* required(T* pointer, std::string_view name) const {
    if (pointer == nullptr) raise<ValueError>("{}: `{}` is a null pointer", function, name);
    return pointer;
  }

  const char* function;
};

template <class Body>
onepass_status guarded(const char* function, Body body) noexcept {
  try {
    body(CCall{function});
    return ONEPASS_OK;
  } catch (...) {
    return report_current_exception();
  }
}

}  // namespace onepass::detail::inline data
