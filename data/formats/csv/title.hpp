// What stands above the table.
#pragma once

#include "data/formats/csv/sample.hpp"

namespace onepass::detail::inline data::csv {

/// The rows from the header on, without comments, a title, notes or names of groups of columns.
/// Throws where those rows may be a table themselves.
SampleRows without_title(const OpenSource& file, const Sample& sample, bool is_delimiter_given,
                         bool keeps_blank_rows);

}  // namespace onepass::detail::inline data::csv
