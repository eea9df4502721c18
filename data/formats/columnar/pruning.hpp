#pragma once

#include "data/formats/columnar/format.hpp"
#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data::columnar {

/// For each row group, whether its statistics show that the conjunct holds for none of its rows.
/// The file has the column in the type `stored`, and the filter gets it in the type `seen`.
std::vector<bool> ruled_out(const Reader& reader, std::size_t column, ColumnType stored,
                            ColumnType seen, const Conjunct& conjunct);

}  // namespace onepass::detail::inline data::columnar
