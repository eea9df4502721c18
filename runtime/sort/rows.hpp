// The host's code for launches that sort or select along rows.
#pragma once

#include "runtime/device/device.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

/// Runs any launch that has a `Sorting`.
std::shared_ptr<const StagesProgram> host_sorter();

/// For `sort` and `argsort`.
void sort_rows(const Sorting& rows, const void* elements, void* result);
/// For `sort_by`, and for the `sort` and `argsort` of bytes, which are their own keys.
void sort_rows_by(const Sorting& rows, const void* elements, const std::uint8_t* keys,
                  void* result);
/// For `order_statistic`.
void select_in_rows(const Sorting& rows, const void* elements, const std::int64_t* ranks,
                    void* result);

/// Calls `visit(workspace, row, threads)` for each row, where an element takes so many cycles.
/// Threads share a row only if rows are few.
template <class Workspace, class Visit>
void for_each_row(const Sorting& sorting, double cycles, const Visit& visit) {
  constexpr std::int64_t long_row = 1 << 18;
  const std::int64_t rows = sorting.rows;
  const int threads = threads_for(cycles * static_cast<double>(rows * sorting.length));
  const bool shares_rows = rows == 1 || (sorting.length >= long_row && rows / 4 < threads);
  parallel_for(rows, shares_rows ? 1 : threads, [&](std::int64_t begin, std::int64_t end, int) {
    Workspace workspace;
    for (std::int64_t row = begin; row < end; ++row)
      visit(workspace, row, shares_rows ? threads : 1);
  });
}

}  // namespace onepass::detail::inline runtime
