// What plain loops need in place of the option `flush_denormals`.
#pragma once

#ifdef __SSE2__
#include <pmmintrin.h>

/// While it lives, the thread takes subnormal numbers for zero.
class FlushToZero {
 public:
  FlushToZero() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
};
#else
struct [[maybe_unused]] FlushToZero {};
#endif
