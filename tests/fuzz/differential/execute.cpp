#include "execute.hpp"

#include <numeric>
#include <onepass/onepass.hpp>

#include "draft.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

/// A printed program has the same function.
std::uint64_t scramble(std::uint64_t seed, std::uint64_t i) {
  std::uint64_t x = (i + 1 + (seed << 32)) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 31) * 0xBF58476D1CE4E5B9;
  return x >> 24;
}

Shape column_major(const Shape& shape) {
  Shape strides = shape;
  std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), std::int64_t{1},
                      std::multiplies{});
  return strides;
}

Array<> apply(const Step& step, std::vector<Array<>>& arrays) {
  const auto operand = [&](std::size_t i) {
    return step.operands[i].is_array()
               ? detail::array_operand(std::move(arrays[i]))
               : detail::ArrayOperand{.scalar = scalar_of(step.operands[i].number)};
  };
  switch (arrays.size()) {
    case 1: return Array<>(array_apply(step.op, {operand(0)}, step.is_untyped));
    case 2: return Array<>(array_apply(step.op, {operand(0), operand(1)}, step.is_untyped));
    default:
      return Array<>(array_apply(step.op, {operand(0), operand(1), operand(2)}, step.is_untyped));
  }
}

Array<> copied_out(Array<> array) {
  if (detail::is_complex(array.dtype())) throw Invalid("only real numbers are copied out");
  const Shape shape = array.shape();
  const DType type = array.dtype();
  std::vector<std::uint64_t> memory(array.size() + 1);
  return test::with_type(type, [&]<class T>(T) {
    const Span span(reinterpret_cast<T*>(memory.data()), shape, column_major(shape));
    std::move(array).copy_to(span);
    return Array<>(detail::make_borrowed(raw_span(span))).copy();
  });
}

std::vector<Index> indices_of(const Step& step, const std::vector<Array<>>& arrays) {
  std::vector<Index> indices;
  std::size_t next = step.first_position();
  for (const test::Pick& pick : step.picks) {
    if (next < arrays.size() && std::holds_alternative<std::int64_t>(pick)) {
      indices.emplace_back(arrays[next++]);
    } else {
      std::visit([&](auto x) { indices.emplace_back(x); }, pick);
    }
  }
  return indices;
}

Array<> rolled(const Step& step, const Array<>& array) {
  if (step.axis < 0) return roll(array, step.list[0]);
  const std::vector<std::int64_t> shifts(step.list.begin(), step.list.end());
  std::vector<int> axes(shifts.size());
  std::iota(axes.begin(), axes.end(), step.axis);
  return roll(array, shifts, axes);
}

Array<> padded(const Step& step, const Array<>& array) {
  std::vector<std::pair<std::int64_t, std::int64_t>> widths;
  for (std::size_t i = 0; i < step.list.size(); i += 2)
    widths.emplace_back(step.list[i], step.list[i + 1]);
  if (widths.size() != array.shape().size()) throw Invalid("the ranks differ");
  if (step.amount > 0) return pad(array, widths, {static_cast<PadMode>(step.amount)});
  return pad(array, widths, {.value = scalar_of(step.operands[1].number)});
}

/// The typed interface, in which programs are printed, asks for this.
void require_one_type(std::span<const Array<>> arrays) {
  if (std::ranges::count(arrays, arrays[0].dtype(), &Array<>::dtype) < std::ssize(arrays))
    throw Invalid("the types differ");
}

void scatter(const Step& step, std::vector<Array<>>& arrays) {
  require_one_type({arrays.data(), 2});
  step.kind == K::put ? arrays[0].put(arrays[2], std::move(arrays[1]), step.axis_if_any())
                      : arrays[0].add_at(arrays[2], std::move(arrays[1]), step.axis_if_any());
}

Array<> item_of(const Array<>& array, std::int64_t place) {
  if (detail::is_complex(array.dtype()) || place >= array.size())
    throw Invalid("there is no such item");
  return test::with_type(
      array.dtype(), [&]<class T>(T) -> Array<> { return full({}, array.as<T>().item(place)); });
}

template <class F>
void attempt(const F& f) {
  try {
    f();
  } catch (const IndexError&) {
    return;
  }
}

template <class E>
bool is(const Error& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

}  // namespace

detail::Scalar scalar_of(Typed number) {
  return test::with_type(number.type,
                         [&]<class T>(T) { return detail::Scalar(static_cast<T>(number.value)); });
}

Reading reading_of(int step, const Array<>& array) {
  return {.step = step,
          .type = array.dtype(),
          .shape = array.shape(),
          .values = test::values_of(array)};
}

Reading reading_of(int step, const Error& error) {
  return {step,
          is<IndexError>(error)                            ? "IndexError"
          : is<LaunchError>(error)                         ? "LaunchError"
          : is<TypeError>(error)                           ? "TypeError"
          : is<ValueError>(error)                          ? "ValueError"
          : is<ShapeError>(error) || is<TraceError>(error) ? "a refusal"
                                                           : "a failure",
          error.what()};
}

void Executor::fill(const Step& step, void* memory) {
  const std::int64_t count = count_of(step.shape);
  test::with_type(step.type, [&]<class T>(T) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto chance = static_cast<std::int64_t>(scramble(step.name, i));
      const std::int64_t pick = step.amount > 0 ? i / step.amount : chance;
      static_cast<T*>(memory)[i] =
          step.palette.empty() ? static_cast<T>(chance % (2 * step.amount + 1) - step.amount)
                               : static_cast<T>(step.palette[pick % step.palette.size()]);
    }
  });
}

