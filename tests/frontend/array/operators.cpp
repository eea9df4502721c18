// Every operator on every pair of types, against the C++ compiler.
#include "frontend/array/untyped.hpp"
#include "support/batch.hpp"

namespace onepass::test {
namespace {

using detail::Traced;

std::vector<Op> operators_for(DType a, DType b) {
  std::vector<Op> ops;
  std::ranges::copy_if(binary_operators, std::back_inserter(ops),
                       [&](Op op) { return oracle(op, {a}, {b}).has_value(); });
  return ops;
}

void expect_oracle(Batch& batch, const char* form, const Array<>& result, Op op, DType a, DType b,
                   const EdgePairs& pairs) {
  batch.expect(fmt::format("{}: {} {} {}", form, a, info(op).spelling, b), result,
               oracle_type(op, a, b),
               pairs.map([&](Exact x, Exact y) { return oracle_value(op, {a, x}, {b, y}); }));
}

/// Beside a 32- or 64-bit integer, the float32 of an `Array<>` counts as float64.
DType as_inferred(DType type, DType other) {
  const bool is_wide_integer = detail::is_integral(other) && detail::size_of(other) >= 4;
  return type == DType::float32 && is_wide_integer ? DType::float64 : type;
}

// Each form has operands of its own and a node for each operator. Its stages then have the same
// code as those of the other forms, and are compiled once for all three.
TEST_CASE("binary operators have C++'s type and bits, for Array<T>, Expr and Array<>" * sweep) {
  for (const DType a : real_types) {
    Batch batch;
    for (const DType b : real_types) {
      const EdgePairs pairs(a, b);
      const auto expect_all = [&](const char* form, DType left, DType right, const auto& apply) {
        const Array<> x = array_of(a, pairs.left);
        const Array<> y = array_of(b, pairs.right);
        for (const Op op : operators_for(a, b))
          expect_oracle(batch, form, apply(op, x, y), op, left, right, pairs);
      };
      expect_all("Expr", a, b, [](Op op, const Array<>& x, const Array<>& y) {
        const DType type = detail::signature(op, std::array{x.dtype(), y.dtype()}, false).result;
        return on_exprs({x, y}, {type}, [&](const Traced* in, Traced* out) {
          *out = detail::trace_apply(op, {{in[0]}, {in[1]}});
        })[0];
      });
      expect_all("Array<T>", a, b, [](Op op, const Array<>& x, const Array<>& y) {
        return on_arrays(op, false, x, y);
      });
      const bool are_integers = detail::is_integral(a) && detail::is_integral(b);
      expect_all("Array<>", as_inferred(a, b), as_inferred(b, a),
                 [&](Op op, const Array<>& x, const Array<>& y) {
                   // `Array<>` refuses to divide integers and keeps signs, as other tests show.
                   const bool differs = op == Op::divide ? are_integers
                                                         : detail::keeps_signs(op, true) &&
                                                               detail::loses_sign(std::array{a, b});
                   return on_arrays(op, !differs, x, y);
                 });
    }
    batch.check();
  }
}

TEST_CASE("Array<> refuses what C++ refuses, and division that would truncate") {
  for (const DType a : real_types) {
    for (const DType b : real_types) {
      const Array<> x = array_of(a, {1});
      const Array<> y = array_of(b, {1});
      for (const Op op : binary_operators) {
        if (oracle(op, {a}, {b})) continue;
        CHECK_RAISES(TypeError, "it takes integers", on_arrays(op, true, x, y));
      }
      if (detail::is_integral(a) && detail::is_integral(b)) {
        CHECK_RAISES(TypeError, "use true_divide or floor_divide", x / y);
      }
    }
  }
}

TEST_CASE("unary operators and casts have C++'s type and bits") {
  Batch batch;
  for (const DType type : real_types) {
    Values values = edge_values(type);
    const Values more = random_values(type, 131 - std::ssize(values), 1);
    values.insert(values.end(), more.begin(), more.end());
    const Array<> x = array_of(type, values);
    for (const Op op : unary_operators) {
      const std::optional<Typed> example = oracle(op, {type});
      if (!example) {
        CHECK_RAISES(TypeError, "operator~: not for", on_arrays(op, true, x));
        continue;
      }
      Values expected;
      for (const Exact value : values) expected.push_back(oracle_value(op, {type, value}));
      batch.expect(fmt::format("{}{}", info(op).spelling, type), on_arrays(op, false, x),
                   example->type, expected);
    }
    for (const DType to : real_types) {
      Values expected;
      for (const Exact value : values) expected.push_back(oracle_cast(value, type, to));
      batch.expect(fmt::format("{} to {}", type, to), x.astype(to), to, expected);
    }
  }
  batch.check();
}

TEST_CASE("a cast through a third type keeps both steps" * sweep) {
  for (const DType from : {DType::int8, DType::uint32, DType::int64, DType::float64}) {
    Batch batch;
    const Values values = repeated(edge_values(from), 37);
    const Array<> x = array_of(from, values);
    for (const DType via : real_types) {
      for (const DType to : {DType::bool_, DType::uint16, DType::uint64, DType::float32}) {
        Values expected;
        for (const Exact value : values) {
          expected.push_back(oracle_cast(oracle_cast(value, from, via), via, to));
        }
        batch.expect(fmt::format("{} to {} to {}", from, via, to), x.astype(via).astype(to), to,
                     expected);
      }
    }
    batch.check();
  }
}

detail::Scalar scalar_of(DType type, Exact value) {
  return with_type(type, [&]<class T>(T) { return detail::Scalar(static_cast<T>(value)); });
}

TEST_CASE("a constant operand gives what a value at run time gives" * sweep) {
  constexpr std::array ops{Op::add,    Op::multiply,   Op::divide,
                           Op::modulo, Op::shift_left, Op::shift_right};
  for (const DType type : {DType::int32, DType::uint32, DType::int64, DType::float32}) {
    Batch batch;
    const Values values = repeated(edge_values(type), 37);
    const Array<> x = array_of(type, values);
    for (const Exact number : Values{0, 1, -1, 7, 32, INT32_MIN}) {
      const Exact constant = oracle_cast(number, DType::int32, type);
      const detail::TracedOperand literal{.scalar = scalar_of(type, constant)};
      for (const Op op : ops) {
        if (!oracle(op, {type}, {type})) continue;
        const DType result = detail::signature(op, std::array{type, type}, false).result;
        const auto results = on_exprs({x}, {result, result}, [&](const Traced* in, Traced* out) {
          out[0] = detail::trace_apply(op, {{in[0]}, literal});
          out[1] = detail::trace_apply(op, {literal, {in[0]}});
        });
        Values on_right;
        Values on_left;
        for (const Exact value : values) {
          on_right.push_back(oracle_value(op, {type, value}, {type, constant}));
          on_left.push_back(oracle_value(op, {type, constant}, {type, value}));
        }
        const std::string label = fmt::format("{} {} {}", type, info(op).spelling, constant);
        batch.expect(label, results[0], type, on_right);
        batch.expect(label + ", swapped", results[1], type, on_left);
      }
    }
    batch.check();
  }
}

/// Every operator once, on operands for which C++ defines them all.
constexpr auto every_operator = [](const auto& a, const auto& b) {
  return std::tuple{a + b,
                    a - b,
                    a * b,
                    a / b,
                    a % b,
                    a & b,
                    a | b,
                    a ^ b,
                    a << b,
                    a >> b,
                    a == b,
                    a != b,
                    a<b, a <= b, a>
                        b,
                    a >= b,
                    a && b,
                    a || b,
                    +a,
                    -a,
                    ~a,
                    !a};
};

template <class... Results>
std::vector<Array<>> listed(const std::tuple<Results...>& results) {
  return std::apply([](const auto&... each) { return std::vector<Array<>>{each...}; }, results);
}

template <template <class> class Lazy, class Tuple>
struct Lifted;
template <template <class> class Lazy, class... T>
struct Lifted<Lazy, std::tuple<T...>> {
  using Type = std::tuple<Lazy<T>...>;
};

TEST_CASE("each operator's symbol means the same on numbers, arrays and traced values") {
  using Plain = decltype(every_operator(std::uint8_t{}, std::int16_t{}));
  const std::vector<std::uint8_t> left{200, 0, 5, 3};
  const std::vector<std::int16_t> right{7, 2, 5, 9};
  std::vector<Values> expected(std::tuple_size_v<Plain>);
  for (std::size_t i = 0; i < left.size(); ++i) {
    auto row = expected.begin();
    std::apply([&](auto... results) { (row++->push_back(results), ...); },
               every_operator(left[i], right[i]));
  }

  const auto on_arrays = every_operator(Array(left), Array(right));
  static_assert(std::is_same_v<decltype(on_arrays), const Lifted<Array, Plain>::Type>);
  static_assert(std::is_same_v<decltype(every_operator(Expr<std::uint8_t>(), Expr<std::int16_t>())),
                               Lifted<Expr, Plain>::Type>);
  const auto traced = vectorize<Plain(std::uint8_t, std::int16_t)>(every_operator);
  for (const std::vector<Array<>>& results : {listed(on_arrays), listed(traced(left, right))}) {
    eval(results);
    for (std::size_t i = 0; i < results.size(); ++i) CHECK(holds(results[i], expected[i]));
  }
}

constexpr auto every_update = [](auto x, const auto& y) {
  const auto before = x++;
  x += y;
  x *= y;
  x -= before;
  x <<= 2;
  x /= 3;
  x ^= y;
  x |= 64;
  x &= 1023;
  x %= 700;
  x >>= 1;
  const auto after = x--;
  --x;
  ++(++x);
  return x + after;
};

TEST_CASE("compound assignments and steps do what they do on numbers") {
  const Array<std::int16_t> x{30000, -5};
  const Array<std::int16_t> y{3, 77};
  const Values expected{static_cast<Exact>(every_update(std::int16_t{30000}, std::int16_t{3})),
                        static_cast<Exact>(every_update(std::int16_t{-5}, std::int16_t{77}))};
  CHECK(holds(every_update(x, y), DType::int32, expected));
  CHECK(holds(vectorize<int(std::int16_t, std::int16_t)>(every_update)(x, y), expected));
}

TEST_CASE("an update keeps the type of Array<T>, and widens Array<>") {
  Array<std::uint8_t> bytes{250};
  bytes += 10;
  CHECK(holds(bytes, DType::uint8, {4}));
  Array<float> floats{3};
  floats *= 0.1;
  CHECK(holds(floats, DType::float32, {static_cast<float>(3 * 0.1)}));
  Array<> inferred = Array<std::uint8_t>{250};
  inferred += 10;
  CHECK(holds(inferred, DType::int32, {260}));
}

}  // namespace
}  // namespace onepass::test
