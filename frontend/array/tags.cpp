#include "frontend/array/tags.hpp"

#include <algorithm>
#include <onepass/math.hpp>

#include "frontend/array/nodes.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline frontend {
namespace {

Array<> is_missing(const ArrayBase& array) { return untagged(array) == missing_time; }

/// Whether a result, as a double gives it, is too large for an int64.
Array<> is_beyond_int64(const Array<>& estimate) { return abs(estimate) >= 0x1p63; }

Array<> or_missing(const Array<>& is_lost, const Array<>& values, Tag tag) {
  return with_tag(where(is_lost, missing_time, values), tag);
}

Array<> condition_unless(const Array<>& is_unknown, const Array<>& truth) {
  return with_tag(where(is_unknown, std::numeric_limits<double>::quiet_NaN(), truth),
                  Tag::condition);
}

/// Whether the operand is a bool, a condition, or the plain number 0 or 1.
bool is_truth(const ArrayOperand& operand) {
  const DType type = type_of(operand);
  if (operand.node != nullptr) return operand.tag == Tag::condition || type == DType::bool_;
  if (is_complex(type)) return false;
  const auto value = from_bits<double>(convert_bits(operand.scalar.bits, type, DType::float64));
  return value == 0 || value == 1;
}

/// The tag of a sum or difference of two tagged arrays.
Tag tag_of_sum(Op op, Tag a, Tag b) {
  if (a == Tag::integer || b == Tag::integer) return Tag::integer;
  if (b == Tag::duration) return a;
  if (a == Tag::duration ? op == Op::add : op == Op::subtract)
    return a == b ? Tag::duration : Tag::time;
  raise<TypeError>("operator{}: a time cannot be {}; as<std::int64_t>() gives its nanoseconds",
                   info(op).spelling, op == Op::add ? "added to a time" : "taken from a duration");
}

class TaggedOperation {
 public:
  TaggedOperation(Op op, std::span<const ArrayOperand> operands)
      : op_(op), operands_(operands.begin(), operands.end()) {}

  Array<> run() {
    if (op_ == Op::where && operands_[0].tag == Tag::condition) replace(0, array(0) == 1);
    const Typing typing = info(op_).typing;
    if (std::ranges::count(tags(), Tag::condition) > 0) {
      const bool are_truths =
          std::ranges::all_of(std::span(operands_).subspan(first_converted(op_)), is_truth);
      if (op_ == Op::logical_not || op_ == Op::bit_not)
        return condition_unless(isnan(array(0)), array(0) == 0);
      if (typing == Typing::logical || (are_truths && typing == Typing::bitwise)) return in_logic();
      if (are_truths && typing == Typing::comparison)
        return condition_unless(any_missing(), plain());
      if (are_truths && (op_ == Op::where || typing == Typing::common))
        return with_tag(plain(), Tag::condition);
      // Beside other numbers, a condition is its float64 values, or its bit.
      for (std::size_t i = first_converted(op_); i < operands_.size(); ++i) {
        if (operands_[i].tag == Tag::condition)
          replace(i, typing == Typing::bitwise ? array(i) == 1 : array(i));
      }
    }
    if (tags().empty() || typing == Typing::logical) return plain();
    if (typing == Typing::comparison) return compared();
    if (op_ == Op::divide || typing_of_numbers().operand != DType::int64) return in_reals();
    if (op_ == Op::where) return with_tag(plain(), common_tag());
    return on_integers();
  }

 private:
  [[nodiscard]] Array<> array(std::size_t i) const { return Array<>(*operands_[i].node); }

  void replace(std::size_t i, const Array<>& values) {
    replaced_[i] = handle_of(values);
    operands_[i] = {&replaced_[i]};
  }

  /// Those of the operands that have one, other than the condition of a `where`.
  [[nodiscard]] std::vector<Tag> tags() const {
    std::vector<Tag> found;
    for (const ArrayOperand& operand : std::span(operands_).subspan(first_converted(op_))) {
      if (operand.tag != Tag::none) found.push_back(operand.tag);
    }
    return found;
  }

  /// For operands that are compared, or of which one is picked.
  [[nodiscard]] Tag common_tag() const {
    std::vector<Tag> kinds = tags();
    std::erase(kinds, Tag::integer);
    if (kinds.empty()) return Tag::integer;
    if (std::ranges::count(kinds, kinds[0]) == std::ssize(kinds)) return kinds[0];
    raise<TypeError>("{}: a time does not go with a duration; subtract another time from it first",
                     Title(op_).text());
  }

  [[nodiscard]] Signature typing_of_numbers() const {
    std::vector<DType> types(operands_.size());
    std::ranges::transform(operands_, types.begin(), type_of);
    // A plain unsigned number counts as signed beside a signed array.
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (operands_[i].node == nullptr && types[i] == DType::uint64) types[i] = DType::int64;
    }
    return signature(op_, types, true);
  }

  [[nodiscard]] Array<> plain() const {
    const auto& in = operands_;
    return Array<>(in.size() == 1   ? array_apply(op_, {in[0]}, true)
                   : in.size() == 2 ? array_apply(op_, {in[0], in[1]}, true)
                                    : array_apply(op_, {in[0], in[1], in[2]}, true));
  }

