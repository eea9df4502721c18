// The extents of shared arrays that the launch decides. The host computes them before it launches.
#pragma once

#include <span>
#include <vector>

#include "frontend/trace/kernel_notes.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline frontend {

class SharedSizes {
 public:
  /// Takes the `result`s that mark the extents out of the function, which has been through
  /// `number_values`. Throws if one could differ between threads.
  SharedSizes(Function& function, const KernelNotes& notes);

  [[nodiscard]] bool depends_on(std::uint64_t slot) const;
  /// Fills in the slots of the extents and lengths from the others. Lengths are rounded up, so that
  /// similar sizes share their code.
  void compute(std::span<std::uint64_t> slots) const;

 private:
  const KernelNotes& notes_;
  /// Arithmetic on parameters and constants, and the `result`s.
  Function code_;
  std::vector<Evaluator> evaluators_;
};

}  // namespace onepass::detail::inline frontend
