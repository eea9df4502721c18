#include "frontend/language/twin.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "frontend/array/broadcast.hpp"
#include "frontend/array/untyped.hpp"

namespace onepass::test {
namespace {

using Line = std::span<const Exact>;

std::string text_of(const Shape& shape) { return fmt::format("{{{}}}", fmt::join(shape, ", ")); }

std::string text_of(const Picks& picks) {
  const auto bound = [](std::optional<std::int64_t> x) { return x ? std::to_string(*x) : ""; };
  std::string text;
  for (const Pick& pick : picks) {
    if (!text.empty()) text += ", ";
    if (const auto* position = std::get_if<std::int64_t>(&pick)) {
      text += std::to_string(*position);
    } else if (const auto* range = std::get_if<slice>(&pick)) {
      text += fmt::format("{}:{}:{}", bound(range->start), bound(range->stop), range->step);
    } else {
      text += std::holds_alternative<detail::NewAxis>(pick) ? "newaxis" : "...";
    }
  }
  return "[" + text + "]";
}

std::vector<Index> indices_of(const Picks& picks) {
  std::vector<Index> indices;
  for (const Pick& pick : picks) std::visit([&](auto x) { indices.emplace_back(x); }, pick);
  return indices;
}

std::int64_t wrapped(std::int64_t index, std::int64_t extent) {
  return index < 0 ? index + extent : index;
}

/// The value of `element` at each position, in row-major order.
Values tabulate(const Shape& shape, const std::function<Exact(const Shape&)>& element) {
  Values values(count_of(shape));
  Shape position(std::vector<std::int64_t>(shape.size()));
  for (Exact& value : values) {
    value = element(position);
    for (auto axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis]) break;
      position[axis] = 0;
    }
  }
  return values;
}

/// The positions that Python's slice picks, found by walking.
std::vector<std::int64_t> walk(const slice& range, std::int64_t extent) {
  const bool forwards = range.step > 0;
  const std::int64_t first = forwards ? 0 : extent - 1;
  const std::int64_t start = range.start ? wrapped(*range.start, extent) : first;
  std::vector<std::int64_t> positions;
  std::int64_t passed = 0;
  for (std::int64_t i = first; i >= 0 && i < extent; i += forwards ? 1 : -1) {
    if (forwards ? i < start : i > start) continue;
    if (range.stop) {
      const std::int64_t stop = wrapped(*range.stop, extent);
      if (forwards ? i >= stop : i <= stop) break;
    }
    if (passed++ % range.step == 0) positions.push_back(i);
  }
  return positions;
}

/// The shape of `a[picks]`, and the flat position in `a` of each of its elements.
std::pair<Shape, std::vector<std::int64_t>> select(const Shape& shape, Picks picks) {
  const auto is_rest = [](const Pick& x) { return std::holds_alternative<detail::Ellipsis>(x); };
  const auto named = std::ranges::count_if(picks, [](const Pick& x) { return x.index() < 2; });
  auto rest = std::ranges::find_if(picks, is_rest);
  if (rest != picks.end()) rest = picks.erase(rest);
  picks.insert(rest, shape.size() - named, slice());

  Shape result;
  std::vector<std::int64_t> offsets{0};
  std::size_t axis = 0;
  for (const Pick& pick : picks) {
    if (std::holds_alternative<detail::NewAxis>(pick)) {
      result.push_back(1);
      continue;
    }
    const std::int64_t extent = shape[axis++];
    const auto* range = std::get_if<slice>(&pick);
    const auto positions =
        range ? walk(*range, extent) : std::vector{wrapped(std::get<0>(pick), extent)};
    if (range) result.push_back(std::ssize(positions));
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (const std::int64_t position : positions) offsets.push_back(outer * extent + position);
    }
  }
  return {result, offsets};
}

/// `a[..., i, ...]` is at `(outer * extent + i) * inner + k`.
struct Lines {
  Lines(const Shape& shape, std::int64_t axis) : extent(shape[axis]) {
    for (std::int64_t i = 0; i < std::ssize(shape); ++i) {
      if (i != axis) (i < axis ? outer : inner) *= shape[i];
    }
  }

