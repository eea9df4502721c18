#pragma once

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace onepass::test {

/// While it lives, the working folder is a new and empty one.
class EmptyFolder {
 public:
  EmptyFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    std::filesystem::current_path(path_);
  }
  EmptyFolder(const EmptyFolder&) = delete;
  EmptyFolder& operator=(const EmptyFolder&) = delete;
  ~EmptyFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::ptrdiff_t files() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::string path_ = std::filesystem::temp_directory_path() / "onepass-XXXXXX";
};

}  // namespace onepass::test
