// Made-up files for the examples with routers' counters, and the checks of their results.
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

/// Whether the table has the sample's sums by router and minute, as plain loops give them.
bool matches_sample_totals(const onepass::Table& totals, int rows);
