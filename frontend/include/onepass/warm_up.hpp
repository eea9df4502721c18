#pragma once

#include <onepass/explain.hpp>

namespace onepass {

namespace detail::inline frontend {
ONEPASS_API void compile_request(const Request& request);
}

/// Compiles what `eval` would launch for the same arguments. It runs nothing and changes no array.
template <class... X>
void warm_up(const X&... results) {
  detail::compile_request(detail::request_for({}, results...));
}

template <class... X>
void warm_up(const Options& options, const X&... results) {
  detail::compile_request(detail::request_for(detail::float_mode_of(options), results...));
}

}  // namespace onepass
