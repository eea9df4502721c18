// Tables that are set aside for later.
#pragma once

#include "data/dataset/pieces.hpp"
#include "data/dataset/stream.hpp"

namespace onepass::detail::inline data::datasets {

/// A list of tables with the same columns. The first stay in memory, and the rest go to a file in
/// `TMPDIR`. That has no name, so nothing is left of it however the program ends.
class Spill {
 public:
  Spill(Target target, std::int64_t bytes_in_memory) : target_(target), room_(bytes_in_memory) {}
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill();

  /// A table without rows only tells the columns.
  void add(const Table& table);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Table at(std::size_t index) const { return at(index, model_.names()); }
  /// Reads only these columns.
  [[nodiscard]] Table at(std::size_t index, const std::vector<std::string>& names) const;
  /// The columns, without rows.
  [[nodiscard]] const Table& model() const { return model_; }

 private:
  struct Entry {
    /// Has no rows if they are in the file.
    Table held{};
    std::int64_t rows = 0;
    /// Where the first column starts in the file.
    std::int64_t offset = 0;
  };

  void write(const Table& table);
  void read(std::int64_t offset, std::span<char> to) const;
  [[noreturn]] void fail(int error) const;

  Target target_;
  std::int64_t room_;
  Table model_;
  std::vector<Entry> entries_;
  std::string folder_;
  int descriptor_ = -1;
  std::int64_t file_bytes_ = 0;
};

/// Its tables in order, or the model if there are none.
Stream rows_in(std::shared_ptr<const Spill> spill);

}  // namespace onepass::detail::inline data::datasets
