// The library's static objects, LLVM's among them, are never destroyed. The application's static
// destructors and its other threads may still be compiling while the process ends.
#pragma once

namespace onepass::detail::inline runtime {

/// Registers work that must still run at exit. In this library, `std::atexit` does nothing.
void at_exit(void (*work)());

}  // namespace onepass::detail::inline runtime
