#include "calls.hpp"

#include <stdexcept>

namespace onepass::test {
namespace {

using detail::Axes, detail::Operand, detail::Scalar;
using detail::numpy::Int, detail::numpy::MaybeInt, detail::numpy::Word;
using Integers = std::vector<Int>;

/// Python's numbers arrive as `bool`, `int64` or `float64`.
template <class T>
T number_as(const Scalar& number) {
  return number.type == DType::float64 ? static_cast<T>(detail::from_bits<double>(number.bits))
                                       : static_cast<T>(detail::from_bits<Int>(number.bits));
}

template <class T>
T argument_as(const Argument& given) {
  const bool is_none = std::holds_alternative<std::monostate>(given);
  const auto* number = std::get_if<Scalar>(&given);
  if constexpr (std::is_base_of_v<Operand, T>) {
    if (is_none) return {};
    return number != nullptr ? Operand(*number) : Operand(std::get<Array<>>(given));
  } else if constexpr (std::is_same_v<T, Array<>>) {
    return *argument_as<Operand>(given);
  } else if constexpr (std::is_same_v<T, Axes>) {
    return is_none ? Axes::all() : Axes(argument_as<Integers>(given));
  } else if constexpr (std::is_same_v<T, Shape> || std::is_same_v<T, Integers>) {
    return number != nullptr ? Integers{number_as<Int>(*number)} : std::get<Integers>(given);
  } else if constexpr (std::is_same_v<T, detail::Cuts>) {
    return number != nullptr ? T(number_as<Int>(*number)) : T(std::get<Integers>(given));
  } else if constexpr (std::is_same_v<T, MaybeInt>) {
    return is_none ? T() : argument_as<Int>(given);
  } else if constexpr (std::is_same_v<T, Word>) {
    return std::get<std::string>(given);
  } else if constexpr (std::is_same_v<T, DType>) {
    return type_named(std::get<std::string>(given));
  } else if constexpr (std::is_same_v<T, Results>) {
    return std::get<Results>(given);
  } else {
    return number_as<T>(std::get<Scalar>(given));
  }
}

template <class T = Array<>>
T arg(const Arguments& in, const std::string& name) {
  return argument_as<T>(in.at(name));
}

template <class T>
T arg(const Arguments& in, const std::string& name, const T& otherwise) {
  return in.contains(name) ? arg<T>(in, name) : otherwise;
}

/// Typed arrays get the type that the row's rule names, so the result must have it.
Results ruled(detail::Gives rule, std::initializer_list<DType> types, const Array<>& result) {
  if (result.dtype() != result_of(rule, types)) throw std::logic_error("the type breaks its rule");
  return {result};
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define READ_array(x) , arg(in, #x)
#define READ_real READ_array
#define READ_required(T, p) , arg<T>(in, #p)
#define READ_optional(T, p, value) , arg<T>(in, #p, value)
#define READ_named READ_optional

#define DTYPE_array(x) , arg(in, #x).dtype()
#define DTYPE_real DTYPE_array
#define DTYPE_required(T, p)
#define DTYPE_optional(T, p, value)
#define DTYPE_named(T, p, value)

#define ADD_CALL(name, rule, last, ...)                                                     \
  calls[#name] = [](const Arguments& in) {                                                  \
    return ruled(detail::Gives::rule, {ONEPASS_LIST(DTYPE, __VA_ARGS__)},                   \
                 detail::numpy::name(ONEPASS_LIST(READ, __VA_ARGS__) ONEPASS_UNPACK last)); \
  };
#define ADD_ROW(name, rule, ...) ADD_CALL(name, rule, (), __VA_ARGS__)
#define ADD_REDUCTION(name, rule, ...)                                                     \
  ADD_CALL(name, rule,                                                                     \
           (, arg(in, "axis", Axes::all()), detail::KeepDims{arg(in, "keepdims", false)}), \
           __VA_ARGS__)
#define ADD_ELEMENTWISE(name, ...) \
  calls[#name] = [](const Arguments& in) { return Results{name(__VA_ARGS__)}; }
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

void add_rows(Calls& calls) { ONEPASS_ARRAY_FUNCTIONS(ADD_ROW, ADD_ROW, ADD_REDUCTION) }

void add_elementwise(Calls& calls) {
  ADD_ELEMENTWISE(sign, arg(in, "x"));
  ADD_ELEMENTWISE(square, arg(in, "x"));
  ADD_ELEMENTWISE(reciprocal, arg(in, "x"));
  ADD_ELEMENTWISE(isnan, arg(in, "x"));
  ADD_ELEMENTWISE(isinf, arg(in, "x"));
  ADD_ELEMENTWISE(isfinite, arg(in, "x"));
  ADD_ELEMENTWISE(expm1, arg(in, "x"));
  ADD_ELEMENTWISE(log1p, arg(in, "x"));
  ADD_ELEMENTWISE(log2, arg(in, "x"));
  ADD_ELEMENTWISE(rint, arg(in, "x"));
  ADD_ELEMENTWISE(logaddexp, arg(in, "a"), arg(in, "b"));
  ADD_ELEMENTWISE(logical_xor, arg(in, "a"), arg(in, "b"));
}

template <class... X>
Results results_of(const std::tuple<X...>& items) {
  return std::apply([](const auto&... item) { return Results{item...}; }, items);
}

template <class T>
Array<> answer(T number) {
  return Array<T>(std::vector{number}, Shape{});
}

void add_arrangements(Calls& calls) {
  calls["split"] = [](const Arguments& in) {
    return split(arg(in, "x"), arg<detail::Cuts>(in, "cuts"), arg<Int>(in, "axis", 0));
  };
  calls["array_split"] = [](const Arguments& in) {
    return array_split(arg(in, "x"), arg<detail::Cuts>(in, "cuts"), arg<Int>(in, "axis", 0));
  };
  calls["unstack"] = [](const Arguments& in) {
    return unstack(arg(in, "x"), arg<Int>(in, "axis", 0));
  };
  calls["meshgrid"] = [](const Arguments& in) {
    const auto all = arg<Results>(in, "arrays");
    const auto indexing = arg<Word>(in, "indexing", "xy");
    if (all.size() == 2) return results_of(meshgrid(all[0], all[1], indexing));
    if (all.size() == 3) return results_of(meshgrid(all[0], all[1], all[2], indexing));
    return meshgrid(all, indexing);
  };
  calls["broadcast_arrays"] = [](const Arguments& in) {
    const auto all = arg<Results>(in, "arrays");
    return all.size() == 2 ? results_of(broadcast_arrays(all[0], all[1])) : broadcast_arrays(all);
  };
  calls["broadcast_shapes"] = [](const Arguments& in) {
    const Shape shape = broadcast_shapes(arg<Shape>(in, "a"), arg<Shape>(in, "b", {}),
                                         arg<Shape>(in, "v", {}), arg<Shape>(in, "x", {}));
    return Results{Array(Integers(shape.begin(), shape.end()))};
  };
}

void add_selections(Calls& calls) {
  calls["nonzero"] = [](const Arguments& in) {
    const auto coordinates = nonzero(arg(in, "x"));
    return Results(coordinates.begin(), coordinates.end());
  };
  calls["unique_counts"] = [](const Arguments& in) {
    const auto [values, counts] = unique_counts(arg(in, "x"));
    return Results{values, counts};
  };
  calls["unique_inverse"] = [](const Arguments& in) {
    const auto [values, inverse] = unique_inverse(arg(in, "x"));
    return Results{values, inverse};
  };
  calls["unique_all"] = [](const Arguments& in) {
    const auto [values, indices, inverse, counts] = unique_all(arg(in, "x"));
    return Results{values, indices, inverse, counts};
  };
  calls["top_k"] = [](const Arguments& in) {
    const auto [values, positions] =
        top_k(arg(in, "x"), arg<Int>(in, "k"), arg<Int>(in, "axis", -1),
              {.largest = arg(in, "largest", true)});
    return Results{values, positions};
  };
  calls["select"] = [](const Arguments& in) {
    return Results{select(arg<Results>(in, "condlist"), arg<Results>(in, "choicelist"),
                          arg<Operand>(in, "default", {}))};
  };
  calls["bincount"] = [](const Arguments& in) {
    const detail::BinOptions options{.minlength = arg<Int>(in, "minlength", 0)};
    if (!in.contains("weights")) return Results{bincount(arg(in, "x"), options)};
    return Results{bincount(arg(in, "x"), arg(in, "weights"), options)};
  };
}

detail::numpy::BinRange bin_range(const Arguments& in, const std::string& name) {
  if (!in.contains(name)) return {};
  const auto ends = arg(in, name).to_vector<double>();
  return {ends[0], ends[1]};
}

void add_histograms(Calls& calls) {
  calls["histogram"] = [](const Arguments& in) {
    const Array<> x = arg(in, "x");
    const auto bins = arg<Operand>(in, "bins", {});
    const auto range = bin_range(in, "range");
    const bool density = arg(in, "density", false);
    const auto both = [](const auto& pair) { return Results{pair.first, pair.second}; };
    if (in.contains("weights")) {
      return both(
          histogram(x, bins, {.range = range, .weights = arg(in, "weights"), .density = density}));
    }
    if (in.contains("density"))
      return both(histogram(x, bins, {.range = range, .density = density}));
    return both(histogram(x, bins, {.range = range}));
  };
  calls["histogram2d"] = [](const Arguments& in) {
    return results_of(histogram2d(arg(in, "x"), arg(in, "y"), arg<Operand>(in, "x_bins"),
                                  arg<Operand>(in, "y_bins"),
                                  {.range = {bin_range(in, "x_range"), bin_range(in, "y_range")},
                                   .weights = arg<Operand>(in, "weights", {}),
                                   .density = arg(in, "density", false)}));
  };
}

void add_creation(Calls& calls) {
  calls["eye"] = [](const Arguments& in) {
    return with_zero_of(arg<DType>(in, "dtype"), [&]<class T>(T /*zero*/) {
      return Results{eye<T>(arg<Int>(in, "N"), arg<MaybeInt>(in, "M", {}), arg<Int>(in, "k", 0))};
    });
  };
  calls["linspace"] = [](const Arguments& in) {
    return with_zero_of(arg<DType>(in, "dtype"), [&]<class T>(T /*zero*/) {
      return Results{linspace<T>(arg<double>(in, "start"), arg<double>(in, "stop"),
                                 arg<Int>(in, "num"), {.endpoint = arg(in, "endpoint", true)})};
    });
  };
}

/// A zero stands for its type.
void add_types(Calls& calls) {
  const auto of_type = [](DType type) { return zeros({}).astype(type); };
  calls["result_type"] = [=](const Arguments& in) {
    const auto a = arg<DType>(in, "a");
    const Array<> b = arg(in, "b");
    return Results{
        of_type(in.contains("v") ? result_type(a, b, arg<DType>(in, "v")) : result_type(a, b))};
  };
  calls["can_cast"] = [](const Arguments& in) {
    return Results{answer(can_cast(arg<DType>(in, "a"), arg<DType>(in, "b")))};
  };
  calls["isdtype"] = [](const Arguments& in) {
    return Results{answer(isdtype(arg<DType>(in, "dtype"), arg<Word>(in, "kind")))};
  };
  calls["finfo"] = [=](const Arguments& in) {
    const auto about = finfo(arg<DType>(in, "dtype"));
    return Results{answer<Int>(about.bits), of_type(about.dtype),
                   Array{about.min, about.max, about.eps, about.smallest_normal}};
  };
  calls["iinfo"] = [=](const Arguments& in) {
    const auto about = iinfo(arg<DType>(in, "dtype"));
    return Results{answer<Int>(about.bits), of_type(about.dtype), answer(about.min),
                   answer(about.max)};
  };
}

/// Calls `f` with NumPy's `add`, which is reorderable, or its `subtract`, which is not.
template <class F>
Results with_ufunc(const Arguments& in, const F& f) {
  const auto of_type = [&]<class T>(T /*zero*/) {
    return Results{f(arg<Word>(in, "ufunc") == "add"
                         ? vectorize<T(T, T)>([](auto a, auto b) { return a + b; })
                         : vectorize<T(T, T)>([](auto a, auto b) { return a - b; }))};
  };
  switch (arg<DType>(in, "dtype")) {
    case DType::int32: return of_type(std::int32_t{});
    case DType::uint64: return of_type(std::uint64_t{});
    case DType::float32: return of_type(float{});
    case DType::float64: return of_type(double{});
    default: return of_type(std::complex<double>{});
  }
}

void add_ufunc_methods(Calls& calls) {
  calls["accumulate"] = [](const Arguments& in) {
    return with_ufunc(
        in, [&](const auto& f) { return f.accumulate(arg(in, "x"), arg<Int>(in, "axis", 0)); });
  };
  calls["outer"] = [](const Arguments& in) {
    return with_ufunc(in, [&](const auto& f) { return f.outer(arg(in, "a"), arg(in, "b")); });
  };
}

}  // namespace

Calls all_calls() {
  Calls calls;
  for (const auto add : {add_rows, add_elementwise, add_arrangements, add_selections,
                         add_histograms, add_creation, add_types, add_ufunc_methods})
    add(calls);
  return calls;
}

DType type_named(std::string_view name) {
  for (const detail::DTypeInfo& about : detail::dtype_table) {
    if (about.name == name) return detail::dtype_with(about.kind, about.size);
  }
  throw std::invalid_argument(std::string(name));
}

}  // namespace onepass::test
