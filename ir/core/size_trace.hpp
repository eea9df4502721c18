// A record of the arithmetic that some code did with sizes, and of the comparisons that steered it.
// Replayed on other sizes, it gives the numbers that the code would compute, or finds that the code
// would take another path. That is how one plan serves many sizes. See `Symbolic`.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace onepass::detail::inline ir {

class SizeTrace {
 public:
  /// The bits of a number, or a symbol: a tag, and the position of a value in the trace.
  using Word = std::uint64_t;
  using Operation = Word (*)(Word, Word);

  /// The thread's symbols belong to a new trace for as long as this lives.
  class Recorder {
   public:
    Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    /// A symbol for the next input. All inputs come before the first step.
    Word add_input(std::int64_t value);
    SizeTrace finish();

    struct State;

   private:
    std::unique_ptr<State> state_;
  };

  [[nodiscard]] static bool is_recording();
  static bool is_symbol(Word word) { return word >> 32U == tag; }
  static std::uint32_t position_of(Word symbol) { return static_cast<std::uint32_t>(symbol); }

  /// Gives a symbol for the result.
  static Word add_step(Operation operation, Word a, Word b);
  /// Gives the result itself, which must be the same in a replay.
  static Word add_guard(Operation operation, Word a, Word b);
  /// Whether an integer is below a plain number. All such guards of a symbol make one range, which
  /// takes no step to check.
  static bool guard_below(Word symbol, std::int64_t number);

  /// Fills in the value of each symbol, by its position. False if a guard fails.
  bool replay(std::span<const std::int64_t> inputs, std::vector<Word>& values) const;
  /// Those of the recording itself.
  [[nodiscard]] std::span<const Word> values() const { return values_; }

 private:
  /// As an integer, a symbol is beyond the size of any array. As a double, it is a NaN that no
  /// arithmetic gives.
  static constexpr Word tag = 0x7FF5'1CE5;

  /// What a value may be in a replay. Its bits count as an integer.
  struct Range {
    std::int64_t least = INT64_MIN;
    std::int64_t most = INT64_MAX;
  };

  struct Step {
    Operation operation;
    std::uint32_t a;
    std::uint32_t b;
    std::uint32_t result;
    Range range{};
  };

  /// As they were when it was recorded: the inputs, and then constants and results.
  std::vector<Word> values_;
  std::vector<Range> input_ranges_;
  std::vector<Step> steps_;
};

}  // namespace onepass::detail::inline ir