  /// Replaces each line along the axis by one of this length.
  Values map(const Values& values, std::int64_t length,
             const std::function<Exact(Line, std::int64_t)>& element) const {
    Values result(outer * length * inner);
    Values line(extent);
    for (std::int64_t o = 0; o < outer; ++o) {
      for (std::int64_t k = 0; k < inner; ++k) {
        for (std::int64_t i = 0; i < extent; ++i) line[i] = values[(o * extent + i) * inner + k];
        for (std::int64_t i = 0; i < length; ++i) {
          result[(o * length + i) * inner + k] = element(line, i);
        }
      }
    }
    return result;
  }

  std::int64_t outer = 1;
  std::int64_t extent;
  std::int64_t inner = 1;
};

DType result_type(std::string_view name, DType type) {
  if (name == "any" || name == "all") return DType::bool_;
  if (name.starts_with("arg") || name == "count_nonzero") return DType::int64;
  if (name.ends_with("min") || name.ends_with("max")) return type;
  if (detail::is_floating(type)) return type == DType::float64 ? type : DType::float32;
  if (name.ends_with("sum") || name == "prod") {
    return detail::is_unsigned(type) ? DType::uint64 : DType::int64;
  }
  return DType::float64;
}

double ulps_of(std::string_view name, std::int64_t length) {
  if (name == "var" || name == "stddev") return 16 + std::sqrt(length);
  return name.ends_with("mean") ? 1 : 0;
}

/// A sum or product in the result's type, which wraps if it is an integer.
Exact combine(bool multiplies, DType type, Exact a, Exact b) {
  if (detail::is_floating(type)) return multiplies ? a * b : a + b;
  const auto bits = [](Exact x) {
    return x < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(x))
                 : static_cast<std::uint64_t>(x);
  };
  const std::uint64_t result = multiplies ? bits(a) * bits(b) : bits(a) + bits(b);
  return type == DType::uint64 ? Exact(result) : Exact(static_cast<std::int64_t>(result));
}

Exact fold(std::string_view name, DType type, Line line) {
  const auto count = static_cast<Exact>(line.size());
  if (name.starts_with("nan")) {
    Values numbers(line.begin(), line.end());
    std::erase_if(numbers, [](Exact x) { return std::isnan(x); });
    return numbers.empty() && name != "nansum" ? not_a_number : fold(name.substr(3), type, numbers);
  }
  if (name.ends_with("min") || name.ends_with("max")) {
    auto best = std::ranges::find_if(line, [](Exact x) { return std::isnan(x); });
    if (best == line.end()) {
      best =
          name.ends_with("min") ? std::ranges::min_element(line) : std::ranges::max_element(line);
    }
    return name.starts_with("arg") ? static_cast<Exact>(best - line.begin()) : *best;
  }
  if (name == "sum" || name == "prod") {
    const bool multiplies = name == "prod";
    Exact result = multiplies;
    for (const Exact x : line) result = combine(multiplies, type, result, x);
    return result;
  }
  if (name == "mean") return fold("sum", type, line) / count;
  if (name == "stddev") return std::sqrt(fold("var", type, line));
  if (name == "var") {
    const Exact mean = fold("mean", type, line);
    Exact squares = 0;
    for (const Exact x : line) squares += (x - mean) * (x - mean);
    return squares / count;
  }
  const auto zeros = static_cast<Exact>(std::ranges::count(line, 0));
  return name == "any" ? zeros < count : name == "all" ? zeros == 0 : count - zeros;
}

