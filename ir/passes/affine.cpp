#include "ir/passes/affine.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Interval Interval::of(DType type) {
  const Int128 count = Int128{1} << (type == DType::bool_ ? 1 : bit_width(type));
  return is_signed(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval operator+(Interval a, Interval b) { return {a.least + b.least, a.most + b.most}; }

Interval operator*(Interval a, Int128 factor) {
  if (factor < 0) std::swap(a.least, a.most);
  return {a.least * factor, a.most * factor};
}

Int128 Affine::coefficient(Atom atom) const {
  const auto found = terms.find(atom);
  return found != terms.end() ? found->second : 0;
}

Affine Affine::plus(const Affine& other, Int128 factor) const {
  Affine sum{constant + factor * other.constant, terms};
  for (const auto& [atom, coefficient] : other.terms) {
    sum.terms[atom] += factor * coefficient;
    if (sum.terms[atom] == 0) sum.terms.erase(atom);
  }
  return sum;
}

bool Affine::is_modest() const {
  return absolute(constant) <= Int128{1} << 66 && std::ranges::all_of(terms, [](const auto& term) {
           return absolute(term.second) <= max_coefficient;
         });
}

}  // namespace onepass::detail::inline ir
