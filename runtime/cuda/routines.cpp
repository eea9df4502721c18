#include "runtime/cuda/routines.hpp"

namespace onepass::detail::inline runtime::cuda {

const Module& Routines::module(const Routine& routine) {
  Hash key;
  key.add(std::array{static_cast<int>(routine.kind), static_cast<int>(routine.element),
                     static_cast<int>(routine.position)});
  return *modules_.get(key, [&] {
    const Timed timed(Activity::compiling, "compile", name_of(routine));
    return Module(space, cuda_source(routine));
  });
}

KernelCall Routines::call(const Routine& routine, std::int64_t blocks,
                          std::initializer_list<std::uint64_t> arguments) {
  std::array<std::uint64_t, Routine::table_words> table{};
  std::ranges::copy(arguments, table.begin());
  return module(routine).call({blocks, 1, 1}, {Routine::threads, 1, 1}, table, nullptr);
}

}  // namespace onepass::detail::inline runtime::cuda
