// Two libraries' maths functions on the widest vectors, for the baselines to choose from.
#pragma once

// Eigen would include OpenMP's header, for threads that the baselines start themselves.
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "bench/harness/by_hand.hpp"

namespace onepass::bench {

/// These are inlined, so their constants can stay in registers.
struct EigenMath {
  using Vector = Eigen::Array<float, sizeof(WidestFloats) / sizeof(float), 1>;

  static Vector in(WidestFloats x) { return Vector::Map(reinterpret_cast<const float*>(&x)); }
  static WidestFloats out(const Vector& x) { return load<WidestFloats>(x.data()); }

  static WidestFloats sqrt(WidestFloats x) { return out(in(x).sqrt()); }
  static WidestFloats exp(WidestFloats x) { return out(in(x).exp()); }
  static WidestFloats log(WidestFloats x) { return out(in(x).log()); }
  static WidestFloats erf(WidestFloats x) { return out(in(x).erf()); }
};

// glibc has had a vector erf since 2.35.
#if defined(__AVX2__) && __GLIBC_MINOR__ >= 35
#define ONEPASS_HAS_LIBMVEC

#ifdef __AVX512F__
#define ONEPASS_LIBMVEC(name) asm("_ZGVeN16v_" name)
#else
#define ONEPASS_LIBMVEC(name) asm("_ZGVdN8v_" name)
#endif

struct Libmvec {
  static WidestFloats sqrt(WidestFloats x) { return EigenMath::sqrt(x); }
  [[gnu::const]] static WidestFloats exp(WidestFloats x) ONEPASS_LIBMVEC("expf");
  [[gnu::const]] static WidestFloats log(WidestFloats x) ONEPASS_LIBMVEC("logf");
  [[gnu::const]] static WidestFloats erf(WidestFloats x) ONEPASS_LIBMVEC("erff");
};

#undef ONEPASS_LIBMVEC
#endif

}  // namespace onepass::bench
