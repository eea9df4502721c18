// A function of rows is a kernel with a thread for each row. Each of its views has three loop axes,
// z, y and x, before those that the function sees.
#include <algorithm>
#include <onepass/arrange.hpp>
#include <onepass/guvectorize.hpp>

#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/row_signature.hpp"
#include "frontend/trace/trace.hpp"

namespace onepass::detail::inline frontend {
namespace {

constexpr std::size_t loop_rank = 3;

Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

/// The loop axes of a call as the three of a grid.
struct Loops {
  /// Neighbouring axes become one if each operand has both or neither.
  explicit Loops(const RowSignature::Match& match) : own(match.loops.size()) {
    std::vector<bool> last;
    for (std::size_t axis = 0; axis < match.loop.size(); ++axis) {
      if (match.loop[axis] == 1) continue;
      std::vector<bool> has_axis;
      for (const Shape& loop : match.loops) {
        const std::size_t missing = match.loop.size() - loop.size();
        has_axis.push_back(axis >= missing && loop[axis - missing] != 1);
      }
      const auto extend = [&](Shape& shape, std::int64_t extent) {
        if (has_axis != last) shape.push_back(1);
        shape[shape.size() - 1] *= extent;
      };
      extend(grid, match.loop[axis]);
      for (std::size_t i = 0; i < own.size(); ++i)
        extend(own[i], has_axis[i] ? match.loop[axis] : 1);
      last = has_axis;
    }
    while (grid.size() < loop_rank) {
      grid = joined({1}, grid);
      for (Shape& shape : own) shape = joined({1}, shape);
    }
  }

  /// The shape with three loop axes. More than that are rare, and are flattened at the cost of a
  /// copy.
  [[nodiscard]] Shape launched(const Shape& core) const {
    return joined(grid.size() > loop_rank ? Shape{1, 1, element_count(grid)} : grid, core);
  }

  Shape grid;
  /// By operand: the grid, with 1 for the axes along which it is broadcast.
  std::vector<Shape> own;
};

}  // namespace

class RowFunction::State {
 public:
  State(std::string_view signature, std::span<const KernelParameter> parameters,
        FunctionRef<void(const Traced*)> body, std::optional<Target> target, const Options& options)
      : name(options.name.empty() ? "function of rows" : options.name),
        signature_(signature),
        parameters_(checked(parameters)),
        target_(target),
        kernel(
            parameters_,
            [&](const Traced* views) {
              narrow_to_rows(views);
              body(views);
            },
            target, named(options)) {
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      is_filled_.push_back(i >= signature_.inputs && kernel.fills_row(i));
  }

  void call(std::span<const ArrayOperand> inputs, std::span<NodePtr> outputs) const {
    std::optional<Target> found = target_;
    for (const ArrayOperand& input : inputs) {
      if (input.node == nullptr || target_) continue;
      found = preferred(found.value_or(node_of(*input.node).target), node_of(*input.node).target);
    }
    const Target target = found ? *found : default_target();
    std::vector<Array<>> arrays;
    for (const ArrayOperand& input : inputs)
      arrays.push_back(converted(input, arrays.size(), target));
    for (const NodePtr& output : outputs) {
      if (output.get() != nullptr) arrays.emplace_back(output);
    }
    std::vector<Shape> shapes(arrays.size());
    std::ranges::transform(arrays, shapes.begin(), &ArrayBase::shape);
    const RowSignature::Match match = matched(shapes);
    const Loops loops(match);
    eval(arrays);

    std::vector<NodePtr> views;
    std::int64_t row_length = 0;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Shape core = has_one_element(i) ? joined({1}, match.cores[i]) : match.cores[i];
      const Shape shape = loops.launched(core);
      row_length = std::max(row_length, element_count(core));
      views.push_back(i >= arrays.size()
                          ? new_output(i, shape, target)
                          : handle_of(broadcast_to(arrays[i].reshape(joined(loops.own[i], core)),
                                                   joined(loops.grid, core))
                                          .reshape(shape)));
    }
    std::vector<KernelArgument> arguments(views.size());
    for (std::size_t i = 0; i < views.size(); ++i) arguments[i].array = &views[i];
    const Shape grid = loops.launched({});
    kernel.launch(std::nullopt, {grid[2], grid[1], grid[0]}, arguments, row_length);
    for (std::size_t i = inputs.size(); i < views.size(); ++i)
      outputs[i - inputs.size()] = handle_of(Array<>(views[i]).reshape(match.results[i]));
  }

  const std::string name;

 private:
  [[nodiscard]] Options named(Options options) const {
    options.name = name;
    return options;
  }

  /// Whether the function sees no axis of the operand. Its view then has one of extent 1.
  [[nodiscard]] bool has_one_element(std::size_t operand) const {
    return signature_.operands[operand].size() == parameters_[operand].element.axes.size();
  }

