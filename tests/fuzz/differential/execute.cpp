#include "execute.hpp"

#include <map>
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

std::vector<Index> indices_of(const test::Picks& picks) {
  std::vector<Index> indices;
  for (const test::Pick& pick : picks) std::visit([&](auto x) { indices.emplace_back(x); }, pick);
  return indices;
}

/// The typed interface, in which programs are printed, asks for this.
void require_one_type(const std::vector<Array<>>& arrays) {
  if (arrays[0].dtype() != arrays[1].dtype()) throw Invalid("the types differ");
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
    case K::cast: return arrays[0].astype(step.type);
    case K::index: return arrays[0](indices_of(step.picks));
    case K::reshape: return arrays[0].reshape(step.list);
    case K::transpose: return arrays[0].transpose(list);
    case K::broadcast: return broadcast_to(arrays[0], step.shape);
    case K::windows: return sliding_window(arrays[0], step.amount, step.axis);
    case K::take: return take(arrays[0], arrays[1], step.axis);
    case K::concatenate: require_one_type(arrays); return concatenate(arrays, step.axis);
    case K::stack: require_one_type(arrays); return stack(arrays, step.axis);
    case K::assign:
      require_one_type(arrays);
      arrays[0].assign(indices_of(step.picks), std::move(arrays[1]));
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
    case K::eval:
    case K::read: eval(arrays); break;
  }
  return arrays[0];
}

std::vector<Reading> Executor::run(const Program& program) {
  std::map<int, Array<>> live;
  std::vector<Reading> readings;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    std::vector<Array<>> arrays(step.operands.size());
    std::ranges::transform(step.operands, arrays.begin(), [&](const Operand& operand) {
      return operand.is_array() ? live.at(operand.name) : Array<>();
    });
    for (const Operand& operand : step.operands) {
      if (is_last_use(program, i, operand.name)) live.erase(operand.name);
    }
    try {
      Array<> result = perform(step, std::move(arrays));
      if (step.kind == K::read) readings.push_back(reading_of(step.name, result));
      if (!is_last_use(program, i, step.name)) live.emplace(step.name, std::move(result));
    } catch (const Error& error) {
      // The reference does not trace a tally, and shrinking may leave a body that does nothing.
      if (step.kind == K::tally && is<TraceError>(error)) throw Invalid(error.what());
      readings.push_back(reading_of(step.name, error));
      if (step.kind != K::read) break;
    }
  }
  return readings;
}

}  // namespace onepass::fuzz
