// Compares two tables, such as the results of a port and its original, and lists the differences.
#pragma once

#include <onepass/format.hpp>
#include <onepass/table.hpp>
#include <string>
#include <vector>

namespace onepass {

struct CompareOptions {
  /// Floats match if |actual - expected| <= atol + rtol * |expected|. NaN matches NaN. Integers,
  /// times and texts must be the same.
  double rtol = 1e-7;
  double atol = 0;
  bool check_types = true;
  bool check_order = true;
};

struct Difference {
  enum class Kind : std::uint8_t { missing_column, extra_column, order, rows, type, values };

  Kind kind;
  /// Empty for `rows`. For `order`, the first column that is out of place.
  std::string column;
  /// The difference in words.
  std::string message;
  /// For `values`: how many rows differ, the first row with the largest error, and that error. The
  /// error is infinite where it has no size, as between texts or against NaN.
  std::int64_t count = 0;
  std::int64_t worst_row = 0;
  double worst_error = 0;
};

class Comparison;

/// Columns are matched by name, and rows by position.
[[nodiscard]] ONEPASS_API Comparison compare(const Table& actual, const Table& expected,
                                             const CompareOptions& options = {});

class ONEPASS_API Comparison {
 public:
  [[nodiscard]] bool equal() const { return differences_.empty(); }
  [[nodiscard]] const std::vector<Difference>& differences() const& { return differences_; }
  [[nodiscard]] std::vector<Difference> differences() const&& { return differences_; }
  /// A line for each difference.
  [[nodiscard]] std::string to_string() const;

  friend std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
    return out << comparison.to_string();
  }

 private:
  friend Comparison compare(const Table&, const Table&, const CompareOptions&);

  std::vector<Difference> differences_;
};

}  // namespace onepass
