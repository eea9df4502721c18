// The kernels that are written by hand, loaded on a card when they are first needed.
#pragma once

#include <initializer_list>

#include "codegen/cuda/routines.hpp"
#include "runtime/cuda/module.hpp"
#include "runtime/device/cache.hpp"

namespace onepass::detail::inline runtime::cuda {

class Routines {
 public:
  explicit Routines(MemorySpace& space) : space(space) {}

  /// It lives as long as the card.
  const Module& module(const Routine& routine);
  /// `codegen/cuda/routines.hpp` says what each takes.
  KernelCall call(const Routine& routine, std::int64_t blocks,
                  std::initializer_list<std::uint64_t> arguments);

  MemorySpace& space;

 private:
  Cache<Module> modules_{SIZE_MAX};
};

}  // namespace onepass::detail::inline runtime::cuda
