// Collects what the tests around an instruction say about integers, since
// `if_(0 <= i && i < a.size(), ...)` needs no bounds check.
#pragma once

#include <map>
#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

class Guards {
 public:
  /// The function must have been through `number_values`.
  explicit Guards(const Function& function) : function_(function) {}

  /// Moves past an instruction. Each must be visited, in order.
  void visit(Id id);

  /// Whether `0 <= index < extent` after the last instruction visited.
  [[nodiscard]] bool is_within(Id index, Id extent) const;

 private:
  /// For each value, its exclusive upper bounds, and `no_id` if it is not negative.
  using Facts = std::multimap<Id, Id>;

  struct Scope {
    Id opener = no_id;
    bool is_second_arm = false;
    std::vector<Facts::iterator> facts{};
  };

  void learn(Id condition, bool holds, int depth = 0);

  const Function& function_;
  Facts facts_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
};

}  // namespace onepass::detail::inline ir
