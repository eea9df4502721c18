// NVIDIA's libraries are opened at run time, so that building needs neither them nor their headers.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onepass::detail::inline codegen {

/// A library opened with `dlopen`. It is never closed, because NVIDIA's libraries leave threads and
/// exit handlers behind.
class SharedLibrary {
 public:
  struct Search {
    /// What errors call the library, and what they advise if it is missing.
    std::string_view title;
    std::string_view remedy;
    /// An environment variable. If it is set, only the file that it names is tried.
    const char* variable;
    /// Each is tried on the loader's path, under `CUDA_HOME` and in the usual toolkit folder.
    std::span<const std::string_view> names;
  };

  /// Throws `DeviceError` if the library cannot be loaded. So does `symbol` for a missing name.
  explicit SharedLibrary(const Search& search);

  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] std::string path() const;
  /// Loads a file from the same folder, if it is there.
  void load_neighbour(std::string_view name) const;

 private:
  std::string_view title_;
  std::string_view remedy_;
  void* handle_ = nullptr;
};

/// A function of a `SharedLibrary`. All return a status, which is 0 for success.
template <class... Parameters>
struct Symbol {
  Symbol(const SharedLibrary& library, const char* name)
      : name(name), address(reinterpret_cast<int (*)(Parameters...)>(library.symbol(name))) {}

  int operator()(Parameters... arguments) const { return address(arguments...); }

  const char* name;
  int (*address)(Parameters...);
};

/// Declares a `Symbol` as a member of a struct whose first member is `library`.
#define ONEPASS_SYMBOL_MEMBER(name, ...) \
  ::onepass::detail::Symbol<__VA_ARGS__> name{library, #name};

}  // namespace onepass::detail::inline codegen
