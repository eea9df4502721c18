#include "ir/core/size_trace.hpp"

#include <algorithm>
#include <array>

#include "ir/core/hash.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

struct SizeTrace::Recorder::State {
  /// Where a value comes from, unless that is the number of its step.
  static constexpr std::uint32_t given = UINT32_MAX;

  std::uint32_t add_value(Word value, std::uint32_t source = given) {
    sources.push_back(source);
    trace.values_.push_back(value);
    return static_cast<std::uint32_t>(trace.values_.size() - 1);
  }

  [[nodiscard]] bool holds(Word word) const {
    return is_symbol(word) && position_of(word) < trace.values_.size();
  }

  /// Most steps repeat a recent one, which then serves again.
  Step& step_for(Operation operation, Word a, Word b) {
    const auto is_at = [&](Word word, std::uint32_t position) {
      return holds(word) ? position_of(word) == position
                         : sources[position] == given && position >= trace.input_ranges_.size() &&
                               trace.values_[position] == word;
    };
    const Word mixed =
        ((a * golden_ratio + b) * golden_ratio + reinterpret_cast<Word>(operation)) * golden_ratio;
    std::uint32_t& number = recent[mixed >> (64 - recent_bits)];
    if (number < trace.steps_.size()) {
      Step& step = trace.steps_[number];
      if (step.operation == operation && is_at(a, step.a) && is_at(b, step.b)) return step;
    }
    const std::uint32_t first = holds(a) ? position_of(a) : add_value(a);
    const std::uint32_t second = holds(b) ? position_of(b) : add_value(b);
    number = static_cast<std::uint32_t>(trace.steps_.size());
    const std::uint32_t result =
        add_value(operation(trace.values_[first], trace.values_[second]), number);
    return trace.steps_.emplace_back(Step{operation, first, second, result});
  }

  static constexpr unsigned recent_bits = 13;

  SizeTrace trace;
  /// By position.
  std::vector<std::uint32_t> sources;
  /// The numbers of steps, by their hashes.
  std::array<std::uint32_t, 1U << recent_bits> recent{};
};

namespace {
/// Without one, a word that looks like a symbol is just a number.
constinit thread_local SizeTrace::Recorder::State* recording = nullptr;
}  // namespace

SizeTrace::Recorder::Recorder() : state_(std::make_unique<State>()) {
  if (is_recording()) internal_error("a trace of sizes begins inside another");
  recording = state_.get();
}

SizeTrace::Recorder::~Recorder() { recording = nullptr; }

SizeTrace::Word SizeTrace::Recorder::add_input(std::int64_t value) {
  state_->trace.input_ranges_.emplace_back();
  return tag << 32U | state_->add_value(value);
}

SizeTrace SizeTrace::Recorder::finish() { return std::move(state_->trace); }

bool SizeTrace::is_recording() { return recording != nullptr; }

SizeTrace::Word SizeTrace::add_step(Operation operation, Word a, Word b) {
  return is_recording() ? tag << 32U | recording->step_for(operation, a, b).result
                        : operation(a, b);
}

SizeTrace::Word SizeTrace::add_guard(Operation operation, Word a, Word b) {
  if (!is_recording()) return operation(a, b);
  Step& step = recording->step_for(operation, a, b);
  const Word result = recording->trace.values_[step.result];
  step.range = {static_cast<std::int64_t>(result), static_cast<std::int64_t>(result)};
  return result;
}

bool SizeTrace::guard_below(Word symbol, std::int64_t number) {
  if (!is_recording() || !recording->holds(symbol))
    return static_cast<std::int64_t>(symbol) < number;
  SizeTrace& trace = recording->trace;
  const std::uint32_t position = position_of(symbol);
  Range& range = position < trace.input_ranges_.size()
                     ? trace.input_ranges_[position]
                     : trace.steps_[recording->sources[position]].range;
  const bool is_below = static_cast<std::int64_t>(trace.values_[position]) < number;
  if (is_below) {
    range.most = std::min(range.most, number - 1);
  } else {
    range.least = std::max(range.least, number);
  }
  return is_below;
}

// The steps run in their order, so none divides by a number that a guard has yet to reject.
bool SizeTrace::replay(std::span<const std::int64_t> inputs, std::vector<Word>& values) const {
  const auto holds = [](const Range& range, std::int64_t value) {
    return range.least <= value && value <= range.most;
  };
  if (!std::ranges::equal(input_ranges_, inputs, holds)) return false;
  values = values_;
  std::ranges::copy(inputs, values.begin());
  return std::ranges::all_of(steps_, [&](const Step& step) {
    values[step.result] = step.operation(values[step.a], values[step.b]);
    return holds(step.range, static_cast<std::int64_t>(values[step.result]));
  });
}

}  // namespace onepass::detail::inline ir
