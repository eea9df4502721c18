// If libhdf5 fails to write while it closes a file, as on a full disk, it keeps a pointer to what
// it has freed and crashes when the program ends. So we do the writing for it, and it is never
// told.
#pragma once

#include "data/formats/hdf5/library.hpp"

namespace onepass::detail::inline data::hdf5 {

/// For a file that exists, and is empty if it is to be created. `error` must outlive it, and gets
/// the `errno` of the first write that fails. Needs a session.
void use_output_driver(hid_t file_access, int& error);

}  // namespace onepass::detail::inline data::hdf5
