// The library is compiled for the oldest processors of its kind. Loops that gain much from newer
// ones are compiled once more for each of those.
#pragma once

#include <type_traits>

namespace onepass::detail::inline runtime {

template <int bytes, class F>
void call_for_width(const F& f) {
  if constexpr (std::is_invocable_v<F>) {
    f();
  } else {
    f(std::integral_constant<int, bytes>());
  }
}

#if defined(__x86_64__)

template <class F>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq"), gnu::flatten]] void with_avx512(const F& f) {
  call_for_width<64>(f);
}

template <class F>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const F& f) {
  call_for_width<32>(f);
}

/// Whether vectors can compare integers of any size.
inline bool has_wide_vectors() { return __builtin_cpu_supports("avx2"); }

/// Calls `f`, which is compiled for the widest vectors that the processor has. It may take their
/// size in bytes, as a constant.
template <class F>
void with_widest_vectors(const F& f) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq"))
    return with_avx512(f);
  has_wide_vectors() ? with_avx2(f) : call_for_width<16>(f);
}

#else

inline bool has_wide_vectors() { return true; }

template <class F>
void with_widest_vectors(const F& f) {
  call_for_width<16>(f);
}

#endif

}  // namespace onepass::detail::inline runtime
