// What stands below the table.
#pragma once

#include "data/formats/csv/layout.hpp"
#include "data/formats/csv/sample.hpp"

namespace onepass::detail::inline data::csv {

/// Moves the layout's end up. `data` has the table's first rows. Throws for a row that may be
/// totals.
void leave_out_footer(const OpenSource& file, const CsvOptions& options, SampleRows data,
                      Layout& layout);

}  // namespace onepass::detail::inline data::csv
