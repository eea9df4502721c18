// The library is compiled for the oldest processors of its kind. Loops that gain much from newer
// ones are compiled once more for each of those.
#pragma once

namespace onepass::detail::inline runtime {

#if defined(__x86_64__)

template <class F>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq"), gnu::flatten]] void with_avx512(const F& f) {
  f();
}

template <class F>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const F& f) {
  f();
}

/// Whether vectors can compare integers of any size.
inline bool has_wide_vectors() { return __builtin_cpu_supports("avx2"); }

/// Calls `f`, which is compiled for the widest vectors that the processor has.
template <class F>
void with_widest_vectors(const F& f) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq"))
    return with_avx512(f);
  has_wide_vectors() ? with_avx2(f) : f();
}

#else

inline bool has_wide_vectors() { return true; }

template <class F>
void with_widest_vectors(const F& f) {
  f();
}

#endif

}  // namespace onepass::detail::inline runtime
