#include "data/formats/hdf5/library.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>

#include "data/formats/late_library.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

Library load() {
  constexpr const char* path = ONEPASS_HDF5_FOLDER "/" ONEPASS_HDF5_LIBRARY;
  if (void* handle = open_late_library(ONEPASS_HDF5_LIBRARY, path, "H5open")) return {handle};
  raise<IoError>(
      "HDF5 files need {}, which cannot be loaded ({}); install it (on Debian, libhdf5-dev)",
      ONEPASS_HDF5_LIBRARY, dlerror());
}

/// Serialises all calls of libhdf5. A thread-safe build has a global lock too, so nothing is lost.
std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

void* Library::symbol(const char* name) const {
  if (void* address = dlsym(handle, name)) return address;
  raise<IoError>("{} has no {}; install the HDF5 that onepass was built with, {}.{}",
                 ONEPASS_HDF5_LIBRARY, name, H5_VERS_MAJOR, H5_VERS_MINOR);
}

hid_t Library::constant(const char* name) const {
  H5open();
  const hid_t own = *static_cast<const hid_t*>(symbol(name));
  // A program that names the variable gets a copy of it from the linker. libhdf5 then sets that
  // copy, and leaves its own invalid.
  const void* copy = own < 0 ? dlsym(RTLD_DEFAULT, name) : nullptr;
  return copy != nullptr ? *static_cast<const hid_t*>(copy) : own;
}

const Library& h5() {
  const NoFork no_fork;
  static const Library library = load();
  return library;
}

Session::Session() : lock_(library_mutex()) {
  unsigned is_new_style = 1;
  h5().H5Eauto_is_v2(H5E_DEFAULT, &is_new_style);
  if (is_new_style != 0) h5().H5Eget_auto2(H5E_DEFAULT, &report_, &report_data_);
  if (report_ != nullptr) h5().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (is_new_style == 0) h5().H5Eget_auto1(&old_style_report_, &report_data_);
  if (old_style_report_ != nullptr) h5().H5Eset_auto1(nullptr, nullptr);
#endif
}

Session::~Session() {
  // Errors that a thread leaves behind keep the library from closing.
  h5().H5Eclear2(H5E_DEFAULT);
  if (report_ != nullptr) h5().H5Eset_auto2(H5E_DEFAULT, report_, report_data_);
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (old_style_report_ != nullptr) h5().H5Eset_auto1(old_style_report_, report_data_);
#endif
}

void throw_failure() {
  // The innermost error is the cause.
  std::array<char, 1024> cause{};
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr)
      std::strncpy(static_cast<char*>(text), error->desc, 1023);
    return 0;
  };
  h5().H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, cause.data());
  std::string_view text = cause.data();
  if (text.starts_with(own_error_mark))
    throw Failure(std::string(text.substr(std::strlen(own_error_mark))));
  // Keep only the system's message, which comes amid times, addresses and a temporary file's name.
  constexpr std::string_view system = "error message = '";
  if (text.starts_with("unable to lock")) {
    if (text.find(fmt::format("errno = {},", EWOULDBLOCK)) != std::string_view::npos)
      throw InUse(open_for_writing);
    throw InUse("its file system cannot lock it; set HDF5_USE_FILE_LOCKING=FALSE");
  }
  // A writer that shares the file with readers (SWMR) holds no lock, and marks the file instead.
  if (text.starts_with("file is already open for write")) {
    throw InUse(
        "a program has it open for writing, or ended without closing it; close it there, or run "
        "`h5clear -s` on it");
  }
  if (const std::size_t start = text.find(system); start != std::string_view::npos) {
    text.remove_prefix(start + system.size());
    throw Failure(std::string(text.substr(0, text.find('\''))));
  }
  if (text.starts_with("truncated file")) throw Failure("it was cut short; copy or write it again");
  if (text.starts_with("traversal operator failed"))
    throw Failure("it is a link to another file, and those are not followed");
  raise<Failure>("libhdf5 reports \"{}\"", text);
}

Id::~Id() {
  if (id_ < 0) return;
  const Session session;
  h5().H5Idec_ref(id_);
}

Id properties(const char* kind) {
  return Id(h5().H5Pcreate(h5().constant(fmt::format("H5P_CLS_{}_ID_g", kind).c_str())));
}

}  // namespace onepass::detail::inline data::hdf5
