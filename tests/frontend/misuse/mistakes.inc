// Mistakes whose message matters. One case is compiled at a time.
#include <onepass/onepass.hpp>

using namespace onepass;

auto mistake(Array<float> floats, Array<double> doubles, Vectorized<float(float)> f) {
#if defined(CASE_branch_on_traced)
  return vectorize<int(int)>([](auto x) {
    if (x < 0) x = 0;
    return x;
  });
#elif defined(CASE_plain_sum)
  return jit([](View<float> a) {
    float s = 0;
    for_(0, a.size(), [&](auto k) { s += a[k]; });
    a[0] = s;
  });
#elif defined(CASE_std_function)
  return vectorize<float(float)>([](auto x) { return std::sqrt(x); });
#elif defined(CASE_c_cast)
  return jit([](View<float> a) { a[1] = (int)a[0]; });
#elif defined(CASE_c_array)
  return jit([](View<float> a) {
    const float table[2] = {1, 2};
    a[0] = table[grid<1>()];
  });
#elif defined(CASE_vector_index)
  return vectorize<int(int)>([table = std::vector{1, 2}](auto i) { return table[i]; });
#elif defined(CASE_slice_update)
  floats(slice(0, 2)) += 1;
#elif defined(CASE_slice_assignment)
  floats(slice(0, 2)) = 1;
#elif defined(CASE_plain_vec)
  return jit([](View<Vec<float, 2>> a) { a[0] = Vec<float, 2>{grid<1>(), 0}; });
#elif defined(CASE_matrix_times_vector)
  return Mat<float, 2, 2>{} * Vec<float, 2>{};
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
#elif defined(CASE_float_atomic_or)
  return jit([](View<float> a) { atomic_or(a[0], 1); });
#elif defined(CASE_unary_reduce)
  return f.reduce(floats);
#endif
}
