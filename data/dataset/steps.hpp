// Running the user's functions on a partition.
#pragma once

#include "data/dataset/pipeline.hpp"

namespace onepass::detail::inline data::datasets {

/// Each pipeline's result. With `stops_when_empty`, a table without rows skips the remaining steps.
std::vector<Table> apply_steps(std::span<const Pipeline> pipelines, const Table& rows,
                               bool stops_when_empty);

/// The pipeline's steps, from first to last.
std::vector<const Step*> steps_of(const Pipeline& pipeline);

/// The bytes of new columns that the steps make for each byte of `rows`, measured on the first
/// rows.
double growth_of(std::span<const Pipeline> pipelines, const Table& rows);

}  // namespace onepass::detail::inline data::datasets
