#include "ir/core/size_trace.hpp"

#include <tsl/robin_map.h>

#include <algorithm>

#include "ir/core/hash.hpp"

namespace onepass::detail::inline ir {

struct SizeTrace::Recorder::State {
  struct Key {
    Operation operation;
    Word a;
    Word b;

    bool operator==(const Key&) const = default;
  };

  struct Hasher {
    std::size_t operator()(const Key& key) const {
      const auto mix = [](Word word) { return __builtin_bswap64(word * golden_ratio); };
      return mix(mix(mix(key.a) + key.b) + reinterpret_cast<std::uintptr_t>(key.operation));
    }
  };

  std::uint32_t add_value(Word value) {
    trace.values_.push_back(value);
    return static_cast<std::uint32_t>(trace.values_.size() - 1);
  }

  [[nodiscard]] bool holds(Word word) const {
    return is_symbol(word) && position_of(word) < trace.values_.size();
  }

  /// Each distinct step is recorded once.
  Step& step_for(Operation operation, Word a, Word b) {
    const auto [known, is_new] = steps.try_emplace({operation, a, b}, trace.steps_.size());
    if (!is_new) return trace.steps_[known->second];
    const std::uint32_t first = holds(a) ? position_of(a) : add_value(a);
    const std::uint32_t second = holds(b) ? position_of(b) : add_value(b);
    const std::uint32_t result = add_value(operation(trace.values_[first], trace.values_[second]));
    return trace.steps_.emplace_back(Step{operation, first, second, result});
  }

  SizeTrace trace;
  tsl::robin_map<Key, std::size_t, Hasher> steps;
};

namespace {
/// Without one, a word that looks like a symbol is just a number.
constinit thread_local SizeTrace::Recorder::State* recording = nullptr;
}  // namespace

SizeTrace::Recorder::Recorder() : state_(std::make_unique<State>()) { recording = state_.get(); }

SizeTrace::Recorder::~Recorder() { recording = nullptr; }

SizeTrace::Word SizeTrace::Recorder::add_input(std::int64_t value) {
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
  step.is_guard = true;
  return recording->trace.values_[step.result];
}

// The steps run in their order, so none divides by a number that a guard has yet to reject.
bool SizeTrace::replay(std::span<const std::int64_t> inputs, std::vector<Word>& values) const {
  values = values_;
  std::ranges::copy(inputs, values.begin());
  return std::ranges::all_of(steps_, [&](const Step& step) {
    values[step.result] = step.operation(values[step.a], values[step.b]);
    return !step.is_guard || values[step.result] == values_[step.result];
  });
}

}  // namespace onepass::detail::inline ir
