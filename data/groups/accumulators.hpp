// Folds of many groups at once. An *accumulator* keeps a few words of *state* for a group. It makes
// a state of each value and merges states, so the same rules serve rows, chunks and partitions.
#pragma once

#include <span>

#include "data/table/columns.hpp"

namespace onepass::detail::inline data {

enum class Accumulator : std::uint8_t {
  // These three take no values.
  count,
  first_row,
  last_row,
  // The state of these is one `int64`.
  integer_sum,
  integer_product,
  integer_min,
  integer_max,
  // One `float64`.
  min,
  max,
  nanmin,
  nanmax,
  /// A sum, its rounding error, and the sum of the huge values in units of 2^64, which cannot
  /// overflow in any order.
  sum,
  /// A significand and a power of two.
  product,
  /// The count, the mean, and the sum of squared deviations, of the values that are not NaN.
  moments,
};

/// An array for each word, with an element for each group.
using States = std::vector<Array<>>;

struct Accumulation {
  Accumulator accumulator;
  /// The values of the rows, or with `merges` their states.
  std::vector<Array<>> inputs{};
  bool merges = false;
};

/// How the rows reach their groups. Neither way depends on the number of threads.
struct Walk {
  std::int64_t groups = 0;
  /// Each row's group. A thread takes a chunk of rows into a table of its own, and the tables are
  /// merged. With `starts`, it is the rows in the order of their groups, and a thread takes a
  /// group.
  Array<> rows;
  /// Where each group starts in `rows`, and where the last ends.
  std::optional<Positions> starts{};
};

/// Whether the groups are so few that chunks keep the target busy.
bool suits_chunks(std::int64_t rows, std::int64_t groups, Target target);

/// Reads each input once.
std::vector<States> accumulate(const Walk& walk, std::span<const Accumulation> all);
/// The state of all rows as one group. It stays lazy where a reduction of arrays gives it.
States accumulate_whole(const Accumulation& one, std::int64_t rows, Target target);
/// For each row, the result of its group up to it. The walk has `starts`.
Array<> accumulate_running(const Walk& walk, const Accumulation& one);

/// The states of groups without rows.
States empty_states(Accumulator accumulator, std::int64_t groups, Target target);
/// The sum, product or extreme that the states stand for.
Array<> result_of(Accumulator accumulator, const States& states);

}  // namespace onepass::detail::inline data
