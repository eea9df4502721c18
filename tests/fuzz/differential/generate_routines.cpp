// The steps around code that has tables, early returns and random numbers, and works on numbers,
// structs or rows.
#include "generator.hpp"

namespace onepass::fuzz {

Code Generator::routine_code() {
  dice_.add_routines();
  Code code;
  if (dice_.one_in(4)) {
    dice_.add_denormals();
    code.flushes = !dice_.one_in(5);
  }
  code.constant_type = dice_.real_type();
  // A CPU keeps a short table in registers.
  code.constants.resize(dice_.one_of({1, 2, 4, 7, 8, 16, 17, 32, 33, 64, 200}));
  for (Exact& each : code.constants) each = dice_.number(code.constant_type).value;
  return code;
}

void Generator::routine() {
  Code code = routine_code();
  if (dice_.one_in(2)) {
    code.is_sized_at_launch = true;
    return launch(dice_.between(1, 6), false, code);
  }
  // The steps before and after the call are fused with it, and must keep their subnormal numbers.
  const auto scaled = [&](const Named& x) {
    const Operand factor{.number = dice_.number(x.type)};
    return dice_.one_in(3) ? draft_.apply(Op::multiply, {x, factor}) : x;
  };
  const Shape shape{dice_.between(1, 100)};
  const Named x = scaled(draft_.input(dice_.real_type(), shape));
  const Named y = draft_.input(dice_.real_type(), shape);
  code.variables = {x.type, y.type};
  generate_function(dice_, code, dice_.between(1, 6));
  const Named result = draft_.add({.kind = Step::Kind::call,
                                   .operands{x, y},
                                   .type = code.variables.back(),
                                   .shape = shape,
                                   .code = code});
  draft_.may_fail(result);
  draft_.may_fail(scaled(result));
}

void Generator::records() {
  Code code = routine_code();
  // Not every byte is a `bool`.
  const auto field_type = [&] { return test::real_types[dice_.between(1, 10)]; };
  Record& record = code.record;
  record.fields.assign(dice_.one_of({2, 2, 3, 3, 4, 4, 5, 6, 8, 9}), field_type());
  if (dice_.one_in(2)) std::ranges::generate(record.fields, field_type);
  record.has_unlisted_member = dice_.one_in(4);
  record.from_stride = dice_.one_of({1, 1, 1, 1, 2, 0, -1});
  record.to_stride = dice_.one_of({1, 1, 1, 1, 2, 3, -1});
  record.from_is_constant = dice_.one_in(5);
  launch(dice_.between(1, 5), false, code);
}

void Generator::rows() {
  Step step{.kind = Step::Kind::rows, .code = routine_code()};
  // A loop is unrolled up to 16 times, and 16 rows fill a vector.
  const int length = dice_.one_in(8) ? dice_.between(1, 6) : dice_.between(6, 70);
  Shape batch;
  for (int rank = dice_.one_of({0, 1, 1, 1, 1, 2, 2, 3}); rank > 0; --rank)
    batch.push_back(dice_.between(1, rank == 1 ? 40 / count_of(batch) + 1 : 3));
  dice_.shuffle(batch);

  const auto argument = [&](DType type, const Shape& core, bool broadcasts) {
    Shape shape;
    for (const std::int64_t extent : batch) {
      if (broadcasts && shape.empty() && dice_.one_in(6)) continue;
      shape.push_back(broadcasts && dice_.one_in(6) ? 1 : extent);
    }
    for (const std::int64_t extent : core) shape.push_back(extent);
    const Named x = draft_.noise(type, shape, dice_.one_of({5, 70}));
    return !shape.empty() && dice_.one_in(6) ? draft_.index(x, {slice({}, {}, -1)}) : x;
  };
  const Named line = argument(dice_.real_type(), {length}, true);
  const Named table = argument(dice_.real_type(), {2, length}, true);
  const Named scalars = argument(DType::int32, {}, true);
  step.operands = {line, table, scalars};
  step.code.line = line.type;
  step.code.table = table.type;
  step.code.has_fixed_length = dice_.one_in(4);
  generate_rows(dice_, step.code, dice_.between(1, 3));
  if (dice_.one_in(4)) step.operands.push_back(argument(step.code.out, {length}, false));

  step.type = step.code.out;
  step.shape = batch;
  step.shape.push_back(length);
  draft_.add(step);
}

}  // namespace onepass::fuzz
