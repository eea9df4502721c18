#include "data/formats/npz/libzip.hpp"

#include <dlfcn.h>

#include "data/formats/late_library.hpp"
#include "ir/core/types.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline data {
namespace {

Libzip load_libzip() {
  if (void* handle = open_late_library(ONEPASS_LIBZIP_SONAME, ONEPASS_LIBZIP_PATH, "zip_open"))
    return {handle};
  raise<IoError>(
      "NPZ files need {}, which cannot be loaded ({}); install it (on Debian, libzip-dev)",
      ONEPASS_LIBZIP_SONAME, dlerror());
}

}  // namespace

void* Libzip::symbol(const char* name) const {
  if (void* address = dlsym(handle, name)) return address;
  raise<IoError>("{} has no {}; install the libzip that onepass was built with, {}",
                 ONEPASS_LIBZIP_SONAME, name, LIBZIP_VERSION);
}

const Libzip& libzip() {
  const NoFork no_fork;
  static const Libzip library = load_libzip();
  return library;
}

ZipHandle<zip_t> ZipStorage::open(int flags) {
  zip_source_t* source = libzip().zip_source_function_create(callback, this, &error_);
  if (source == nullptr) return nullptr;
  ZipHandle<zip_t> archive(libzip().zip_open_from_source(source, flags, &error_));
  if (archive == nullptr) libzip().zip_source_free(source);
  return archive;
}

int ZipStorage::code_of(const zip_error_t* error) const {
  if (thrown_) std::rethrow_exception(thrown_);
  const int code = libzip().zip_error_code_zip(error);
  if (code == ZIP_ER_MEMORY) raise<MemoryError>("libzip is out of memory; free some arrays");
  return code;
}

zip_int64_t ZipStorage::callback(void* self, void* data, zip_uint64_t length,
                                 zip_source_cmd_t command) noexcept {
  auto& storage = *static_cast<ZipStorage*>(self);
  // An exception must not unwind through C, so it waits until libzip has returned.
  try {
    if (command == ZIP_SOURCE_ERROR)
      return libzip().zip_error_to_data(storage.error(), data, length);
    return storage.answer(command, data, length);
  } catch (...) {
    storage.thrown_ = std::current_exception();
    storage.error_.zip_err = ZIP_ER_INTERNAL;
    return -1;
  }
}

}  // namespace onepass::detail::inline data
