// Loads libzip when it is first needed. Linking it would load OpenSSL into every program.
#pragma once

#include <zip.h>

#include <exception>
#include <memory>
#include <string>

namespace onepass::detail::inline data {

// clang-format off
#define ONEPASS_LIBZIP_FUNCTIONS(X) \
  X(zip_close) X(zip_discard) X(zip_error_code_zip) X(zip_error_fini) X(zip_error_init) \
  X(zip_error_strerror) X(zip_error_to_data) X(zip_fclose) X(zip_file_add) \
  X(zip_file_get_error) X(zip_file_set_dostime) X(zip_file_set_external_attributes) \
  X(zip_fopen_index) X(zip_fread) X(zip_get_error) X(zip_get_name) X(zip_get_num_entries) \
  X(zip_open_from_source) X(zip_set_file_compression) X(zip_source_buffer_fragment) \
  X(zip_source_free) X(zip_source_function_create) X(zip_source_seek_compute_offset) \
  X(zip_stat_index)
// clang-format on

#define ONEPASS_LIBZIP_MEMBER(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name));

struct Libzip {
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle;
  ONEPASS_LIBZIP_FUNCTIONS(ONEPASS_LIBZIP_MEMBER)
};

/// Throws `IoError` if the library is not installed.
const Libzip& libzip();

struct ZipCloser {
  void operator()(zip_t* archive) const { libzip().zip_discard(archive); }
  void operator()(zip_file_t* member) const { libzip().zip_fclose(member); }
};

template <class T>
using ZipHandle = std::unique_ptr<T, ZipCloser>;

/// The file under an archive, which libzip reads or writes by calling us.
class ZipStorage {
 public:
  ZipStorage() { libzip().zip_error_init(&error_); }
  ZipStorage(const ZipStorage&) = delete;
  ZipStorage& operator=(const ZipStorage&) = delete;
  virtual ~ZipStorage() { libzip().zip_error_fini(&error_); }

  /// Null on failure, with the cause in `error`. The archive must not outlive the storage.
  ZipHandle<zip_t> open(int flags);
  zip_error_t* error() { return &error_; }

  /// For after a call of libzip has failed: throws what `answer` threw meanwhile, or `MemoryError`
  /// if that is the cause. Otherwise it gives libzip's code for the error.
  int code_of(const zip_error_t* error) const;

 protected:
  /// A `zip_source_callback` that may throw. It does not get `ZIP_SOURCE_ERROR`.
  virtual zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) = 0;

 private:
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) noexcept;

  zip_error_t error_{};
  std::exception_ptr thrown_;
};

}  // namespace onepass::detail::inline data
