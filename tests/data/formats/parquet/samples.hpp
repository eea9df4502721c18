// Files from PyArrow, and what the tests of Parquet share.
#pragma once

#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <limits>
#include <onepass/parquet.hpp>

#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {

using Names = std::vector<std::string>;

inline constexpr double no_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::int64_t no_time = INT64_MIN;
inline constexpr std::int64_t day = 86'400'000'000'000;

/// Calls a function of with_pyarrow.py in the working folder. False if there is no such Python.
inline bool run_pyarrow(const std::string& function) {
  const std::string folder = PARQUET_TESTS;
  // A sanitizer would report what Python leaks.
  const Finished python =
      run_program({"env", "--unset=LD_PRELOAD", folder + "/../../exchange/with_python",
                   folder + "/with_pyarrow.py", function});
  if (WIFEXITED(python.status) && WEXITSTATUS(python.status) == 77) {
    MESSAGE(python.printed);
    return false;
  }
  REQUIRE_MESSAGE(python.status == 0, python.printed);
  return true;
}

/// While it lives, the working folder is a new one with links to the files of `write_samples`.
class Samples {
 public:
  Samples() {
    for (const auto& file : std::filesystem::directory_iterator(written().path))
      std::filesystem::create_symlink(file, file.path().filename());
  }

  [[nodiscard]] static bool exist() { return written().exist; }

 private:
  struct Written {
    std::filesystem::path before = std::filesystem::current_path();
    EmptyFolder folder;
    std::filesystem::path path = std::filesystem::current_path();
    bool exist = run_pyarrow("write_samples");

    Written() { std::filesystem::current_path(before); }
  };

  static const Written& written() {
    static const Written once;
    return once;
  }

  EmptyFolder folder_;
};

inline Verdict same(const Table& actual, const Table& expected) {
  const Comparison comparison = compare(actual, expected, {.rtol = 0});
  return {comparison.equal() ? "" : comparison.to_string()};
}

/// A number in a file such as /proc/self/status.
inline std::int64_t kernel_count(const char* path, std::string_view label) {
  std::ifstream in(path);
  std::int64_t count = -1;
  for (std::string word; count < 0 && in >> word;) {
    if (word == label) in >> count;
  }
  REQUIRE(count >= 0);
  return count;
}

/// What the process reads from files during a second call, which compiles no kernel.
inline std::int64_t bytes_read(const std::function<void()>& work) {
  work();
  const std::int64_t before = kernel_count("/proc/self/io", "rchar:");
  work();
  return kernel_count("/proc/self/io", "rchar:") - before;
}

inline std::int64_t size_of_file(const std::string& path) {
  return static_cast<std::int64_t>(std::filesystem::file_size(path));
}

}  // namespace onepass::test
