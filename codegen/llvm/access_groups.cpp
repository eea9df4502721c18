#include "codegen/llvm/access_groups.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "ir/passes/index_sums.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// Where an access goes, less the constant part of its index.
struct Base {
  /// Buffers of one slot are the same memory, whatever their types.
  std::pair<bool, std::uint64_t> memory;
  /// Accesses of different sizes go to different fields.
  int size;
  std::map<Id, std::uint64_t> factors;

  bool operator==(const Base&) const = default;
};

struct OpenGroup {
  Base base;
  Op op;
  Id guard;
  std::vector<Id> members{};
  std::vector<std::int64_t> constants{};
  /// For loads: the elements that may be stored after the place of the first.
  std::set<std::int64_t> changed{};
};

class GroupFinder {
 public:
  GroupFinder(const Function& body, const Divergence& divergence, const Isa& isa,
              bool has_passed_checks)
      : body_(body), divergence_(divergence), isa_(isa), has_passed_checks_(has_passed_checks) {}

  std::vector<AccessGroup> run() {
    for (Id id = 0; id < body_.size(); ++id) {
      const Op op = body_[id].op;
      if (op == Op::if_ && is_left_out(id)) {
        id = divergence_.regions().end[id];
      } else if (op == Op::if_ && only_reports(id)) {
        // Later loads may rely on the check. Stores can wait, and are lost only in a launch that
        // fails.
        close_if([](const OpenGroup& group) { return group.op == Op::load; });
        id = divergence_.regions().end[id];
      } else if (op == Op::load || op == Op::store) {
        visit(id);
      } else if (has(op, trait::stateful) && op != Op::variable && op != Op::read &&
                 op != Op::assign) {
        close_if([](const OpenGroup&) { return true; });
      }
    }
    close_if([](const OpenGroup&) { return true; });
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_left_out(Id check) const {
    return has_passed_checks_ && divergence_.is_checked_per_segment(check);
  }

  /// Whether the `if` does nothing but note or raise an error.
  [[nodiscard]] bool only_reports(Id opener) const {
    return body_[opener].has_flag(flag::unlikely) &&
           std::all_of(&body_[opener + 1], &body_[divergence_.regions().end[opener]],
                       [](const Instruction& each) {
                         return !has(each.op, trait::stateful) || each.op == Op::fail ||
                                each.op == Op::assign || each.op == Op::read;
                       });
  }

  template <class Predicate>
  void close_if(const Predicate& must_close) {
    open_.remove_if([&](const OpenGroup& group) {
      if (!must_close(group)) return false;
      if (group.members.size() < 2) return true;
      AccessGroup& closed = found_.emplace_back(AccessGroup{group.members, {}});
      const std::int64_t lowest = std::ranges::min(group.constants);
      for (const std::int64_t constant : group.constants)
        closed.offsets.push_back(static_cast<int>(constant - lowest));
      return true;
    });
  }

  /// Ends the groups whose members could not be moved past this access.
  void keep_order(Op op, const Base& base, std::int64_t constant) {
    close_if([&](const OpenGroup& group) {
      if (group.base.memory != base.memory || group.base.size != base.size ||
          (op == Op::load && group.op == Op::load))
        return false;
      return group.base != base ||
             (group.op == Op::store && std::ranges::count(group.constants, constant) > 0);
    });
    for (OpenGroup& group : open_) {
      if (op == Op::store && group.base == base) group.changed.insert(constant);
    }
  }

  [[nodiscard]] bool takes(const OpenGroup& group, std::int64_t constant) const {
    const std::uint64_t per_register = isa_.vector_bits / 8 / group.base.size;
    return (group.op == Op::store || !group.changed.contains(constant)) &&
           std::ranges::all_of(group.constants, [&](std::uint64_t other) {
             const std::uint64_t gap = std::min(other - constant, constant - other);
             return gap > 0 && gap < per_register;
           });
  }

  void visit(Id id) {
    const Op op = body_[id].op;
    const auto [memory_id, index, third, d, e] = body_[id].operands;
    const Instruction& memory = body_[memory_id];
    const bool is_buffer = memory.op == Op::buffer;
    const bool may_join = is_buffer && !is_complex(memory.type) &&
                          divergence_.variation(index) > Variation::consecutive;
    if (open_.empty() && !may_join) return;

    IndexSum sum(body_, index);
    const auto constant = static_cast<std::int64_t>(sum.constant);
    const Base base{{is_buffer, is_buffer ? memory.immediate : memory_id},
                    size_of(memory.type),
                    std::move(sum.factors)};
    keep_order(op, base, constant);
    if (!may_join) return;

    const Id guard = op == Op::load && !is_left_out(id) ? third : no_id;
    auto group = std::ranges::find_if(open_, [&](const OpenGroup& each) {
      return each.op == op && each.guard == guard && each.base == base && takes(each, constant);
    });
    if (group == open_.end()) group = start(base, op, guard);
    group->members.push_back(id);
    group->constants.push_back(constant);
  }

  std::list<OpenGroup>::iterator start(const Base& base, Op op, Id guard) {
    // Each access is compared with all open groups, so the oldest gives way.
    constexpr std::size_t most_open = 32;
    if (open_.size() == most_open)
      close_if([oldest = &open_.front()](const OpenGroup& group) { return &group == oldest; });
    OpenGroup group{base, op, guard};
    for (const OpenGroup& other : open_) {
      if (other.op == Op::store && other.base == base)
        group.changed.insert(other.constants.begin(), other.constants.end());
    }
    return open_.insert(open_.end(), std::move(group));
  }

  const Function& body_;
  const Divergence& divergence_;
  const Isa& isa_;
  const bool has_passed_checks_;
  std::list<OpenGroup> open_;
  std::vector<AccessGroup> found_;
};

}  // namespace

std::vector<AccessGroup> find_access_groups(const Function& body, const Divergence& divergence,
                                            const Isa& isa, bool has_passed_checks) {
  return GroupFinder(body, divergence, isa, has_passed_checks).run();
}

}  // namespace onepass::detail::inline codegen