Array<> Executor::input(const Step& step) {
  void* memory = borrowed_.emplace_back(count_of(step.shape) + 1).data();
  fill(step, memory);
  const Shape strides = column_major(step.shape);
  const Array<> array(make_borrowed(detail::make_span(
      memory, step.type, step.shape, step.is_column_major ? &strides : nullptr, Target::cpu)));
  return (step.is_column_major ? array : array.copy()).to(target_);
}

Array<> Executor::perform(const Step& step, std::vector<Array<>> arrays) {
  const std::vector<std::int64_t> list(step.list.begin(), step.list.end());
  const detail::Spread spread{.ddof = step.ddof};
  switch (step.kind) {
    case K::input: return input(step);
    case K::arange:
      return Array<>(detail::make_integer_range(step.type, 0, count_of(step.shape), 1))
          .to(target_)
          .reshape(step.shape);
    case K::full:
      return Array<>(make_full("full", step.shape, scalar_of(step.operands[0].number))).to(target_);
    case K::apply: return apply(step, arrays);
    case K::cast:
      if (step.op != Op::bit_cast) return arrays[0].astype(step.type);
      return Array<>(detail::array_bit_cast(step.type, arrays[0]));
    case K::index: return arrays[0](indices_of(step, arrays));
    case K::reshape: return arrays[0].reshape(step.list);
    case K::transpose: return arrays[0].transpose(list);
    case K::broadcast: return broadcast_to(arrays[0], step.shape);
    case K::windows: return sliding_window(arrays[0], step.amount, step.axis);
    case K::take: return take(arrays[0], arrays[1], step.axis);
    case K::concatenate: require_one_type(arrays); return concatenate(arrays, step.axis);
    case K::stack: require_one_type(arrays); return stack(arrays, step.axis);
    case K::assign: {
      require_one_type({arrays.data(), 2});
      const auto assign = [&] { arrays[0].assign(indices_of(step, arrays), std::move(arrays[1])); };
      step.amount > 0 ? attempt(assign) : assign();
      return arrays[0];
    }
    case K::roll: return rolled(step, arrays[0]);
    case K::pad: return padded(step, arrays[0]);
    case K::put:
    case K::add_at:
      step.amount > 0 ? attempt([&] { scatter(step, arrays); }) : scatter(step, arrays);
      return arrays[0];
    case K::reduce:
      return Array<>(
          make_reduction(step.fold, arrays[0], list, detail::KeepDims{step.keeps_axes}, spread));
    case K::scan: return Array<>(make_scan(step.fold, arrays[0], step.axis));
    case K::rolling:
      return Array<>(make_rolling(step.fold, arrays[0], step.amount, step.axis, spread));
    case K::matmul: return matmul(arrays[0], arrays[1]);
    case K::call:
    case K::fold: return call_function(step, arrays);
    case K::launch: return launch_kernel(step, arrays, target_);
    case K::rows: return call_on_rows(step, arrays, target_);
    case K::tally: return launch_tally(step, arrays);
    case K::update:
    case K::replace: return updated(step, arrays);
    case K::memory:
    case K::borrow:
    case K::refill:
    case K::copy_to:
    case K::kernel_write: return use_memory(step, arrays);
    case K::copy: return arrays[0].copy();
    case K::copy_out: return copied_out(std::move(arrays[0])).to(target_);
    case K::begin:
    case K::end:
    case K::state:
    case K::result: throw Invalid("a loop is no single step");
    case K::item: return item_of(arrays[0], step.amount).to(target_);
    case K::attempt: attempt([&] { eval(arrays); }); break;
    case K::eval:
    case K::read: eval(arrays); break;
  }
  return arrays[0];
}

Executor::Arrays Executor::take_operands(const Program& program, std::size_t place, int scope) {
  const Step& step = program[place];
  Arrays arrays;
  for (const Operand& operand : step.operands)
    arrays.push_back(operand.is_array() ? live_.at(operand.name) : Array<>());
  for (const Operand& operand : step.operands) {
    if (operand.name >= scope && is_last_use(program, place, operand.name))
      live_.erase(operand.name);
  }
  return arrays;
}

std::size_t Executor::advance(const Program& program, std::size_t place, int scope) {
  const Step& step = program[place];
  if (step.kind == K::begin) {
    const std::size_t end = end_of(program, place);
    states_[program[end].name] = run_loop(program, place, take_operands(program, place, scope));
    std::erase_if(live_, [&](const auto& each) {
      return each.first >= scope && is_last_use(program, end, each.first);
    });
    return end + 1;
  }
  Array<> result = step.kind == K::state || step.kind == K::result
                       ? std::move(states_.at(step.operands[0].name)[step.axis])
                       : perform(step, take_operands(program, place, scope));
  if (step.kind == K::read) readings_.push_back(reading_of(step.name, result));
  if (!is_last_use(program, place, step.name)) live_.insert_or_assign(step.name, std::move(result));
  return place + 1;
}

std::vector<Reading> Executor::run(const Program& program) {
  for (std::size_t place = 0; place < program.size();) {
    const Step& step = program[place];
    try {
      place = advance(program, place, 0);
    } catch (const Error& error) {
      // The reference does not trace a tally, and shrinking may leave a body that does nothing.
      if (step.kind == K::tally && is<TraceError>(error)) throw Invalid(error.what());
      readings_.push_back(reading_of(step.name, error));
      if (step.kind != K::read) break;
      ++place;
    }
  }
  live_.clear();
  states_.clear();
  return std::move(readings_);
}

}  // namespace onepass::fuzz