  /// The kernel's parameters. Throws unless the function's agree with the signature.
  [[nodiscard]] std::vector<KernelParameter> checked(std::span<const KernelParameter> given) const {
    const std::size_t outputs = signature_.operands.size() - signature_.inputs;
    const auto is_misplaced = [&](const KernelParameter& parameter) {
      return parameter.is_writable !=
             std::cmp_greater_equal(&parameter - given.data(), signature_.inputs);
    };
    if (given.size() != signature_.operands.size() || std::ranges::any_of(given, is_misplaced)) {
      raise<TraceError>(
          "{}: the signature has {} inputs and {} outputs, so the function must take that many "
          "View<const T> or Expr<T>, and then a View<T> or a returned value for each output",
          name, signature_.inputs, outputs);
    }
    std::vector parameters(given.begin(), given.end());
    for (std::size_t i = 0; i < given.size(); ++i) {
      const std::vector<std::size_t>& core = signature_.operands[i];
      const Shape& inner = given[i].element.axes;
      const std::ptrdiff_t rank = std::ssize(core) - std::ssize(inner);
      bool fits = rank == given[i].rank || (rank == 0 && given[i].rank == 1);
      for (std::size_t axis = 0; fits && axis < inner.size(); ++axis)
        fits = signature_.axes[core[rank + axis]].extent == inner[axis];
      if (!fits) {
        raise<TraceError>(
            "{}: argument {} has rank {} in the signature, but its parameter has rank {}{}", name,
            i + 1, core.size(), given[i].rank,
            inner.empty() ? "" : ", and then needs the fixed axes " + ir::to_string(inner));
      }
      parameters[i].rank = std::max(given[i].rank, 1) + static_cast<int>(loop_rank);
    }
    return parameters;
  }

  /// Makes each view stand for the thread's own row. Axes of one name get the same extent, so that
  /// a loop over one needs no bounds check for another.
  void narrow_to_rows(const Traced* handles) const {
    Trace& trace = Trace::current("guvectorize");
    Builder& builder = trace.builder;
    KernelNotes& notes = trace.notes;
    notes.has_private_rows = true;
    std::vector<Value> extents(signature_.axes.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      KernelNotes::View& view = notes.view_of(trace.resolve(handles[i]));
      view.start = builder.constant(std::int64_t{0});
      for (std::size_t axis = 0; axis < loop_rank; ++axis) {
        const Value position = builder.add(Op::index, DType::int64, {}, loop_rank - 1 - axis);
        view.start = view.start + position * view.strides[axis];
      }
      view.extents.erase(view.extents.begin(), view.extents.begin() + loop_rank);
      view.strides.erase(view.strides.begin(), view.strides.begin() + loop_rank);
      view.first_site += loop_rank;

      std::int64_t fixed_units = element_count(parameters_[i].element.axes);
      for (std::size_t axis = 0; axis < view.extents.size(); ++axis) {
        Site& site = notes.sites[view.first_site + axis];
        site.axis = axis;
        site.rank = view.extents.size();
        if (has_one_element(i)) {
          view.extents[axis] = builder.constant(std::int64_t{1});
          view.strides[axis] = builder.constant(std::int64_t{0});
          continue;
        }
        const std::size_t named_axis = signature_.operands[i][axis];
        const auto& [axis_name, fixed, is_optional] = signature_.axes[named_axis];
        Value& extent = extents[named_axis];
        if (!extent) extent = fixed && !is_optional ? builder.constant(*fixed) : view.extents[axis];
        view.extents[axis] = extent;
        // A kernel is specialised for the distance between rows only if that is fixed and small.
        fixed_units *= fixed && fixed_units <= INT16_MAX ? *fixed : 0;
      }

      // All threads may have the same row, or rows that lie side by side.
      const ViewSlots& slots = notes.arguments[i];
      const std::uint32_t step = slots.stride(loop_rank - 1);
      if (has_one_element(i)) {
        std::erase_if(notes.likely_values, [&](const LikelyValue& likely) {
          return likely.slot == slots.stride(loop_rank);
        });
      }
      if (fixed_units > 0) notes.likely_values.push_back({step, fixed_units});
      if (i >= signature_.inputs) continue;
      for (const std::int64_t value : {0, 1}) notes.likely_values.push_back({step, value, false});
    }
  }

  [[nodiscard]] Array<> converted(const ArrayOperand& input, std::size_t i, Target target) const {
    const DType type = parameters_[i].element.unit;
    if (input.node == nullptr) return Array<>(constant_node(type, {}, target, input.scalar));
    const Array<> array(*input.node, input.tag);
    check_argument_fits(name, i, array.dtype(), type);
    return array.astype(type);
  }

  [[nodiscard]] RowSignature::Match matched(std::span<const Shape> shapes) const {
    try {
      return signature_.match(shapes);
    } catch (const ShapeError& error) {
      raise<ShapeError>("{}: {}", name, error.what());
    }
  }

  /// Zeros, unless the function is sure to write every element.
  [[nodiscard]] NodePtr new_output(std::size_t i, const Shape& shape, Target target) const {
    const DType type = parameters_[i].element.unit;
    check_shape(name, shape, type);
    return is_filled_[i] ? handle_of(uninitialised(type, shape, target))
                         : constant_node(type, shape, target, false);
  }

  const RowSignature signature_;
  const std::vector<KernelParameter> parameters_;
  const std::optional<Target> target_;
  std::vector<bool> is_filled_;

 public:
  const GridFunction kernel;
};

RowFunction::RowFunction(std::string_view signature, std::span<const KernelParameter> parameters,
                         FunctionRef<void(const Traced*)> body, std::optional<Target> target,
                         const Options& options)
    : state_(std::make_shared<State>(signature, parameters, body, target, options)) {}

void RowFunction::call(std::span<const ArrayOperand> inputs, std::span<NodePtr> outputs) const {
  state_->call(inputs, outputs);
}

std::string RowFunction::source(Target target) const { return state_->kernel.source(target); }

}  // namespace onepass::detail::inline frontend
