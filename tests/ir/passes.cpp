// The passes, seen through the printer, and folding against the C++ compiler.
#include "ir/passes/passes.hpp"

#include "ir/kernel/apply.hpp"
#include "ir/planner/index_space.hpp"
#include "support/oracle.hpp"
#include "support/test.hpp"

namespace onepass::detail {
namespace {

using test::Exact;

struct Writing {
  Value parameter(DType type) { return builder.add(Op::parameter, type, {}, parameters++); }
  void give(Value value) { builder.statement(Op::result, {value}, results++); }

  Value variable(Value initial) { return builder.add(Op::variable, initial.type(), {initial}); }
  Value read(Value variable) { return builder.add(Op::read, variable.type(), {variable}); }

  [[nodiscard]] std::int64_t count_after_lowering(Op op) const {
    return std::ranges::count(lower(builder.function(), true).code, op, &Instruction::op);
  }
  [[nodiscard]] std::string lowered() const {
    return "\n" + to_string(lower(builder.function(), true));
  }

  Builder builder;
  int parameters = 0;
  int results = 0;
};

TEST_CASE_FIXTURE(Writing, "equal values get one number, and unused ones go") {
  const Value a = parameter(DType::float32);
  const Value b = parameter(DType::float32);
  static_cast<void>(a / b);
  const Value sum = a + b;
  give(sum * (b + a));
  CHECK(lowered() == R"(
  %0: float32 = parameter #0
  %1: float32 = parameter #1
  %2: float32 = add %0 %1
  %3: float32 = multiply %2 %2
  result %3 #0
)");
}

TEST_CASE("division by a multiplication is exact, for indices of 31 and of 62 bits") {
  for (const std::int64_t bound : {std::int64_t{INT32_MAX}, std::int64_t{1} << 62}) {
    std::vector<std::int64_t> divisors{1,    2, 3, 7, 641, 4096, 4097, bound / 2, bound / 2 + 2,
                                       bound};
    for (const Exact value : test::random_values(DType::uint64, 40, 1))
      divisors.push_back(1 +
                         (static_cast<std::int64_t>(value / 2) % bound >> divisors.size() % 30));
    for (const std::int64_t divisor : divisors) {
      const std::int64_t last = (bound - 1) / divisor * divisor;
      for (const std::int64_t number :
           {divisor - 1, std::max<std::int64_t>(last - 1, 0), last, bound - 1}) {
        Writing writing;
        Builder& builder = writing.builder;
        writing.give(divide_by(builder.constant(number), divisor, bound,
                               [&](Size argument) { return builder.constant(argument.fixed()); }));
        CAPTURE(number);
        CAPTURE(divisor);
        CHECK(lower(builder.function(), true)[0].immediate == number / divisor);
      }
    }
  }
}

TEST_CASE_FIXTURE(Writing, "order, type and the sign of zero keep values apart") {
  const Value a = parameter(DType::float64);
  const Value b = parameter(DType::float64);
  for (const Value value : {a - b, b - a, a.like(0), a.like(-0.0), builder.constant(0)})
    give(value);
  CHECK(count_after_lowering(Op::subtract) == 2);
  CHECK(count_after_lowering(Op::constant) == 3);
}

TEST_CASE_FIXTURE(Writing, "identities hold for integers, and not for floats") {
  for (const DType type : {DType::int32, DType::float32}) {
    const Value x = parameter(type);
    give((x + x.like(0)) * x.like(1));
  }
  CHECK(count_after_lowering(Op::add) == 1);
  CHECK(count_after_lowering(Op::multiply) == 1);
}

TEST_CASE_FIXTURE(Writing, "functions whose last bits depend on the target are not folded") {
  give(primitive(Op::exp, {builder.constant(2.0)}));
  give(primitive(Op::sqrt, {builder.constant(2.0)}));
  CHECK(count_after_lowering(Op::exp) == 1);
  CHECK(count_after_lowering(Op::sqrt) == 0);
}

TEST_CASE_FIXTURE(Writing, "only fast_math contracts") {
  const Value x = parameter(DType::float32);
  const Value y = parameter(DType::float32);
  const Value strict_product = x * y;
  give(strict_product + y);
  builder.set_float_mode({.fast_math = true});
  give(strict_product + x);
  CHECK(count_after_lowering(Op::fma) == 0);
  give(y - x * x);
  CHECK(count_after_lowering(Op::fma) == 1);
}

TEST_CASE_FIXTURE(Writing, "loads are not merged across a store") {
  const Value memory = builder.add(Op::buffer, DType::int32, {});
  const Value at = builder.constant(std::int64_t{0});
  const Value before = builder.add(Op::load, DType::int32, {memory, at});
  builder.statement(Op::store, {memory, at, before.like(1)});
  give(before + builder.add(Op::load, DType::int32, {memory, at}));
  CHECK(count_after_lowering(Op::load) == 2);
  CHECK(count_after_lowering(Op::store) == 1);
}

TEST_CASE_FIXTURE(Writing, "variables vanish from straight code, and regions without effect go") {
  const Value x = parameter(DType::int32);
  const Value kept = variable(x);
  const Value unread = variable(x);
  builder.statement(Op::assign, {kept, read(kept) * x});
  builder.statement(Op::if_, {x < x.like(0)});
  builder.statement(Op::assign, {unread, x.like(7)});
  builder.statement(Op::end);
  give(read(kept));
  CHECK(lowered() == R"(
  %0: int32 = parameter #0
  %1: int32 = multiply %0 %0
  result %1 #0
)");
}

TEST_CASE_FIXTURE(Writing, "a variable that a loop assigns is read anew on each pass") {
  const Value limit = parameter(DType::int32);
  const Value count = variable(limit.like(1));
  const Value loop = builder.statement(Op::loop);
  builder.statement(Op::if_, {limit < read(count)});
  builder.statement(Op::leave, {loop});
  builder.statement(Op::end);
  builder.statement(Op::assign, {count, read(count) * limit.like(2)});
  builder.statement(Op::end);
  give(read(count));
  CHECK(lowered() == R"(
  %0: int32 = parameter #0
  %1: int32 = constant 1
  %2: int32 = variable %1
  %3: loop
    %4: int32 = read %2
    %5: bool = less %0 %4
    if %5
      leave %3
    end
    %9: int32 = constant 2
    %10: int32 = multiply %4 %9
    assign %2 %10
  end
  %13: int32 = read %2
  result %13 #0
)");
}

TEST_CASE_FIXTURE(Writing, "a value from one arm is not reused in the other") {
  const Value x = parameter(DType::int32);
  const Value result = variable(x);
  builder.statement(Op::if_, {x < x.like(0)});
  builder.statement(Op::assign, {result, x * x});
  builder.statement(Op::else_);
  builder.statement(Op::assign, {result, -(x * x)});
  builder.statement(Op::end);
  give(read(result));
  CHECK(count_after_lowering(Op::multiply) == 2);
}

TEST_CASE_FIXTURE(Writing, "a complex value becomes two real ones") {
  const Value z = parameter(DType::complex64);
  give(builder.add(Op::real, DType::float32, {z * z}));
  CHECK(count_after_lowering(Op::multiply) == 2);
  CHECK(lowered().find("complex") == std::string::npos);
}

Value constant(Builder& builder, DType type, Exact value) {
  return test::with_type(type, [&]<class T>(T) { return builder.constant(static_cast<T>(value)); });
}

/// The constants that the function's results fold to.
test::Values folded(const Function& function) {
  const Function simple = simplify(function);
  test::Values values;
  for (const Instruction& instruction : simple.code) {
    if (instruction.op != Op::result) continue;
    const Instruction& result = simple[instruction.operands[0]];
    if (result.op != Op::constant) break;
    values.push_back(test::with_type(
        result.type, [&]<class T>(T) -> Exact { return from_bits<T>(result.immediate); }));
  }
  return values;
}

TEST_CASE("every operator and cast folds to what C++ gives") {
  for (const DType a : test::real_types) {
    for (const DType b : test::real_types) {
      INFO(a, " with ", b);
      Writing writing;
      test::Values expected;
      for (const Exact x : test::edge_values(a)) {
        const Value left = constant(writing.builder, a, x);
        writing.give(left.to(b));
        expected.push_back(test::oracle_cast(x, a, b));
        for (const Exact y : test::edge_values(b)) {
          const std::array operands{left, constant(writing.builder, b, y)};
          for (const Op op : test::binary_operators) {
            const std::optional<test::Typed> answer = test::oracle(op, {a, x}, {b, y});
            if (!answer) continue;
            writing.give(detail::apply(op, operands));
            expected.push_back(answer->value);
          }
        }
      }
      CHECK(test::identical(folded(writing.builder.function()), expected));
    }
  }
}

}  // namespace
}  // namespace onepass::detail
