// Stubs that replace the rest of this folder in a build without HDF5.
#include "data/formats/hdf5/hdf5.hpp"

namespace onepass::detail::inline data {
namespace {

[[noreturn]] void refuse(std::string_view verb, const std::filesystem::path& path) {
  raise<IoError>(
      "cannot {} {}: this onepass was built without HDF5; install it (on Debian, libhdf5-dev) and "
      "build again with -DONEPASS_HDF5=ON",
      verb, path.string());
}

}  // namespace

std::shared_ptr<const TableFile> open_hdf5(const std::filesystem::path& path,
                                           const Hdf5Options& /*options*/) {
  refuse("read", path);
}

HostColumns load_hdf5(const std::filesystem::path& path, const Hdf5Options& /*options*/) {
  refuse("read", path);
}

std::unique_ptr<TableWriter> hdf5_writer(const std::filesystem::path& path,
                                         const Hdf5WriteOptions& /*options*/) {
  refuse("write", path);
}

void save_hdf5(const std::filesystem::path& path, const HostColumns& /*table*/,
               const Hdf5WriteOptions& /*options*/) {
  refuse("write", path);
}

}  // namespace onepass::detail::inline data
