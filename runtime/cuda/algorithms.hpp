// Selection by a mask on a card. `codegen/cuda/routines.hpp` explains the kernels.
#pragma once

#include "runtime/cuda/routines.hpp"

namespace onepass::detail::inline runtime::cuda {

class Algorithms final : public DeviceAlgorithms {
 public:
  explicit Algorithms(Routines& routines) : routines_(routines), space_(routines.space) {}

  std::shared_ptr<Memory> find_nonzero(Memory& mask, std::int64_t size, Stream stream) override;

 private:
  using Memories = std::initializer_list<Memory*>;

  /// The kernel's arguments are the addresses of the memories, which may be null, and the numbers.
  void launch(const Routine& routine, std::int64_t blocks, Memories memories,
              std::initializer_list<std::int64_t> numbers, Stream stream);

  Routines& routines_;
  MemorySpace& space_;
};

}  // namespace onepass::detail::inline runtime::cuda
