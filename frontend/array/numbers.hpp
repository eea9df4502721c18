// The checks of <onepass/detail/numbers.hpp>, for types that are known only at run time.
#pragma once

#include <onepass/detail/numbers.hpp>
#include <span>

namespace onepass::detail::inline frontend {

/// Holds any value of any integer type.
__extension__ using Wide = __int128;

Wide value_of(Scalar integer);
Scalar scalar_of(Wide integer);

/// Whether the number keeps its value in the type. Only integer types, without bool, can say no.
bool holds_number(DType type, Scalar value);

/// Throws `ValueError` unless the type holds the number.
void check_number(std::string_view subject, Scalar value, DType type);

/// Gives the plain numbers among an op's operands the type that `type_for_plain` asks for, in
/// `numbers` and in `types`. `plain` has a bit for each. The types of `Array<>` may depend on
/// values, so there a number that does not fit stays as it is.
void settle_numbers(Op op, std::span<DType> types, std::span<Scalar> numbers, unsigned plain,
                    bool inferred);

}  // namespace onepass::detail::inline frontend
