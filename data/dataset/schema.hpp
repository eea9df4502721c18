// The one set of types that all partitions are read with.
#pragma once

#include "data/dataset/ranks.hpp"
#include "data/dataset/source.hpp"

namespace onepass::detail::inline data::datasets {

/// Where files do not state their types, it starts from those of the first rows and widens when
/// others need that. It ends the same in whatever order it sees them.
class Schema {
 public:
  Schema(const Source& source, const std::vector<std::string>& names);

  /// Takes what earlier passes have found, or what the files state. All ranks call it.
  void start(Ranks& ranks);

  [[nodiscard]] const std::vector<WantedColumn>& columns() const { return columns_; }
  /// Whether the types are known to hold for all rows.
  [[nodiscard]] bool is_settled() const { return is_settled_; }
  void settle();

  /// Whether rows that were read with `columns()` have those types. If not, the types widen.
  /// `blanks` has each column's `HostColumn::is_blank`.
  bool admit(const Table& rows, const std::vector<bool>& blanks, const SourceFile& file);
  /// Whether all ranks have had the same types since they last agreed. Afterwards they do.
  bool agree(Ranks& ranks);
  /// For a rank that has checked all its rows again since the types last widened.
  void forget_widening() { has_widened_ = false; }

 private:
  void take_stated_types(Ranks& ranks);

  const Source& source_;
  std::vector<WantedColumn> columns_;
  /// By column: blank rows were let through as text while it had no type. They do not give it one.
  std::vector<bool> had_blanks_;
  bool is_settled_ = false;
  bool has_widened_ = false;
};

}  // namespace onepass::detail::inline data::datasets
