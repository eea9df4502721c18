// A libhdf5 file driver that hides write errors from libhdf5. If a write fails while libhdf5 closes
// a file, as on a full disk, libhdf5 keeps a pointer to freed memory and crashes when the program
// ends.
#pragma once

#include "data/formats/hdf5/library.hpp"

namespace onepass::detail::inline data::hdf5 {

/// What the driver reports about a file.
struct OutputState {
  /// The `errno` of the first write that failed.
  int error = 0;
  bool is_open = false;
};

/// Registers the driver. It must outlive the files that use it. Needs a session.
Id output_driver();

/// Sets the driver on a property list. The file must exist, and be empty if it is to be created.
/// `state` must outlive the open file. Needs a session.
void use_output_driver(hid_t file_access, hid_t driver, OutputState& state);

}  // namespace onepass::detail::inline data::hdf5
