// Made-up files for the counters example, and the check of its result.
#pragma once

#include <onepass/dataset.hpp>
#include <string>
#include <vector>

/// Three or more CSV files, named after the output.
std::vector<std::string> sample_paths(const std::string& output, int rows);

/// The rows are not in the order of their times.
void write_sample(const std::vector<std::string>& paths, int rows);

/// Whether each row of the sample is there once, with the sums that plain loops give.
bool matches_sample(const onepass::Dataset& result, int rows, bool must_be_sorted);
