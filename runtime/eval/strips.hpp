// Runs launches strip by strip on the host. See `ir::Strips`.
#pragma once

#include <onepass/detail/recycler.hpp>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/eval/program.hpp"

namespace onepass::detail::inline runtime {

/// How many threads take strips of their own. With 1, the threads share each launch instead.
int strip_workers(const Strips& strips);

using StripArguments = std::vector<std::uint64_t, Recycler<std::uint64_t>>;

/// Each launch has a step. `arguments` holds those of all launches, for the first strip and worker.
void run_in_strips(std::span<const Launch> launches, std::span<const Program::Step> steps,
                   const StripArguments& arguments, int workers);

}  // namespace onepass::detail::inline runtime
