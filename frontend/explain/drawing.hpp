// The graph of an explanation as boxes and arrows.
#pragma once

#include "frontend/explain/explanation.hpp"

namespace onepass::detail::inline frontend {

struct Box {
  enum class Kind : std::uint8_t { input, work, fold, temporary, result };

  Kind kind;
  /// The kernel that does or writes it.
  Id kernel = no_id;
  /// The boxes that it takes values from. None is named twice.
  std::vector<Id> sources{};
  std::vector<Operation> operations{};
  /// An array's type and shape, or a single operation with its scalars.
  std::string detail{};
  /// The first and the last of the columns that it stands for.
  std::string first_name{};
  std::string last_name{};
  /// It stands for `times` likenesses of so many arrays.
  std::size_t arrays = 1;
  std::size_t times = 1;

  [[nodiscard]] bool is_array() const { return kind != Kind::work && kind != Kind::fold; }
};

struct Drawing {
  struct Cluster {
    /// The last of the kernels that it stands for.
    std::size_t last = 0;
    /// Unless 1, it is a step of a loop. If 0, it stands for kernels that are not alike.
    std::size_t times = 1;
  };

  std::vector<Box> boxes;
  /// By kernel.
  std::vector<Cluster> clusters;
};

/// A box for each operation and each array. Sources come before their users.
Drawing draw_in_full(const Explanation& explanation);

/// Folds it until it can be read.
void condense(Drawing& drawing, std::span<const Run> runs);

}  // namespace onepass::detail::inline frontend
