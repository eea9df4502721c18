#pragma once

#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

class Rows;

/// A call's arguments, matched with the function's parameters as in Python.
class Arguments {
 public:
  /// The keywords name the last terms. The first `required` parameters must be given.
  Arguments(std::span<const std::string_view> parameters, std::size_t required,
            std::span<const Term> terms, std::span<const std::string_view> keywords, Rows& rows);

  /// The rows that the call works across.
  [[nodiscard]] Rows& rows() const { return rows_; }

  /// A term for each parameter. An omitted argument is `None`.
  [[nodiscard]] std::span<const Term> all() const { return terms_; }
  const Term& operator[](std::size_t place) const { return terms_[place]; }
  /// `None` also if the function has no such parameter.
  [[nodiscard]] const Term& named(std::string_view parameter) const;

  /// The argument as a constant integer, or nothing if it is `None`. Throws for any other term.
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view parameter) const;
  [[nodiscard]] KeepDims keeps_dims() const {
    return static_cast<KeepDims>(integer("keepdims").value_or(0) != 0);
  }
  /// False for an omitted argument, but not for `None`.
  [[nodiscard]] bool has(std::string_view parameter) const;

 private:
  std::span<const std::string_view> parameters_;
  std::vector<Term> terms_;
  std::vector<bool> is_given_;
  Rows& rows_;
};

std::int64_t constant_integer(std::string_view parameter, const Term& term);
/// One integer, or a list of them.
Shape constant_integers(std::string_view parameter, const Term& term);
/// The same, where `None` means all.
Axes constant_axes(std::string_view parameter, const Term& term);

}  // namespace onepass::detail::inline data::formula
