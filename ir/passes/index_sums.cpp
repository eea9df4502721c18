#include "ir/passes/index_sums.hpp"

namespace onepass::detail::inline ir {

IndexSum::IndexSum(const Function& function, Id index) {
  // Taking the youngest value first expands each one only once.
  for (std::map<Id, std::uint64_t> open{{index, 1}}; !open.empty();) {
    const auto [id, factor] = *open.rbegin();
    open.erase(id);
    const Op op = function[id].op;
    const auto [a, b, c, d, e] = function[id].operands;
    if (op == Op::constant) {
      constant += factor * function[id].immediate;
    } else if (op == Op::add || op == Op::subtract) {
      open[a] += factor;
      open[b] += op == Op::add ? factor : -factor;
    } else if (op == Op::multiply && function[b].op == Op::constant) {
      open[a] += factor * function[b].immediate;
    } else if (factor != 0) {
      factors[id] = factor;
    }
  }
}

}  // namespace onepass::detail::inline ir
