#include <onepass/settings.hpp>

#include "data/exchange/c_status.hpp"

using namespace onepass;
using detail::CCall;
using detail::guarded;

onepass_status onepass_set_max_threads(int count) {
  return guarded(__func__, [&](CCall /*call*/) { set_max_threads(count); });
}

onepass_status onepass_set_pool_limit(uint64_t bytes) {
  return guarded(__func__, [&](CCall /*call*/) { set_pool_limit(bytes); });
}

onepass_status onepass_release_pool() {
  return guarded(__func__, [](CCall /*call*/) { release_pool(); });
}

onepass_status onepass_set_log_callback(void (*callback)(void* context, int is_warning,
                                                         const char* line),
                                        void* context) {
  return guarded(__func__, [&](CCall /*call*/) {
    if (callback == nullptr) return set_log_callback({});
    set_log_callback([=](LogLevel level, std::string_view line) {
      callback(context, level == LogLevel::warning ? 1 : 0, std::string(line).c_str());
    });
  });
}
