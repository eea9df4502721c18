// Runs programs through the untyped calls that the public templates make.
#pragma once

#include <deque>
#include <map>
#include <onepass/kernel.hpp>
#include <string>

#include "program.hpp"

namespace onepass::fuzz {

/// What a `read` gave, or the error with which any step ended.
struct Reading {
  int step = 0;
  /// The name of its type, or empty.
  std::string error{};
  std::string message{};
  DType type = DType::bool_;
  Shape shape{};
  Values values{};

  /// Whether the error is one of those that a malformed program gives.
  [[nodiscard]] bool is_refusal() const {
    return error == "a refusal" || error == "TypeError" || error == "ValueError";
  }
};

Reading reading_of(int step, const Array<>& array);
Reading reading_of(int step, const Error& error);

class Executor {
 public:
  explicit Executor(Target target) : target_(target) {}

  /// `arrays` has a place for each operand. The result must not outlive this.
  Array<> perform(const Step& step, std::vector<Array<>> arrays);

  /// An error in any step but a `read` ends the program.
  std::vector<Reading> run(const Program& program);

 private:
  struct Memory {
    DType type;
    /// As many as it has elements.
    std::vector<std::uint64_t> words;
  };

  using Arrays = std::vector<Array<>>;

  /// Gives up those that are used for the last time, unless their names are below `scope`.
  Arrays take_operands(const Program& program, std::size_t place, int scope);
  /// Performs a step or a whole loop, and gives the place of the next.
  std::size_t advance(const Program& program, std::size_t place, int scope);
  Arrays run_loop(const Program& program, std::size_t begin, Arrays operands);

  /// With the values of an input.
  static void fill(const Step& step, void* memory);
  Array<> input(const Step& step);
  Array<> launch_tally(const Step& step, std::vector<Array<>>& arrays);
  Array<> use_memory(const Step& step, std::vector<Array<>>& arrays);

  Target target_;
  std::map<int, Array<>> live_;
  /// By the name of a loop's `begin` or `end`.
  std::map<int, Arrays> states_;
  std::vector<Reading> readings_;
  std::deque<std::vector<std::uint64_t>> borrowed_;
  std::map<int, Memory> memories_;
  /// A kernel remembers what it found out about its launches, so the next tally may share it.
  std::optional<std::pair<Step, detail::GridFunction>> last_tally_;
};

detail::Scalar scalar_of(Typed number);

Array<> call_function(const Step& step, const std::vector<Array<>>& arrays);
Array<> launch_kernel(const Step& step, std::vector<Array<>>& arrays, Target target);
Array<> call_on_rows(const Step& step, const std::vector<Array<>>& arrays, Target target);
Array<> updated(const Step& step, std::vector<Array<>>& arrays);

}  // namespace onepass::fuzz
