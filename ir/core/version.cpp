#include <onepass/version.hpp>

#define QUOTE(major, minor, patch) #major "." #minor "." #patch
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

namespace onepass {

// The C interface relies on the zero that ends this literal.
std::string_view version() noexcept {
  return EXPAND_AND_QUOTE(ONEPASS_VERSION_MAJOR, ONEPASS_VERSION_MINOR, ONEPASS_VERSION_PATCH);
}

}  // namespace onepass