  [[nodiscard]] Array<> any_missing() const {
    std::optional<Array<>> any;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].tag == Tag::none) continue;
      const Array<> own =
          operands_[i].tag == Tag::condition ? isnan(array(i)) : is_missing(array(i));
      any.emplace(any ? *any || own : own);
    }
    if (!any) internal_error("no operand has a tag");
    return *any;
  }

  /// The result as bools, if each missing condition is taken for `guess`.
  [[nodiscard]] Array<> assuming(bool guess) const {
    TaggedOperation known(op_, operands_);
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].tag == Tag::condition)
        known.replace(i, guess ? array(i) != 0 : array(i) == 1);
    }
    return known.plain().astype(DType::bool_);
  }

  /// Three-valued logic, as in SQL: the result is missing where it depends on a missing condition.
  [[nodiscard]] Array<> in_logic() const {
    const Array<> result = assuming(false);
    return condition_unless(
        op_ == Op::bit_xor || op_ == Op::logical_xor ? any_missing() : result != assuming(true),
        result);
  }

  [[nodiscard]] Array<> compared() const {
    static_cast<void>(common_tag());
    return op_ == Op::not_equal ? plain() || any_missing() : plain() && !any_missing();
  }

  Array<> in_reals() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].tag != Tag::none)
        replace(i, with_tag(array(i), operands_[i].tag).astype(DType::float64));
    }
    return plain();
  }

  [[nodiscard]] Tag tag_of_integers() const {
    const std::vector<Tag> kinds = tags();
    if (op_ == Op::add || op_ == Op::subtract)
      return kinds.size() == 2 ? tag_of_sum(op_, kinds[0], kinds[1]) : Tag::integer;
    if (info(op_).typing == Typing::common) return common_tag();
    const bool scales =
        op_ == Op::negate || op_ == Op::abs || op_ == Op::promote || op_ == Op::multiply;
    return scales && kinds == std::vector{Tag::duration} ? Tag::duration : Tag::integer;
  }

  Array<> on_integers() {
    const Tag tag = tag_of_integers();
    Array<> result = info(op_).typing == Typing::bit_count ? plain().astype(DType::int64) : plain();
    if (result.dtype() != DType::int64) return result;
    const Array<> is_lost = any_missing();
    const bool may_overflow =
        op_ == Op::add || op_ == Op::subtract || op_ == Op::multiply || op_ == Op::square;
    return or_missing(may_overflow ? is_lost || is_beyond_int64(in_reals()) : is_lost, result, tag);
  }

  Op op_;
  std::vector<ArrayOperand> operands_;
  std::array<NodePtr, 3> replaced_;
};

}  // namespace

Array<> tagged_apply(Op op, std::initializer_list<ArrayOperand> operands) {
  return TaggedOperation(op, operands).run();
}

Array<> apply_with_tags(Op op, std::span<const ArrayOperand> operands) {
  return TaggedOperation(op, operands).run();
}

Tag joined_tag(std::span<const ArrayBase* const> arrays, DType type) {
  Tag joined = Tag::none;
  bool is_alike = true;
  bool are_truths = true;
  for (const ArrayBase* array : arrays) {
    if (tag_of(*array) != Tag::none) joined = tag_of(*array);
    is_alike &= tag_of(*array) == tag_of(*arrays[0]);
    are_truths &= is_truth({&handle_of(*array), nullptr, {}, tag_of(*array)});
  }
  if (is_alike || are_truths || joined == Tag::none) return joined;
  return type == DType::int64 ? Tag::integer : Tag::none;
}

NodePtr convert_tagged(const ArrayBase& array, DType type) {
  if (tag_of(array) == Tag::condition)
    return type == DType::bool_ ? handle_of(untagged(array) == 1) : NodePtr();
  if (is_integral(type)) return {};
  const Array<> reals = untagged(array).astype(part_of(type));
  return handle_of(
      where(is_missing(array), std::numeric_limits<float>::quiet_NaN(), reals).astype(type));
}

Array<> fold_tagged(Fold fold, const ArrayBase& array, bool skips,
                    FunctionRef<Array<>(Fold, const Array<>&)> fold_plain) {
  const Tag tag = tag_of(array);
  const Array<> numbers = untagged(array);
  const bool tests = fold == Fold::any || fold == Fold::all || fold == Fold::count_nonzero;
  if (tag == Tag::condition) {
    const Array<> result = fold_plain(fold, tests ? numbers == 1 : numbers);
    return needs_order(fold) && !finds_position(fold) ? with_tag(result, tag) : result;
  }
  if (tests) return fold_plain(fold, numbers);
  const auto reals = [&] { return untyped(array).astype(DType::float64); };
  if (is_floating(result_of(fold, DType::int64))) return fold_plain(fold, reals());

  if (needs_order(fold) && skips) {
    // The missing value is the least, so a maximum passes over it anyway. For a minimum, taking 1
    // away wraps it around to the greatest.
    const bool is_least = fold == Fold::min || fold == Fold::nanmin || fold == Fold::argmin;
    const Array<> result = fold_plain(fold, is_least ? numbers - 1 : numbers);
    return finds_position(fold) ? result : with_tag(is_least ? result + 1 : result, tag);
  }
  if (needs_order(fold))
    return or_missing(fold_plain(Fold::max, is_missing(array)), fold_plain(fold, numbers), tag);

  // The same fold in doubles is NaN where a value is missing, and shows an overflow.
  const Array<> estimate = fold_plain(fold, reals());
  const Array<> exact =
      fold_plain(fold, fold == Fold::nansum ? where(is_missing(array), 0, numbers) : numbers);
  return or_missing(isnan(estimate) || is_beyond_int64(estimate), exact,
                    tag == Tag::duration && fold != Fold::prod ? tag : Tag::integer);
}

}  // namespace onepass::detail::inline frontend
