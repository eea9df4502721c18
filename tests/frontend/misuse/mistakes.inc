// Mistakes whose message matters. One case is compiled at a time.
#include <onepass/onepass.hpp>

using namespace onepass;

auto mistake(Array<float> floats, Array<double> doubles, Vectorized<float(float)> f) {
#if defined(CASE_branch_on_traced)
  return vectorize<int(int)>([](auto x) {
    if (x < 0) x = 0;
    return x;
  });
#elif defined(CASE_argument_count)
  return f(floats, floats);
#elif defined(CASE_parameter_count)
  return vectorize<int(int, int)>([](auto x) { return x; });
#elif defined(CASE_no_result)
  return vectorize<int(int)>([](auto x) { x += 1; });
#elif defined(CASE_narrowing_argument)
  return f(doubles);
#elif defined(CASE_narrowing_array)
  floats = doubles;
#elif defined(CASE_narrowing_update)
  floats += doubles;
#elif defined(CASE_compiled_reference)
  return compile([](Array<float>& a) { return a += 1; })(floats);
#elif defined(CASE_bit_cast_size)
  return bit_cast<int>(doubles);
#elif defined(CASE_float_modulo)
  return floats % 2;
#elif defined(CASE_untyped_item)
  return Array<>(floats).item(0);
#elif defined(CASE_untyped_vector)
  return Array<>(floats).to_vector();
#elif defined(CASE_borrowed_temporary)
  return borrow(std::vector<int>(3));
#elif defined(CASE_narrowing_assign)
  floats.assign({0}, doubles);
#elif defined(CASE_fractional_assign)
  auto counts = floats.astype<int>();
  counts.assign({0}, 0.5);
#elif defined(CASE_float_indices)
  return take(floats, doubles);
#elif defined(CASE_complex_maximum)
  return max(make_complex(floats, floats));
#elif defined(CASE_maximum_of_two)
  return max(floats, floats);
#elif defined(CASE_unary_reduce)
  return f.reduce(floats);
#endif
}
