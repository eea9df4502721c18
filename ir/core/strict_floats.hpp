// Audio hosts and programs linked with -ffast-math flush tiny numbers to zero, and others round
// another way or trap. None of that may reach a result, or a kernel that others will use.
#pragma once

#include <cfenv>
#include <cstdint>

namespace onepass::detail::inline ir {

/// Gives the thread IEEE 754's default floating-point environment until the end of the scope.
/// Usually the thread has the default already, and then the only cost is reading a register.
class StrictFloats {
 public:
  StrictFloats() : has_switched_(!is_default()) {
    if (has_switched_) [[unlikely]] {
      std::fegetenv(&before_);
      std::fesetenv(FE_DFL_ENV);
    }
  }
  StrictFloats(const StrictFloats&) = delete;
  StrictFloats& operator=(const StrictFloats&) = delete;
  ~StrictFloats() {
    if (has_switched_) [[unlikely]]
      std::fesetenv(&before_);
  }

 private:
  static bool is_default() {
#if defined(__x86_64__)
    constexpr unsigned raised_flags = 0x3F;
    constexpr unsigned all_traps_masked = 0x1F80;
    return (__builtin_ia32_stmxcsr() & ~raised_flags) == all_traps_masked;
#elif defined(__aarch64__)
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
  }

  bool has_switched_;
  std::fenv_t before_;
};

}  // namespace onepass::detail::inline ir