Array<> call_reduction(std::string_view name, const Array<>& array, const AxisList& axes,
                       detail::KeepDims keep) {
#define CALL(f) \
  if (name == #f) return f(array, axes, keep);
  CALL(sum) CALL(prod) CALL(min) CALL(max) CALL(mean) CALL(var) CALL(stddev) CALL(argmin);
  CALL(argmax) CALL(any) CALL(all) CALL(count_nonzero) CALL(nansum) CALL(nanmin) CALL(nanmax);
  CALL(nanmean);
#undef CALL
  throw std::invalid_argument(std::string(name));
}

Array<> call_rolling(std::string_view name, const Array<>& array, std::int64_t window, int axis) {
  if (name == "min") return rolling_min(array, window, axis);
  if (name == "max") return rolling_max(array, window, axis);
  if (name == "sum") return rolling_sum(array, window, axis);
  if (name == "mean") return rolling_mean(array, window, axis);
  return rolling_stddev(array, window, axis);
}

Twin join(const char* name, Array<> array, const std::vector<Twin>& parts, int axis) {
  Twin result{std::move(array), "", parts[0].type, parts[0].shape, {}};
  const std::int64_t along = wrapped(axis, result.rank());
  result.shape[along] = 0;
  for (const Twin& part : parts) {
    result.shape[along] += part.shape[along];
    result.text += part.text + ", ";
  }
  result.text = fmt::format("{}({}{})", name, result.text, axis);
  result.values = tabulate(result.shape, [&](Shape position) {
    const Twin* part = parts.data();
    for (; position[along] >= part->shape[along]; ++part) position[along] -= part->shape[along];
    return part->at(position);
  });
  return result;
}

std::vector<Array<>> arrays_of(const std::vector<Twin>& twins) {
  std::vector<Array<>> arrays;
  arrays.reserve(twins.size());
  for (const Twin& twin : twins) arrays.push_back(twin.array);
  return arrays;
}

}  // namespace

Shape common_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Shape result = a;
  for (std::size_t back = 1; back <= b.size(); ++back) {
    if (a[a.size() - back] == 1) result[a.size() - back] = b[b.size() - back];
  }
  return result;
}

Exact Twin::at(const Shape& position) const {
  std::int64_t offset = 0;
  for (int axis = 0; axis < rank(); ++axis) offset = offset * shape[axis] + position[axis];
  return values.at(offset);
}

Twin Twin::operator[](const Picks& picks) const {
  const auto [picked, offsets] = select(shape, picks);
  Twin result{array(indices_of(picks)), text + text_of(picks), type, picked, {}, ulps};
  for (const std::int64_t offset : offsets) result.values.push_back(values.at(offset));
  return result;
}

Twin Twin::reshape(const Shape& wanted) const {
  Twin result{
      array.reshape(wanted), text + ".reshape" + text_of(wanted), type, wanted, values, ulps};
  for (std::int64_t& extent : result.shape) {
    if (extent == -1) extent = std::ssize(values) / -count_of(wanted);
  }
  return result;
}

Twin Twin::transpose(const AxisList& axes) const {
  Twin result{array.transpose(axes), fmt::format("{}.transpose{}", text, axes), type, {}, {}, ulps};
  for (const int axis : axes) result.shape.push_back(shape[wrapped(axis, rank())]);
  result.values = tabulate(result.shape, [&](const Shape& position) {
    Shape source = position;
    for (int i = 0; i < rank(); ++i) source[wrapped(axes[i], rank())] = position[i];
    return at(source);
  });
  return result;
}

