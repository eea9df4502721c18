#include <onepass/onepass.hpp>

onepass::Array<float> multiply(const onepass::Array<float>& a, const onepass::Array<float>& b) {
  return onepass::vectorize<float(float, float)>([](auto x, auto y) { return x * y; })(a, b);
}
