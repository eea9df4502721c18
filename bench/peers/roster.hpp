// The peers that take part in this run.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/race.hpp"
#include "bench/peers/task.hpp"

namespace onepass::bench {

/// Takes names like "numba,jax".
void choose_peers(const std::string& list);

/// The chosen peers that offer the task, each having run it once with the right result. They hold
/// their copies of its inputs while the contenders live.
std::vector<Contender> warm_peers(const Task& task);

/// Each of their turns is the first call in a new process, which has compiled and run two unrelated
/// kernels as with `Llvm::started`. The task must outlive them.
std::vector<Contender> new_peers(const Task& task);

/// Empty unless `name` is that of a peer that has run.
std::string version_of(const std::string& name);

}  // namespace onepass::bench
