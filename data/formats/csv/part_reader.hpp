// Reading some whole rows of a file on all cores.
#pragma once

#include "data/formats/csv/chunk.hpp"
#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data::csv {

struct ColumnPlan {
  std::size_t index;
  std::optional<ColumnType> fixed;
  std::optional<ColumnType> preferred;
};

/// All the threads together hold no more than one in so many bytes of a part.
inline constexpr int least_chunks_per_thread = 4;

/// Of several mistakes, it throws the first in the file.
HostColumns read_part(const Context& context, const FilePart& part,
                      std::span<const ColumnPlan> plans);

}  // namespace onepass::detail::inline data::csv
