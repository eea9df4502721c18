// The one set of types that all partitions are read with.
#pragma once

#include "data/dataset/ranks.hpp"
#include "data/dataset/source.hpp"

namespace onepass::detail::inline data::datasets {

/// For files that do not state their types, a schema starts with the types of the first rows, and
/// widens them when later rows need that. The final types do not depend on the order of the rows.
class Schema {
 public:
  Schema(const Source& source, const std::vector<std::string>& names);

  /// Starts from the types that earlier traversals have found, or that the files state. All ranks
  /// call it.
  void start(Ranks& ranks);

  [[nodiscard]] const std::vector<WantedColumn>& columns() const { return columns_; }
  /// Whether the types are known to hold for all rows.
  [[nodiscard]] bool is_final() const { return is_final_; }
  /// Marks the types as final, and saves them in the source for later traversals.
  void finalise();

  /// Whether rows that were read with `columns()` have those types. If not, the types widen.
  /// `blanks` has each column's `HostColumn::is_blank`.
  bool admit(const Table& rows, const std::vector<bool>& blanks, const SourceFile& file);
  /// Merges the types of all ranks. Gives whether all ranks have used the same types since the last
  /// call.
  bool agree(Ranks& ranks);
  /// Hides past widening from `agree`. For a rank that has checked all its rows again since.
  void forget_widening() { has_widened_ = false; }

 private:
  void take_stated_types(Ranks& ranks);

  const Source& source_;
  std::vector<WantedColumn> columns_;
  /// For each column, whether an all-blank partition was read as text while the column had no type.
  /// Such a partition does not give the column a type.
  std::vector<bool> had_blanks_;
  bool is_final_ = false;
  bool has_widened_ = false;
};

}  // namespace onepass::detail::inline data::datasets
