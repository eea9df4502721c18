// Blosc as a filter of libhdf5, for reading. c-blosc is opened when a file first needs it.
#pragma once

#include <string>

#include "data/formats/hdf5/library.hpp"

namespace onepass::detail::inline data::hdf5 {

/// The number that The HDF Group has given to Blosc.
inline constexpr H5Z_filter_t blosc_filter = 32001;

/// Why c-blosc cannot be loaded, or "".
std::string blosc_problem();

/// Whether libhdf5 has the filter now. It looks for no plug-in. Needs a session.
bool is_registered(H5Z_filter_t filter);

/// While one lives, libhdf5 decodes Blosc. Our filter cannot encode, so it never replaces the
/// application's, and is unregistered afterwards lest it hide a plug-in. Close the datasets first.
class BloscRegistration {
 public:
  BloscRegistration();
  BloscRegistration(const BloscRegistration&) = delete;
  BloscRegistration& operator=(const BloscRegistration&) = delete;
  ~BloscRegistration();
};

}  // namespace onepass::detail::inline data::hdf5
