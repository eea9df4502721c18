// Arrays with missing values: times, durations and conditions. Operations on them are written in
// terms of ordinary nodes, so nothing below the front end knows of them.
#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/apply.hpp>
#include <onepass/detail/fold.hpp>

namespace onepass::detail::inline frontend {

/// Stands for a missing duration too.
inline constexpr std::int64_t missing_time = INT64_MIN;

constexpr bool may_hold_missing_time(Tag tag) { return tag != Tag::none && tag != Tag::condition; }

inline Array<> with_tag(const ArrayBase& array, Tag tag) { return {handle_of(array), tag}; }
inline Array<> untagged(const ArrayBase& array) { return Array<>(handle_of(array)); }
/// Keeps the tag.
inline Array<> untyped(const ArrayBase& array) { return with_tag(array, tag_of(array)); }

/// A tagged array in a type that can show a missing value: NaN, or false for a condition as bool.
/// Null for other types, to which the numbers convert as they are.
NodePtr convert_tagged(const ArrayBase& array, DType type);

/// `astype`, except that an array which has the type already keeps its tag.
inline Array<> in_type(const ArrayBase& array, DType type) {
  return array.dtype() == type ? untyped(array) : untyped(array).astype(type);
}

/// The tag of an array of `type` that holds the elements of all these.
Tag joined_tag(std::span<const ArrayBase* const> arrays, DType type);

/// Applies an op to one, two or three operands, with or without tags.
Array<> apply_with_tags(Op op, std::span<const ArrayOperand> operands);

/// Whether the op takes its operand at this position as a condition.
constexpr bool is_condition_of(Op op, std::size_t position) {
  const Typing typing = info(op).typing;
  return typing == Typing::logical || typing == Typing::bitwise || typing == Typing::complement ||
         (op == Op::where && position == 0);
}

/// Folds a tagged array, given a function that folds plain ones along the same axes. `skips` says
/// that minima and maxima pass over missing values.
Array<> fold_tagged(Fold fold, const ArrayBase& array, bool skips,
                    FunctionRef<Array<>(Fold, const Array<>&)> fold_plain);

}  // namespace onepass::detail::inline frontend
