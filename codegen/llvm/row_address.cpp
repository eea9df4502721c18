#include "codegen/llvm/row_address.hpp"

#include <algorithm>

namespace onepass::detail::inline codegen {

std::optional<RowAddress> row_address(const Function& body, const Divergence& divergence,
                                      const Instruction& access) {
  Id index = access.operands[1];
  if (!divergence.follows_index(index) || divergence.level(access.operands[0]) > Level::row)
    return std::nullopt;
  RowAddress address;
  while (body[index].op != Op::index) {
    const auto [a, b, c, d, e] = body[index].operands;
    if (body[index].op == Op::subtract && body[b].op == Op::constant) {
      address.offset -= body[b].immediate;
      index = a;
      continue;
    }
    if (body[index].op != Op::add) return std::nullopt;
    const Id term = divergence.follows_index(a) ? b : a;
    if (body[term].op == Op::constant) {
      address.offset += body[term].immediate;
    } else {
      address.terms.push_back(term);
    }
    index = term == a ? b : a;
  }
  std::ranges::sort(address.terms);
  return address;
}

bool walks_rows(const Function& body, const Divergence& divergence) {
  return std::ranges::all_of(body.code, [&](const Instruction& each) {
    if (!is_access(each.op)) return each.op != Op::loop;
    return divergence.level(each.operands[1]) <= Level::segment ||
           row_address(body, divergence, each).has_value();
  });
}

}  // namespace onepass::detail::inline codegen
