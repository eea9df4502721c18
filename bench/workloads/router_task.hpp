#pragma once

#include "bench/peers/task.hpp"
#include "bench/workloads/router.hpp"

namespace onepass::bench::router {

/// The 240 sums for peers. The rows of the one input are the table's counters, by kind, tile and
/// channel. Valid while the table lives.
Task task(const char* name, const Table& table);

}  // namespace onepass::bench::router
