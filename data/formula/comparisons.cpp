// Comparisons, and what they need of texts.
#include <algorithm>
#include <onepass/create.hpp>

#include "data/formula/operations.hpp"
#include "data/formula/times.hpp"
#include "data/table/text_coder.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// `order` is negative, zero or positive.
bool holds(Op op, int order) {
  switch (op) {
    case Op::equal: return order == 0;
    case Op::not_equal: return order != 0;
    case Op::less: return order < 0;
    case Op::less_equal: return order <= 0;
    case Op::greater: return order > 0;
    default: return order >= 0;
  }
}

Array<> for_each_row(const Text& column, const Array<>& by_code) {
  return Array<>(make_lookup(by_code.to(column.codes().target()), column.codes()));
}

/// Each column has its own dictionary, so compare the texts' positions in a sorted list of both.
Term compare_columns(Op op, const Text& a, const Text& b) {
  std::vector<std::string_view> all(a.dictionary().begin(), a.dictionary().end());
  all.insert(all.end(), b.dictionary().begin(), b.dictionary().end());
  std::ranges::sort(all);
  const auto places = [&](const Text& column) {
    std::vector<std::int64_t> by_code;
    by_code.reserve(column.dictionary().size());
    for (const std::string_view text : column.dictionary())
      by_code.push_back(std::ranges::lower_bound(all, text) - all.begin());
    return for_each_row(column, Array(by_code));
  };
  return compute(op, {places(a), places(b)});
}

Term compare_texts(Op op, const Term& a, const Term& b) {
  const auto* left = a.as<std::string>();
  const auto* right = b.as<std::string>();
  if (left != nullptr && right != nullptr) return Scalar(holds(op, left->compare(*right)));
  if (left == nullptr && right == nullptr)
    return compare_columns(op, std::get<Text>(a), std::get<Text>(b));
  const Text& column = std::get<Text>(left != nullptr ? b : a);
  const std::string& string = left != nullptr ? *left : *right;
  if (op == Op::equal) return Array<>(column == string);
  if (op == Op::not_equal) return Array<>(column != string);
  return test_texts(column, [&](const std::string& text) {
    return holds(op, left != nullptr ? string.compare(text) : text.compare(string));
  });
}

bool is_text(const Term& term) {
  return term.as<Text>() != nullptr || term.as<std::string>() != nullptr;
}

}  // namespace

Array<> test_texts(const Text& column, FunctionRef<bool(const std::string&)> test) {
  std::vector<bool> by_code;
  by_code.reserve(column.dictionary().size());
  for (const std::string& text : column.dictionary()) by_code.push_back(test(text));
  return for_each_row(column, Array(by_code));
}

std::optional<Term> choose_text(Op op, std::span<const Term> operands) {
  if (op != Op::where || !is_text(operands[1]) || !is_text(operands[2])) return std::nullopt;
  TextCoder coder;
  const auto codes_of = [&](const Term& term) -> Term {
    const auto* string = term.as<std::string>();
    return string != nullptr ? Array<>(full({}, coder.code_of(*string)))
                             : recoded(column_of(term), coder);
  };
  const Array<> codes =
      array_of(compute(op, {operands[0], codes_of(operands[1]), codes_of(operands[2])}));
  const Column chosen{codes, ColumnKind::text, coder.finish()};
  return codes.shape().empty() ? Term((*chosen.texts)[codes.item<int>()]) : term_of(chosen);
}

Term compare(Op op, const Term& a, const Term& b) {
  if (b.as<List>() != nullptr && op == Op::equal) return is_member(a, b);
  if (b.as<List>() != nullptr && op == Op::not_equal)
    return compute(Op::logical_not, {is_member(a, b)});
  if (std::optional<Term> result = on_times(op, std::array{a, b})) return *result;
  if (is_text(a) && is_text(b)) return compare_texts(op, a, b);
  if (is_text(a) || is_text(b)) {
    raise<TypeError>(
        "{} cannot be compared with {}; a string goes between quotes, and a column's name between "
        "back quotes",
        describe(a), describe(b));
  }
  return compute(op, {a, b});
}

}  // namespace onepass::detail::inline data::formula