Twin Twin::transpose() const {
  AxisList reversed(rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Twin result = transpose(reversed);
  result.array = array.transpose();
  return result;
}

Twin Twin::broadcast_to(const Shape& wanted) const {
  return {onepass::broadcast_to(array, wanted),
          text + ".broadcast_to" + text_of(wanted),
          type,
          wanted,
          broadcast(values, shape, wanted),
          ulps};
}

Twin Twin::sliding_window(std::int64_t window, int axis) const {
  Twin result{onepass::sliding_window(array, window, axis),
              fmt::format("{}.sliding_window({}, {})", text, window, axis),
              type,
              shape,
              {},
              ulps};
  const std::int64_t along = wrapped(axis, rank());
  result.shape[along] -= window - 1;
  result.shape.push_back(window);
  result.values = tabulate(result.shape, [&](Shape position) {
    position[along] += position[rank()];
    return at(position);
  });
  return result;
}

Twin Twin::take(const Twin& indices, std::optional<int> axis) const {
  Twin result{onepass::take(array, indices.array, axis),
              fmt::format("{}.take({}, {})", text, indices.text, axis ? std::to_string(*axis) : ""),
              type,
              {},
              {},
              ulps};
  const Shape from = axis ? shape : Shape{values.size()};
  const std::int64_t along = wrapped(axis.value_or(0), std::ssize(from));
  std::vector<std::int64_t> extents(from.begin(), from.end());
  extents.insert(extents.erase(extents.begin() + along), indices.shape.begin(),
                 indices.shape.end());
  result.shape = extents;
  result.values =
      Lines(from, along).map(values, std::ssize(indices.values), [&](Line line, std::int64_t i) {
        return line[wrapped(static_cast<std::int64_t>(indices.values[i]), std::ssize(line))];
      });
  return result;
}

void Twin::assign(const Picks& picks, const Twin& source) {
  const auto [picked, offsets] = select(shape, picks);
  const Values written = broadcast(source.values, source.shape, picked);
  for (std::size_t i = 0; i < offsets.size(); ++i) values.at(offsets[i]) = written[i];
  array.assign(indices_of(picks), source.array);
  text = fmt::format("({} with {} = {})", text, text_of(picks), source.text);
}

Twin Twin::concatenate(const std::vector<Twin>& parts, int axis) {
  return join("concatenate", onepass::concatenate(arrays_of(parts), axis), parts, axis);
}

Twin Twin::stack(const std::vector<Twin>& parts, int axis) {
  std::vector<Twin> raised = parts;
  for (Twin& part : raised) {
    std::vector<std::int64_t> extents(part.shape.begin(), part.shape.end());
    extents.insert(extents.begin() + wrapped(axis, part.rank() + 1), 1);
    part.shape = extents;
  }
  return join("stack", onepass::stack(arrays_of(parts), axis), raised, axis);
}

Twin Twin::astype(DType wanted) const {
  Twin result{array.astype(wanted), fmt::format("{}({})", wanted, text), wanted, shape, values};
  for (Exact& value : result.values) value = oracle_cast(value, type, wanted);
  return result;
}

Twin Twin::apply(Op op, const Twin& other) const {
  Twin result{on_arrays(op, false, array, other.array),
              fmt::format("({} {} {})", text, detail::info(op).spelling, other.text),
              oracle_type(op, type, other.type),
              common_shape(shape, other.shape),
              {}};
  std::ranges::transform(
      broadcast(values, shape, result.shape), broadcast(other.values, other.shape, result.shape),
      std::back_inserter(result.values),
      [&](Exact x, Exact y) { return oracle_value(op, {type, x}, {other.type, y}); });
  return result;
}

Twin Twin::choose(const Twin& a, const Twin& b) const {
  if (a.type != b.type) throw std::invalid_argument("the arms of choose differ in type");
  Twin result{on_arrays(Op::where, false, array, a.array, b.array),
              fmt::format("where({}, {}, {})", text, a.text, b.text),
              a.type,
              common_shape(shape, common_shape(a.shape, b.shape)),
              {}};
  const std::array arms{broadcast(b.values, b.shape, result.shape),
                        broadcast(a.values, a.shape, result.shape)};
  for (const Exact holds : broadcast(values, shape, result.shape)) {
    result.values.push_back(arms[holds != 0][result.values.size()]);
  }
  return result;
}

Twin Twin::reduce(std::string_view name, const AxisList& axes, bool keep) const {
  Twin result{call_reduction(name, array, axes, keep ? keepdims : detail::KeepDims::no),
              fmt::format("{}({}, {}{})", name, text, axes, keep ? ", keepdims" : ""),
              result_type(name, type),
              {},
              {}};
  // The reduced axes go last, so that each result has its elements in one run.
  AxisList order;
  AxisList reduced;
  for (int axis = 0; axis < rank(); ++axis) {
    const bool stays =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank()) == 0;
    (stays ? order : reduced).push_back(axis);
    if (stays || keep) result.shape.push_back(stays ? shape[axis] : 1);
  }
  order.insert(order.end(), reduced.begin(), reduced.end());
  const Values runs = std::ranges::is_sorted(order) ? values : transpose(order).values;
  const std::int64_t count = count_of(result.shape);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t length = std::ssize(runs) / count;
    result.ulps = ulps_of(name, length);
    result.values.push_back(fold(name, result.type, Line(runs).subspan(i * length, length)));
  }
  return result;
}

