// Kernels named <operation>_<type>, each of which maps two arrays to a third.
#define MAP(name, T, expression)                                           \
  extern "C" __global__ void name(const T* a, const T* b, T* out, int n) { \
    for (int i = threadIdx.x; i < n; i += blockDim.x) {                    \
      const T x = a[i], y = b[i];                                          \
      out[i] = expression;                                                 \
    }                                                                      \
  }
#define REAL(name, expression) \
  MAP(name##_f32, float, expression) MAP(name##_f64, double, expression)
#define UNARY(f) REAL(f, f(x))
#define BINARY(f) REAL(f, f(x, y))

// clang-format off
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sqrt) UNARY(cbrt)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(fabs)
UNARY(erf) UNARY(erfc) UNARY(tgamma) REAL(lgamma, lgamma(fabs(x)))
UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(nextafter)
BINARY(fmin) BINARY(fmax) BINARY(fdim) BINARY(copysign)
REAL(arithmetic, (x * y + x) / y - x) REAL(fma, fma(x, y, x))
REAL(ldexp, ldexp(x, int(fmin(fabs(y), decltype(y)(300))) - 9)) REAL(ilogb, x == 0 || !isfinite(x) ? 0 : ilogb(x))
MAP(fast_f32, float, __expf(x) + __logf(y) + __sinf(x) + __cosf(x) + __fdividef(x, y) + rsqrtf(y) + __powf(y, x) + __saturatef(x))
MAP(directed_f32, float, __fadd_ru(x, y) - __fadd_rd(x, y))
    // clang-format on
