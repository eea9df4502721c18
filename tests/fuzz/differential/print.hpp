// Programs as C++ against the public interface.
#pragma once

#include "reference.hpp"

namespace onepass::fuzz {

/// What a printed program checks of one step.
struct Check {
  Expected expected;
  std::vector<std::size_t> positions;
};

/// A function `void NAME(Target target)`.
std::string print_function(std::string_view name, const Program& program,
                           const std::vector<Check>& checks);

/// The whole file, with the helpers that those functions need. It fails if a check does.
std::string print_file(std::string_view functions, std::string_view calls);

std::string print_type(DType type);
std::string print_number(Typed number);
std::string print_op(Op op, const std::vector<std::string>& operands);

/// A call of `vectorize`, `guvectorize` or `jit`.
std::string print_code(const Step& step);
/// The definition of a type with this name.
std::string print_record(std::string_view name, const Record& record);

}  // namespace onepass::fuzz
