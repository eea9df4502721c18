// The verifier refuses each way in which a function can be malformed.
#include "ir/kernel/builder.hpp"
#include "support/test.hpp"

namespace onepass::detail {
namespace {

/// A well-formed start, to which each case adds its fault.
struct Malformed {
  Malformed() { verify(builder.function()); }

  void check_refused(const char* reason) const {
    CHECK_RAISES(Error, reason, verify(builder.function()));
  }

  Builder builder;
  Value integer = builder.add(Op::parameter, DType::int32, {}, 0);
  Value real = builder.add(Op::parameter, DType::float32, {}, 1);
  Value condition = integer < integer.like(0);
  Value index = builder.constant(std::int64_t{0});
  Value input = builder.add(
      {.op = Op::buffer, .type = DType::int32, .flags = flag::read_only, .immediate = 2});
};

TEST_CASE_FIXTURE(Malformed, "the verifier refuses wrong types") {
  SUBCASE("mixed operands") { static_cast<void>(integer + real); }
  SUBCASE("a mixed comparison") { static_cast<void>(integer < real); }
  SUBCASE("a condition that is no bool") { select(integer, real, real); }
  SUBCASE("a narrow index") { builder.add(Op::load, DType::int32, {input, integer}); }
  SUBCASE("an assignment that would convert") {
    builder.statement(Op::assign, {builder.add(Op::variable, DType::int32, {integer}), real});
  }
  check_refused("an operand has the wrong type");
}

TEST_CASE_FIXTURE(Malformed, "the verifier refuses operands that are out of scope") {
  SUBCASE("a later instruction") { primitive(Op::add, {integer, Value{&builder, 99}}); }
  SUBCASE("a value from a closed region") {
    builder.statement(Op::if_, {condition});
    const Value inner = -integer;
    builder.statement(Op::end);
    static_cast<void>(-inner);
  }
  SUBCASE("a loop that has ended") {
    const Value loop = builder.statement(Op::loop);
    builder.statement(Op::end);
    builder.statement(Op::leave, {loop});
  }
  check_refused("an operand is not in scope");
}

TEST_CASE_FIXTURE(Malformed, "the verifier refuses regions that do not nest") {
  SUBCASE("no end") {
    builder.statement(Op::if_, {condition});
    check_refused("a region has no end");
  }
  SUBCASE("no start") {
    builder.statement(Op::end);
    check_refused("no region is open");
  }
  SUBCASE("else in a loop") {
    builder.statement(Op::loop);
    builder.statement(Op::else_);
    check_refused("else outside an if");
  }
}

TEST_CASE_FIXTURE(Malformed, "the verifier refuses misused memory") {
  SUBCASE("memory as a number") {
    static_cast<void>(input + integer);
    check_refused("not a value");
  }
  SUBCASE("a number as memory") {
    builder.add(Op::load, DType::int32, {integer, index});
    check_refused("not memory");
  }
  SUBCASE("a number as a variable") {
    builder.statement(Op::assign, {integer, integer});
    check_refused("not a variable");
  }
  SUBCASE("a write to an input") {
    builder.statement(Op::store, {input, index, integer});
    check_refused("a write to read-only memory");
  }
}

TEST_CASE_FIXTURE(Malformed, "the verifier refuses what emitters do not know, and shows where") {
  SUBCASE("a composite op") {
    primitive(Op::minimum, {real, real});
    check_refused("a composite op was not expanded at %6");
    check_refused("%5: int32 = buffer #2 read_only\n  %6: float32 = minimum %1 %1");
  }
  SUBCASE("a complex value") {
    builder.add(Op::make_complex, DType::complex64, {real, real});
    check_refused("a complex value was not split");
  }
  SUBCASE("a missing operand") {
    primitive(Op::add, {real});
    check_refused("too few operands");
  }
}

}  // namespace
}  // namespace onepass::detail
