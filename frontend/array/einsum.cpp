// Reads the subscripts of `einsum`, and checks them against the operands.
#include <algorithm>
#include <map>
#include <onepass/products.hpp>
#include <ranges>

#include "frontend/array/contraction.hpp"
#include "frontend/array/counted.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// The labels below this one stand for the axes of `...`, and the others for letters.
constexpr Label first_letter = max_rank;
/// More would take long to put in order.
constexpr std::size_t most_operands = 128;

/// The subscripts of one operand, or of the result.
struct Subscripts {
  std::string letters;
  /// Where among the letters `...` stands.
  std::optional<std::size_t> dots;
};

class EinsumReader {
 public:
  EinsumReader(std::string_view text, std::span<const ArrayBase* const> arrays)
      : text_(text), arrays_(arrays) {}

  NodePtr run() {
    if (arrays_.size() > most_operands)
      refuse<LimitError>("{} operands are over the limit of {}", arrays_.size(), most_operands);
    parse();
    if (inputs_.size() != arrays_.size()) {
      refuse<ValueError>("it has subscripts for {}, and is given {}",
                         counted(inputs_.size(), "operand"), arrays_.size());
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i)
      dotted_rank_ = std::max(dotted_rank_, dotted_axes(i));
    std::vector<LabelledArray> factors;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      factors.push_back({arrays_[i], labels_of(inputs_[i], dotted_axes(i))});
      check_extents(i, factors.back().labels);
    }
    return contract("einsum", factors,
                    labels_of(output_ ? checked_output() : implicit_output(), dotted_rank_));
  }

 private:
  template <class E, class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) const {
    constexpr std::size_t most_shown = 200;
    raise<E>("einsum({:?}): {}", shortened(std::string(text_), most_shown),
             fmt::format(reason, std::forward<Args>(args)...));
  }

  void parse() {
    Subscripts* current = &inputs_.emplace_back();
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const char c = text_[at];
      if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
        current->letters += c;
      } else if (c == ',' && !output_) {
        current = &inputs_.emplace_back();
      } else if (text_.substr(at).starts_with("->") && !output_) {
        current = &output_.emplace();
        ++at;
      } else if (text_.substr(at).starts_with("...") && !current->dots) {
        current->dots = current->letters.size();
        at += 2;
      } else if (c != ' ') {
        refuse<ValueError>(
            "character {} is out of place; write letters and at most one \"...\" for each operand, "
            "with commas between, and then perhaps \"->\" and the same for the result",
            at + 1);
      }
    }
  }

  /// How many axes the operand's `...` stands for.
  [[nodiscard]] std::size_t dotted_axes(std::size_t operand) const {
    const Shape& shape = node_of(*arrays_[operand]).shape;
    const auto& [letters, dots] = inputs_[operand];
    if (dots ? shape.size() < letters.size() : shape.size() != letters.size()) {
      refuse<ShapeError>("operand {} has shape {}, and \"{}\" names {} of its axes", operand + 1,
                         to_string(shape), letters, letters.size());
    }
    return shape.size() - letters.size();
  }

  [[nodiscard]] Labels labels_of(const Subscripts& subscripts, std::size_t dotted) const {
    Labels labels;
    for (const char letter : subscripts.letters) labels.push_back(first_letter + (letter - 'A'));
    for (std::size_t i = 1; i <= dotted; ++i)
      labels.insert(labels.begin() + static_cast<std::ptrdiff_t>(subscripts.dots.value_or(0)),
                    dotted_rank_ - i);
    return labels;
  }

  void check_extents(std::size_t operand, const Labels& labels) {
    const Shape& shape = node_of(*arrays_[operand]).shape;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const auto require_equal = [&](std::size_t other, std::size_t other_axis) {
        const std::int64_t extent = node_of(*arrays_[other]).shape[other_axis];
        if (extent == shape[axis]) return;
        const Label label = labels[axis];
        refuse<ShapeError>("\"{}\" is {} on axis {} of operand {}, and {} on axis {} of operand {}",
                           label < first_letter
                               ? "..."
                               : std::string(1, static_cast<char>('A' + label - first_letter)),
                           extent, other_axis, other + 1, shape[axis], axis, operand + 1);
      };
      require_equal(operand, std::ranges::find(labels, labels[axis]) - labels.begin());
      if (shape[axis] == 1) continue;
      const auto [other, other_axis] = seen_.try_emplace(labels[axis], operand, axis).first->second;
      require_equal(other, other_axis);
    }
  }

  [[nodiscard]] std::ptrdiff_t uses(char letter) const {
    std::ptrdiff_t count = 0;
    for (const Subscripts& input : inputs_) count += std::ranges::count(input.letters, letter);
    return count;
  }

  [[nodiscard]] Subscripts checked_output() const {
    const Subscripts output = output_.value_or(Subscripts{});
    for (const char letter : output.letters) {
      if (uses(letter) == 0)
        refuse<ValueError>("the result has \"{}\", which no operand has", letter);
      if (std::ranges::count(output.letters, letter) > 1)
        refuse<ValueError>("the result has \"{}\" twice", letter);
    }
    if (dotted_rank_ > 0 && !output.dots)
      refuse<ShapeError>(
          "the result needs \"...\" for the axes that the operands' \"...\" stand for");
    return output;
  }

  /// The axes of `...`, and then the letters that come once, in the order of their codes.
  [[nodiscard]] Subscripts implicit_output() const {
    Subscripts output{"", 0};
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (uses(letter) == 1) output.letters += letter;
    }
    return output;
  }

  std::string_view text_;
  std::span<const ArrayBase* const> arrays_;
  std::vector<Subscripts> inputs_;
  std::optional<Subscripts> output_;
  /// The most axes that any `...` stands for.
  std::size_t dotted_rank_ = 0;
  /// By label: the first operand and axis that has it with an extent other than 1.
  std::map<Label, std::pair<std::size_t, std::size_t>> seen_;
};

}  // namespace

NodePtr make_einsum(std::string_view subscripts, std::span<const ArrayBase* const> operands) {
  return EinsumReader(subscripts, operands).run();
}

}  // namespace onepass::detail::inline frontend
