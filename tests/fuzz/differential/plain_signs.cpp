#include "plain_signs.hpp"

#include <algorithm>
#include <onepass/detail/signature.hpp>

namespace onepass::fuzz {
namespace {

using Wide = __int128;

bool is_integer(const Number& x) { return detail::is_integral(x.type); }

/// That of `?:`.
DType common_type(std::span<const Number> in) {
  DType type = in[0].type;
  for (const Number& x : in) {
    if (x.type != type) type = test::oracle_type(Op::add, type, x.type);
  }
  return type;
}

/// Whether C++ would make a signed one of them unsigned.
bool drops_a_sign(std::span<const Number> in) {
  return std::ranges::any_of(in, detail::is_signed, &Number::type) &&
         detail::is_unsigned(common_type(in));
}

/// A bound that is beyond all values of the type.
bool never_binds(Op op, std::size_t position, Exact value) {
  if (op == Op::clip) op = position < 2 ? Op::maximum : Op::minimum;
  return op == (value < 0 ? Op::maximum : Op::minimum);
}

/// Gives the plain numbers the sign of the others, if those agree. Their values stay.
void adapt_plain_numbers(Op op, std::span<Number> in, bool is_untyped) {
  const auto some_array = [&](bool (*has_kind)(DType)) {
    return std::ranges::any_of(in,
                               [&](const Number& x) { return !x.is_plain && has_kind(x.type); });
  };
  if (!drops_a_sign(in)) return;
  const DType type = some_array(detail::is_unsigned) ? common_type(in) : DType::int64;
  const bool is_operator = op < Op::where;
  if (type != DType::int64 && some_array(detail::is_signed)) return;
  if (type == DType::uint32 && is_operator) return;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in[i].is_plain) continue;
    if (in[i].to(type).value == in[i].value || (!is_untyped && never_binds(op, i, in[i].value))) {
      in[i].type = type;
    } else if (!is_untyped) {
      throw Refused{"ValueError"};
    }
  }
}

/// A condition is not among the operands.
DType type_by_value(Op op, std::span<const Number> given, bool is_untyped) {
  std::vector in(given.begin(), given.end());
  adapt_plain_numbers(op, in, is_untyped);
  const DType common = common_type(in);
  const bool selects = op >= Op::where && op <= Op::clip;
  if (!drops_a_sign(in))
    return selects ? common
                   : test::oracle_type(op < Op::where ? op : Op::add, in[0].type, in[1].type);

  const bool ends_unsigned = !detail::is_signed(in.back().type);
  const bool is_never_negative = op == Op::maximum || (op == Op::mod && ends_unsigned) ||
                                 (op == Op::clip && detail::is_unsigned(in[2].type) &&
                                  detail::is_unsigned(common_type(std::span(in).first(2))));
  if (is_never_negative) return common;
  if (!is_untyped || op > Op::where || common == DType::uint32) return DType::int64;
  if (op > Op::multiply && op != Op::where) throw Refused{"TypeError"};
  return DType::float64;
}

/// Its low 64 bits.
Number function_value(Op op, std::span<const Number> in) {
  const auto x = static_cast<Wide>(in[0].value);
  const auto y = static_cast<Wide>(in[1].value);
  const Wide rest = y == 0 ? 0 : (x % y + y) % y;
  const Wide result = op == Op::minimum   ? std::min(x, y)
                      : op == Op::maximum ? std::max(x, y)
                      : op == Op::clip    ? std::min(std::max(x, y), static_cast<Wide>(in[2].value))
                      : op == Op::mod     ? rest
                      : y == 0            ? 0
                                          : (x - rest) / y;
  return {{DType::uint64, Exact(static_cast<std::uint64_t>(result))}};
}

}  // namespace

std::optional<Typed> by_value(Op op, std::span<const Number> in, bool is_untyped) {
  const std::span<const Number> values = in.subspan(op == Op::where ? 1 : 0);
  if (!std::ranges::all_of(values, is_integer)) return std::nullopt;
  switch (op) {
    case Op::minimum:
    case Op::maximum:
    case Op::clip:
    case Op::mod:
    case Op::floor_divide: return function_value(op, in).to(type_by_value(op, in, is_untyped));
    case Op::where:
      if (detail::is_complex(in[0].type)) return std::nullopt;
      return values[in[0].value != 0 ? 0 : 1].to(type_by_value(op, values, is_untyped));
    default: break;
  }
  if (!is_untyped || in.size() != 2) return std::nullopt;
  if (op >= Op::shift_left) return test::oracle(op, in[0], in[1]);
  const DType type = type_by_value(op, in, true);
  return test::oracle(op, in[0].to(type), in[1].to(type));
}

DType result_type(Op op, std::span<const Number> in) {
  if (const std::optional<Typed> result = by_value(op, in)) return result->type;
  std::array<DType, 3> types{};
  std::ranges::transform(in, types.begin(), &Number::type);
  return signature(op, std::span(types).first(in.size()), false).result;
}

DType loop_type(DType begin, DType end) {
  const std::array<Number, 2> bounds{{{{begin}}, {{end}}}};
  if (!std::ranges::all_of(bounds, is_integer)) throw Invalid("a bound is no integer");
  return drops_a_sign(bounds) ? DType::int64 : test::oracle_type(Op::add, begin, end);
}

}  // namespace onepass::fuzz
