// Stubs that replace the rest of this folder in a build without libzip.
#include "data/formats/npz/npz.hpp"

namespace onepass::detail::inline data {
namespace {

[[noreturn]] void refuse_npz(std::string_view verb, const std::filesystem::path& path) {
  raise<IoError>(
      "cannot {} {}: this onepass was built without libzip, which NPZ files need; install it (on "
      "Debian, libzip-dev) and build again with -DONEPASS_NPZ=ON",
      verb, path.string());
}

}  // namespace

std::map<std::string, NpyArray> load_npz(const std::filesystem::path& path,
                                         const NpyOptions& /*options*/) {
  refuse_npz("read", path);
}

NpyArray load_npz(const std::filesystem::path& path, const std::string& /*name*/,
                  const NpyOptions& /*options*/) {
  refuse_npz("read", path);
}

void check_npz_names(const std::filesystem::path& path, std::span<const std::string> /*names*/) {
  refuse_npz("write", path);
}

void save_npz(const std::filesystem::path& path, std::span<const std::string> /*names*/,
              std::span<const NpyArray> /*arrays*/, bool /*is_compressed*/) {
  refuse_npz("write", path);
}

}  // namespace onepass::detail::inline data
