// Libraries that are opened when a program first needs them, so that they slow no other's start.
#pragma once

namespace onepass::detail::inline data {

/// Opens the library by its soname, or else by the `path` that it had at build time. `symbol` is
/// one that all its releases have. Gives a handle for `dlsym`, or null with the cause in `dlerror`.
void* open_late_library(const char* soname, const char* path, const char* symbol);

}  // namespace onepass::detail::inline data
