// The graph of an explanation as boxes and arrows.
#pragma once

#include "frontend/explain/explanation.hpp"

namespace onepass::detail::inline frontend {

struct Box {
  enum class Kind : std::uint8_t { input, work, fold, temporary, result };

  Kind kind;
  /// The kernel that does the work or writes the array.
  Id kernel = no_id;
  /// The boxes with an arrow to this box, without duplicates.
  std::vector<Id> sources{};
  std::vector<Operation> operations{};
  /// An array's type and shape, or a single operation with its scalars.
  std::string detail{};
  /// The names of the first and the last column that the box stands for.
  std::string first_name{};
  std::string last_name{};
  /// The box stands for `times` repeats of `arrays` arrays.
  std::size_t arrays = 1;
  std::size_t times = 1;

  [[nodiscard]] bool is_array() const { return kind != Kind::work && kind != Kind::fold; }
};

struct Drawing {
  struct Cluster {
    /// The last kernel that the cluster stands for.
    std::size_t last = 0;
    /// Above 1, the number of iterations of the loop that the cluster is part of. 0 if it stands
    /// for kernels that are not alike.
    std::size_t times = 1;
  };

  std::vector<Box> boxes;
  /// By kernel.
  std::vector<Cluster> clusters;
};

/// A box for each operation and each array. Sources come before their users.
Drawing draw_in_full(const Explanation& explanation);

/// Merges boxes until the drawing is small enough to read.
void condense(Drawing& drawing, std::span<const Repetition> repetitions);

}  // namespace onepass::detail::inline frontend
