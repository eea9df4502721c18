// The array graph's payloads, printer and verifier.
#include "support/test.hpp"

// Second, or its `detail::Kernel` would hide the public one from the public headers.
#include "ir/kernel/builder.hpp"
#include "ir/planner/plan.hpp"

namespace onepass::detail {
namespace {

/// A graph that begins with %0, a float matrix of 4 by 3, and %1, five positions.
struct Graphing {
  Graphing() {
    buffer(DType::float32, {4, 3});
    buffer(DType::int64, {5});
  }

  Id buffer(DType type, const Shape& shape) {
    const Shape strides = row_major_strides(shape);
    return graph.add({Op::buffer, type}, {}, shape, strides);
  }

  Id add(Op op, std::initializer_list<Id> operands, const Shape& shape, Payload payload = {},
         DType type = DType::float32) {
    return graph.add({.op = op, .type = type, .payload = payload}, operands, shape);
  }

  Id view(Id operand, const Layout& layout) {
    return graph.add(
        {.op = Op::view, .type = DType::float32, .payload = payload::View{layout.offset}},
        std::array{operand}, layout.shape, layout.strides);
  }

  Id call(Id operand, std::uint32_t result) {
    return graph.add({.op = Op::call, .type = DType::float32, .payload = payload::Call{result}},
                     std::array{operand}, graph.shape(operand), {}, &identity);
  }

  static Function identity_function() {
    Builder builder;
    builder.statement(Op::result, {builder.add(Op::parameter, DType::float32, {}, 0)});
    return builder.finish();
  }

  static constexpr Id matrix = 0;
  static constexpr Id positions = 1;
  const Callee identity{identity_function(), "say \"x\"\n"};
  Graph graph;
};

TEST_CASE("a payload gives back what it was made from, and nothing else") {
  CHECK(Payload(payload::Constant{INT64_MIN}).constant().value == INT64_MIN);
  CHECK(Payload(payload::View{-7}).view().offset == -7);
  const Payload reduction = payload::Reduction{Fold::argmax, AxisSet{1} << 63U | 1U};
  CHECK(reduction.reduction().fold == Fold::argmax);
  CHECK(reduction.reduction().axes == (AxisSet{1} << 63U | 1U));
  CHECK_RAISES(Error, "read as another kind", reduction.take());
  CHECK_RAISES(Error, "read as another kind", Payload().call());
}

TEST_CASE_FIXTURE(Graphing, "a graph prints as a line for each node") {
  const Id flipped = view(matrix, {{4, 3}, {-3, 1}, 9});
  const Id product = add(Op::multiply, {matrix, flipped}, {4, 3});
  const Id sums = add(Op::reduce, {product}, {4}, payload::Reduction{Fold::sum, 0b10});
  const Id extent = add(Op::constant, {}, {}, payload::Constant{4}, DType::int64);
  const Id picked = add(Op::take, {sums, positions, extent}, {5}, payload::Take{0});
  graph.add_role(call(picked, 0), role::output | role::fast_math);
  verify(graph);
  CHECK(to_string(graph) == R"(%0: float32(4, 3) = buffer strides(3, 1)
%1: int64(5) = buffer strides(1)
%2: float32(4, 3) = view %0 strides(-3, 1) offset(9)
%3: float32(4, 3) = multiply %0 %2
%4: float32(4) = reduce %3 sum axes(1)
%5: int64() = constant 4
%6: float32(5) = take %4 %1 %5 axis(0)
%7: float32(5) = call %6 "say \"x\"\n" result(0) output fast_math
)");
}

TEST_CASE("the verifier names the node and the fault in a malformed graph") {
  constexpr Id matrix = Graphing::matrix;
  constexpr Id positions = Graphing::positions;
  const auto refuses = [](const char* fault, const std::function<Id(Graphing&)>& add_node) {
    Graphing made;
    const std::string message = fmt::format("{} at %{} of\n%0: float32", fault, add_node(made));
    CHECK_RAISES(Error, message.c_str(), verify(made.graph));
  };
  const auto refuses_node = [&](const char* fault, Op op, std::initializer_list<Id> operands,
                                const Shape& shape, Payload payload = {},
                                DType type = DType::float32) {
    refuses(fault, [&](Graphing& made) { return made.add(op, operands, shape, payload, type); });
  };

  refuses_node("before its user", Op::negate, {2}, {4, 3});
  refuses_node("payload does not suit the op", Op::negate, {matrix}, {4, 3}, payload::Take{0});
  refuses_node("payload does not suit the op", Op::reduce, {matrix}, {});
  refuses_node("strides do not suit the op", Op::buffer, {}, {4});
  refuses_node("callee does not suit the op", Op::call, {matrix}, {4, 3}, payload::Call{0});
  refuses_node("number of axes is wrong", Op::parameter, {}, {4});
  refuses_node("number of operands is wrong", Op::add, {matrix}, {4, 3});
  refuses_node("does not broadcast", Op::add, {matrix, matrix}, {3});
  refuses_node("type is wrong", Op::less, {matrix, matrix}, {4, 3});
  refuses_node("does not take these types", Op::bit_not, {matrix}, {4, 3});
  refuses_node("belongs in a kernel", Op::barrier, {}, {});

  refuses_node("has no such axis", Op::take, {matrix, positions}, {4, 5}, payload::Take{2});
  refuses_node("from the table's", Op::take, {matrix, positions}, {4, 5}, payload::Take{0});
  refuses_node("are not integers", Op::take, {matrix, matrix}, {4, 4, 3}, payload::Take{1});

  const auto sum = [](AxisSet axes) { return payload::Reduction{Fold::sum, axes}; };
  refuses_node("has no such axis", Op::reduce, {matrix}, {4, 3}, sum(0b100));
  refuses_node("from the operand's", Op::reduce, {matrix}, {3}, sum(0b10));
  refuses_node("has one axis", Op::scan, {matrix}, {4, 3}, sum(0b11));
  refuses_node("from the operand's", Op::scan, {matrix}, {4, 2}, sum(0b10));
  refuses_node("from the operand's", Op::rolling, {matrix}, {4, 4}, sum(0b10));
  refuses_node("number of operands is wrong", Op::reduce, {matrix}, {},
               payload::Reduction{Fold::mean, 0b11});

  refuses("outside its operand", [](Graphing& made) { return made.view(matrix, {{4}, {4}, 0}); });
  refuses("outside its operand", [](Graphing& made) { return made.view(matrix, {{4}, {-1}, 2}); });
  refuses("has no such result", [](Graphing& made) { return made.call(matrix, 1); });
}

TEST_CASE_FIXTURE(Graphing, "the planner verifies what it is given") {
  graph.add_role(view(matrix, {{13}, {1}, 0}), role::output);
  CHECK_RAISES(Error, "a view reaches outside its operand", plan(graph, {}));
}

}  // namespace
}  // namespace onepass::detail
