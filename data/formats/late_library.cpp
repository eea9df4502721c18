#include "data/formats/late_library.hpp"

#include <dlfcn.h>

namespace onepass::detail::inline data {

void* open_late_library(const char* soname, const char* path, const char* symbol) {
  constexpr int flags = RTLD_NOW | RTLD_LOCAL;
  if (void* loaded = dlopen(soname, flags | RTLD_NOLOAD)) return loaded;
  // If the application has loaded another release, ours must not bind to that one's symbols.
  const int apart = dlsym(RTLD_DEFAULT, symbol) != nullptr ? RTLD_DEEPBIND : 0;
  void* handle = dlopen(soname, flags | apart);
  return handle != nullptr ? handle : dlopen(path, flags | apart);
}

}  // namespace onepass::detail::inline data
