#include "codegen/cuda/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <cstdlib>
#include <onepass/error.hpp>
#include <vector>

namespace onepass::detail::inline codegen {
namespace {

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

void* load(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); }

/// The folders to search. Each ends in a slash, except the empty one, which stands for the loader's
/// path.
std::vector<std::string> folders() {
  std::vector<std::string> all{""};
  for (const std::string_view root : {environment("CUDA_HOME"), {"/usr/local/cuda"}}) {
    if (root.empty()) continue;
    for (const char* below : {"lib64", "lib"}) all.push_back(fmt::format("{}/{}/", root, below));
  }
  return all;
}

}  // namespace

SharedLibrary::SharedLibrary(const Search& search) : title_(search.title), remedy_(search.remedy) {
  if (const std::string chosen(environment(search.variable)); !chosen.empty()) {
    handle_ = load(chosen);
    if (handle_ != nullptr) return;
    throw DeviceError(
        fmt::format("cuda: {} cannot be loaded from {} ({}); correct that variable, or unset it",
                    title_, search.variable, dlerror()));
  }
  for (const std::string_view name : search.names) {
    for (const std::string& folder : folders()) {
      handle_ = load(fmt::format("{}{}", folder, name));
      if (handle_ != nullptr) return;
    }
  }
  throw DeviceError(
      fmt::format("cuda: {} ({}) is not on the loader's path, under CUDA_HOME or in "
                  "/usr/local/cuda; {}, or set "
                  "{} to its path",
                  title_, fmt::join(search.names, " or "), remedy_, search.variable));
}

void* SharedLibrary::symbol(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw DeviceError(fmt::format("cuda: {} has no {}, so it is too old or is not {}; {}", path(),
                                name, title_, remedy_));
}

std::string SharedLibrary::path() const {
  const link_map* entry = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry));
  return entry->l_name;
}

void SharedLibrary::load_neighbour(std::string_view name) const {
  const std::string own = path();
  load(own.substr(0, own.rfind('/') + 1).append(name));
}

}  // namespace onepass::detail::inline codegen
