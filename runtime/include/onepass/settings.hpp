// What an application may decide for the whole process. Any thread may call these at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <onepass/detail/export.hpp>
#include <string>
#include <string_view>

namespace onepass {

/// Caps the library's threads: at most `count - 1` help the threads that call the library. 0
/// restores the default, which is the cgroup's quota of cores if there is one.
ONEPASS_API void set_max_threads(int count);

/// Limits the free memory that is kept for later arrays, on the host and on each GPU.
ONEPASS_API void set_pool_limit(std::size_t bytes);
/// Gives all free memory in the pools back to the system. It waits for the GPUs that are in use.
ONEPASS_API void release_pool();

/// Where compiled kernels are kept for later processes. It overrides `ONEPASS_CACHE_DIR`.
ONEPASS_API void set_cache_dir(const std::string& path);
/// Limits the size of the disk cache, and 0 turns it off. It overrides `ONEPASS_CACHE_LIMIT`.
ONEPASS_API void set_cache_limit(std::size_t bytes);

enum class LogLevel : std::uint8_t { info, warning };

/// The callback gets one line at a time, on any thread, and must not call the library. Once this
/// returns, the previous callback is no longer called. An empty function ends the logging.
ONEPASS_API void set_log_callback(std::function<void(LogLevel, std::string_view line)> callback);

}  // namespace onepass
