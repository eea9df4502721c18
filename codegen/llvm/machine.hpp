// The processor that code is generated for. One emitter serves them all through these few facts.
#pragma once

#include <string>

namespace onepass::detail {

struct Machine {
  std::string triple;
  std::string cpu;
  /// In LLVM's form, "+avx2,-avx512f". Empty means those of `cpu`.
  std::string features{};
  /// Whether to call libmvec. Otherwise each lane calls the scalar function.
  bool has_vector_math = false;
};

const Machine& host_machine();

}  // namespace onepass::detail
