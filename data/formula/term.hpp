// What a part of a formula stands for.
#pragma once

#include <onepass/array.hpp>
#include <onepass/text.hpp>
#include <optional>

#include "data/formula/lexer.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data::formula {

/// These arrays have the tags of their kinds.
struct Times {
  Array<> values;
};

struct Durations {
  Array<> values;
  /// The same in `float64`, which is what counts beside a number. It also holds those that are too
  /// long for `values`.
  Array<> reals;
};

struct Term;

struct List {
  std::vector<Term> items;
};

/// A `Whole` or a `Scalar` (bool, float64 or complex128) is a constant. Constants are weak: they
/// take their type from the arrays that they meet.
struct Term
    : std::variant<None, Whole, Scalar, Array<>, std::string, Text, Times, Durations, List> {
  using variant::variant;

  /// Gives null if the term is not a `T`.
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(this);
  }

  [[nodiscard]] bool is_constant() const {
    return as<Whole>() != nullptr || as<Scalar>() != nullptr;
  }
  [[nodiscard]] bool is_bool() const;
  /// The array of numbers, times or durations. Null for any other term.
  [[nodiscard]] const Array<>* array() const;
};

/// The term's type before it adapts to other operands. Throws unless the term is a constant or an
/// array of numbers.
DType number_type(const Term& term);

/// For a message, as in "a list" or "float32".
std::string describe(const Term& term);

/// Sorts an array by its tag.
Term term_of(const Array<>& array);

Term term_of(const Column& column);
/// Throws unless the term is text or has numbers, times or durations.
Column column_of(const Term& term);

/// `result`, made missing where `source` is. Changes nothing unless both are `int64`.
Array<> missing_with(const Term& source, const Array<>& result);

/// A constant gives an array with no axes, and durations their `reals`.
Array<> array_of(const Term& term);

}  // namespace onepass::detail::inline data::formula
