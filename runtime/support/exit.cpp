#include "runtime/support/exit.hpp"

// The linker's --wrap chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __real___cxa_atexit(void (*work)(void*), void* argument, void* library);
extern "C" int __wrap___cxa_atexit(void (* /*work*/)(void*), void* /*argument*/,
                                   void* /*library*/) {
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace onepass::detail::inline runtime {

void at_exit(void (*work)()) {
  // A dummy library handle, since the handler belongs to no library. Given a null handle, the
  // thread sanitizer would drop the argument.
  static char no_library;
  __real___cxa_atexit([](void* given) { reinterpret_cast<void (*)()>(given)(); },
                      reinterpret_cast<void*>(work), &no_library);
}

}  // namespace onepass::detail::inline runtime