Twin Twin::scan(std::string_view name, std::optional<int> axis) const {
  const bool multiplies = name == "prod";
  Twin result{multiplies ? cumprod(array, axis) : cumsum(array, axis),
              fmt::format("cum{}({}, {})", name, text, axis ? std::to_string(*axis) : ""),
              result_type(name, type),
              axis ? shape : Shape{values.size()},
              {}};
  const Lines lines(result.shape, wrapped(axis.value_or(0), result.rank()));
  Exact total = 0;
  result.values = lines.map(values, lines.extent, [&](Line line, std::int64_t i) {
    return total = i == 0 ? line[0] : combine(multiplies, result.type, total, line[i]);
  });
  return result;
}

Twin Twin::rolling(std::string_view name, std::int64_t window, int axis) const {
  Twin result{call_rolling(name, array, window, axis),
              fmt::format("rolling_{}({}, {}, {})", name, text, window, axis),
              result_type(name, type),
              shape,
              {},
              ulps_of(name, window)};
  const std::int64_t along = wrapped(axis, rank());
  result.shape[along] -= window - 1;
  result.values =
      Lines(shape, along).map(values, result.shape[along], [&](Line line, std::int64_t i) {
        return fold(name, result.type, line.subspan(i, window));
      });
  return result;
}

Twin stored(DType type, const Values& values, const Shape& shape) {
  return {array_of(type, values, shape), fmt::format("{}{}", type, text_of(shape)), type, shape,
          values};
}

Twin numbered(const Shape& shape) {
  Values values(count_of(shape));
  std::iota(values.begin(), values.end(), 0);
  return stored(DType::int32, values, shape);
}

Twin sample(DType type, const Shape& shape, unsigned seed) {
  std::mt19937 engine(seed);
  const int lowest = type == DType::bool_ || detail::is_unsigned(type) ? 0 : -20;
  const int highest = type == DType::bool_ ? 1 : 20;
  Values values(count_of(shape));
  for (Exact& value : values) value = lowest + static_cast<int>(engine() % (highest - lowest + 1));
  return stored(type, values, shape);
}

Twin factors(DType type, const Shape& shape) {
  if (type == DType::bool_) return sample(type, shape);
  std::mt19937 engine(1);
  Values values(count_of(shape));
  for (Exact& value : values) {
    if (detail::is_floating(type)) {
      // Too few twos to overflow.
      value = (engine() % 2 == 0 ? 1 : -1) * (engine() % values.size() < 40 ? 2 : 1);
    } else {
      // Odd, or a product that wraps would soon be 0.
      value = 3 + 2 * static_cast<int>(engine() % 9);
    }
  }
  return stored(type, values, shape);
}

Verdict agrees(const Twin& twin) {
  if (twin.array.dtype() != twin.type || twin.array.shape() != twin.shape) {
    return {fmt::format("{} is {}{}, not {}{}", twin.text, twin.array.dtype(),
                        text_of(twin.array.shape()), twin.type, text_of(twin.shape))};
  }
  const Values actual = values_of(twin.array);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Exact truth = twin.values.at(i);
    if (actual[i] == truth || identical(actual[i], truth)) continue;
    if (twin.ulps > 0 && ulp_error(twin.type, actual[i], truth) <= twin.ulps) continue;
    return {fmt::format("value {} of {} is {:.20g}, not {:.20g}", i, twin.text, actual[i], truth)};
  }
  return {};
}

void check_all(const std::vector<Twin>& twins) {
  REQUIRE_FALSE(twins.empty());
  eval(arrays_of(twins));
  for (const Twin& twin : twins) CHECK(agrees(twin));
}

std::vector<std::pair<std::int64_t, std::int64_t>> row_sizes() {
  std::vector<std::pair<std::int64_t, std::int64_t>> sizes{{2, 1023},   {2, 1024}, {3, 2049},
                                                           {1, 16'385}, {33, 513}, {5003, 2}};
  for (const std::int64_t length : {1, 3, 7, 8, 15, 16, 31, 32, 63, 64, 256, 257}) {
    for (const std::int64_t count : {3, 17, 67}) sizes.emplace_back(count, length);
  }
  if (default_target() == Target::cpu) {
    // Too large for the cache, or long enough to be cut.
    sizes.insert(sizes.end(), {{3, 65'536},
                               {3, 65'537},
                               {17, 15'431},
                               {67, 3917},
                               {521, 511},
                               {521, 512},
                               {16'411, 16},
                               {16'411, 17},
                               {90'001, 3}});
  }
  return sizes;
}

}  // namespace onepass::test
