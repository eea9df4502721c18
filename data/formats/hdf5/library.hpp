// Loads libhdf5 when it is first needed. Linking it, with the thirty libraries that Debian's build
// depends on, would add 5 ms to the start of every program.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <stdexcept>
#include <utility>

#include "runtime/support/fork.hpp"

namespace onepass::detail::inline data::hdf5 {

// clang-format off
#define ONEPASS_HDF5_FUNCTIONS(X) \
  X(H5open) X(H5allocate_memory) X(H5free_memory) \
  X(H5Acreate2) X(H5Aexists) X(H5Aget_space) X(H5Aget_type) X(H5Aiterate2) X(H5Aopen) X(H5Aread) \
  X(H5Awrite) \
  X(H5Dcreate2) X(H5Dget_chunk_info_by_coord) X(H5Dget_create_plist) X(H5Dget_offset) \
  X(H5Dget_space) X(H5Dget_storage_size) X(H5Dget_type) X(H5Dopen2) X(H5Dread) \
  X(H5Dset_extent) X(H5Dwrite) \
  X(H5Eauto_is_v2) X(H5Eclear2) X(H5Eget_auto2) X(H5Epush2) X(H5Eset_auto2) X(H5Ewalk2) \
  X(H5Fclose) X(H5Fcreate) X(H5Fflush) X(H5Fget_create_plist) X(H5Fget_intent) X(H5Fis_hdf5) \
  X(H5Fopen) X(H5FDregister) X(H5Gcreate2) X(H5Idec_ref) X(H5Iget_type) \
  X(H5Ldelete) X(H5Lexists) X(H5Lget_info) X(H5Literate) X(H5Lvisit) X(H5Oopen) \
  X(H5Pcreate) X(H5Pget_chunk) X(H5Pget_external_count) X(H5Pget_filter2) X(H5Pget_layout) \
  X(H5Pget_nfilters) X(H5Pget_userblock) X(H5Pset_cache) X(H5Pset_char_encoding) X(H5Pset_chunk) \
  X(H5Pset_deflate) X(H5Pset_elink_cb) X(H5Pset_fill_time) X(H5Pset_libver_bounds) \
  X(H5Pset_link_creation_order) X(H5Pset_obj_track_times) X(H5Pset_shuffle) \
  X(H5Pset_vlen_mem_manager) X(H5Pget_driver_info) X(H5Pset_driver) X(H5Pget_mdc_config) \
  X(H5Pset_mdc_config) \
  X(H5Screate_simple) X(H5Sget_simple_extent_dims) X(H5Sget_simple_extent_npoints) \
  X(H5Sselect_hyperslab) \
  X(H5Tcopy) X(H5Tcreate) X(H5Tenum_create) X(H5Tenum_insert) X(H5Tget_class) X(H5Tget_cset) \
  X(H5Tget_ebias) X(H5Tget_fields) X(H5Tset_ebias) X(H5Tset_fields) \
  X(H5Tget_member_index) X(H5Tget_member_name) X(H5Tget_member_offset) X(H5Tget_member_type) \
  X(H5Tget_nmembers) X(H5Tget_order) X(H5Tget_precision) X(H5Tget_sign) X(H5Tget_size) \
  X(H5Tget_strpad) X(H5Tget_super) X(H5Tget_tag) X(H5Tinsert) X(H5Tis_variable_str) \
  X(H5Tset_cset) X(H5Tset_size) X(H5Zfilter_avail) X(H5Zget_filter_info) X(H5Zregister) \
  X(H5Zunregister)
// clang-format on

/// Some names are macros for the version that fits the header, so they are expanded first.
#define ONEPASS_HDF5_QUOTED(name) #name
#define ONEPASS_HDF5_MEMBER(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(ONEPASS_HDF5_QUOTED(name)));

struct Library {
  [[nodiscard]] void* symbol(const char* name) const;
  /// What a macro such as `H5T_NATIVE_INT` stands for, by the name of its variable.
  [[nodiscard]] hid_t constant(const char* name) const;

  void* handle;
  ONEPASS_HDF5_FUNCTIONS(ONEPASS_HDF5_MEMBER)
#ifndef H5_NO_DEPRECATED_SYMBOLS
  ONEPASS_HDF5_MEMBER(H5Eget_auto1)
  ONEPASS_HDF5_MEMBER(H5Eset_auto1)
#endif
};

/// Throws `IoError` if the library is not installed. Its functions may be called only in a
/// `Session`.
const Library& h5();

/// While a session lives, its thread has libhdf5 to itself, and libhdf5 prints no errors. The
/// application's error handler is restored afterwards. Sessions may nest.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 private:
  NoFork no_fork_;
  std::lock_guard<std::recursive_mutex> lock_;
  H5E_auto2_t report_ = nullptr;
  herr_t (*old_style_report_)(void*) = nullptr;
  void* report_data_ = nullptr;
};

/// Why a file cannot be read or written. The caller that knows the file's name turns this into an
/// `IoError`.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The file is locked, or a program has it open for writing.
struct InUse : Failure {
  using Failure::Failure;
};

inline constexpr const char* open_for_writing =
    "this or another program has it open for writing; close it there first";

/// Starts an error that a callback of ours gives to libhdf5. The rest is the cause, for the user.
inline constexpr const char* own_error_mark = "onepass: ";

/// Throws a `Failure` with libhdf5's error for the last call.
[[noreturn]] void throw_failure();

template <class T>
T checked(T result) {
  if (result < 0) throw_failure();
  return result;
}

/// Owns the identifier of a file, a dataset, a type or any other libhdf5 object. After the
/// application's `H5close`, libhdf5 gives the same numbers to other objects, so one that is kept
/// while the application runs may have to be released instead of closed.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(checked(id)) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  /// Needs no session.
  ~Id();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_ = -1;
};

/// A new property list of a class such as `FILE_ACCESS`.
Id properties(const char* kind);

}  // namespace onepass::detail::inline data::hdf5
