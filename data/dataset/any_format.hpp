// Datasets to and from files of any format.
#pragma once

#include <onepass/dataset.hpp>

#include "data/dataset/source.hpp"

namespace onepass::detail::inline data {

Dataset scan_files(const datasets::Format& format, const std::vector<std::string>& paths);

/// Calls `open` on the rank that writes, and again whenever the traversal restarts.
void write_file(const std::string& path, const Dataset& dataset, std::string_view title,
                const std::function<std::unique_ptr<TableWriter>()>& open);

}  // namespace onepass::detail::inline data
