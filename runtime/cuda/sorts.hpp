// Sorting and selecting by rank on a card. `codegen/cuda/routines.hpp` explains the kernels.
#pragma once

#include <onepass/detail/function_ref.hpp>

#include "runtime/cuda/routines.hpp"

namespace onepass::detail::inline runtime::cuda {

/// The kernels of one `Sorting`, in order.
class Sorts final : public StagesProgram {
 public:
  /// Compiles them.
  Sorts(Routines& routines, const Sorting& sorting);

  std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                               bool in_place) const override;
  void for_each_kernel(const Call& call, FunctionRef<void(const KernelCall&)> visit) const;
  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }

 private:
  /// A word of a kernel's table: a number, which is added to the address in a slot if there is one.
  struct Word {
    Word(std::int64_t number = 0) : number(number) {}
    Word(SortSlot slot, std::int64_t offset = 0) : number(offset), slot(slot) {}

    std::int64_t number;
    std::optional<SortSlot> slot;
  };

  struct Step {
    const Module* module;
    std::int64_t blocks;
    std::vector<Word> words;
  };

  void add(const Routine& routine, std::int64_t blocks, std::initializer_list<Word> words);
  /// Parts of the workspace. The second adds the step that clears it.
  Word reserve(std::int64_t bytes);
  Word reserve_counters(std::int64_t count);

  void sort(Op op, DType type, Word elements, Word result);
  void radix_sort(Routine routine, Word elements, Word result);
  void radix_select();

  Routines& routines_;
  const Sorting sorting_;
  std::vector<Step> steps_;
  std::int64_t workspace_bytes_ = 0;
};

}  // namespace onepass::detail::inline runtime::cuda
