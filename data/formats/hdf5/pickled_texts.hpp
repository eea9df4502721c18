// pandas' fixed layout stores text as a pickled NumPy array of objects. That one form is taken
// apart here, and nothing in it is run.
#pragma once

#include <string_view>

#include "data/formats/hdf5/pickle.hpp"
#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data::hdf5 {

class PickledTexts {
 public:
  explicit PickledTexts(std::string_view bytes);

  /// Why this is not an array of objects with one or two axes, or "". If it is not, it has no rows.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }

  struct Cells {
    /// Names the first cell that is neither a string nor missing, or is empty.
    std::string problem{};
    HostColumn column{};
  };

  /// Some rows of a column. None, NaN, and pandas' NA and NaT give the empty text.
  Cells read(std::int64_t column, std::int64_t begin, std::int64_t end);

 private:
  Pickle pickle_;
  std::string problem_;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  /// The long texts of all columns read so far, each of which has its own copies.
  double copied_bytes_ = 0;
};

}  // namespace onepass::detail::inline data::hdf5
