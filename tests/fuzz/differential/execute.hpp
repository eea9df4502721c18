// Runs programs through the untyped calls that the public templates make.
#pragma once

#include <deque>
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
  Array<> input(const Step& step);

  Target target_;
  std::deque<std::vector<std::uint64_t>> borrowed_;
};

detail::Scalar scalar_of(Typed number);

Array<> call_function(const Step& step, const std::vector<Array<>>& arrays);
Array<> launch_kernel(const Step& step, std::vector<Array<>>& arrays, Target target);

}  // namespace onepass::fuzz
