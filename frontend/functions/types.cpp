#include <onepass/types.hpp>

#include "frontend/functions/support.hpp"

namespace onepass {

using namespace detail;

bool isdtype(DType dtype, std::string_view kind) {
  const std::array answers{dtype == DType::bool_, is_signed(dtype),
                           is_unsigned(dtype),    is_signed(dtype) || is_unsigned(dtype),
                           is_floating(dtype),    is_complex(dtype),
                           dtype != DType::bool_};
  return answers.at(numpy::choice_of("isdtype", "kind", kind,
                                     {"bool", "signed integer", "unsigned integer", "integral",
                                      "real floating", "complex floating", "numeric"}));
}

FloatInfo finfo(TypeOrArray type) {
  if (is_integral(type.type))
    raise<TypeError>("finfo: {} is no floating-point type; use iinfo", name_of(type.type));
  const auto describe = []<class T>(T) -> FloatInfo {
    using Limits = std::numeric_limits<T>;
    return {8 * sizeof(T),    Limits::epsilon(), Limits::max(),
            Limits::lowest(), Limits::min(),     dtype_of<T>};
  };
  if (type.type == DType::float16) return describe(float16{});
  if (type.type == DType::bfloat16) return describe(bfloat16{});
  return part_of(type.type) == DType::float32 ? describe(float{}) : describe(double{});
}

IntegerInfo iinfo(TypeOrArray type) {
  if (!isdtype(type.type, "integral"))
    raise<TypeError>("iinfo: {} is no integer type", name_of(type.type));
  const int bits = bit_width(type.type);
  const std::uint64_t max = UINT64_MAX >> (64 - bits + (is_signed(type.type) ? 1 : 0));
  return {bits, max, is_signed(type.type) ? -static_cast<std::int64_t>(max) - 1 : 0, type.type};
}

}  // namespace onepass
