#include "program.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace onepass::fuzz {
namespace {

bool any_statement(const std::vector<Statement>& body,
                   const std::function<bool(const Statement&)>& holds) {
  return std::ranges::any_of(body, [&](const Statement& each) {
    return holds(each) || any_statement(each.body, holds) || any_statement(each.otherwise, holds);
  });
}

bool reads_local(const Term& term) {
  return term.kind == Term::Kind::local || std::ranges::any_of(term.operands, reads_local);
}

}  // namespace

bool Code::has(Statement::Kind kind) const {
  return any_statement(body, [&](const Statement& each) { return each.kind == kind; });
}

bool Code::has_locals() const {
  return any_statement(body, [](const Statement& each) {
    return each.kind == Statement::Kind::set_local || std::ranges::any_of(each.terms, reads_local);
  });
}

Threads::Threads(const Step& launch)
    : has_blocks(launch.list.size() == 4), block{launch.list[0], launch.list[1]}, all(block) {
  if (has_blocks) all = {block[0] * launch.list[2], block[1] * launch.list[3]};
}

std::int64_t Threads::geometry(Geometry what, int axis, std::int64_t place) const {
  if (what == Geometry::grid) return place;
  if (what == Geometry::grid_size) return all[axis];
  if (what == Geometry::thread_idx) return place % block[axis];
  if (what == Geometry::block_idx) return place / block[axis];
  return block[axis];
}

bool is_last_use(const Program& program, std::size_t step, int name) {
  return std::ranges::none_of(std::span(program).subspan(step + 1), [&](const Step& later) {
    return std::ranges::count(later.operands, name, &Operand::name) > 0;
  });
}

std::string signature_of(const Step& rows) {
  const std::string n =
      rows.code.has_fixed_length ? std::to_string(rows.shape[rows.shape.size() - 1]) : "n";
  return "(" + n + "),(2," + n + "),()->(" + n + ")";
}

std::size_t end_of(const Program& program, std::size_t begin) {
  const auto ends_it = [&](const Step& step) {
    return step.kind == Step::Kind::end && step.operands[0].name == program[begin].name;
  };
  return std::ranges::find_if(program, ends_it) - program.begin();
}

void check_scopes(const Program& program) {
  using K = Step::Kind;
  std::map<int, K> visible;
  std::vector<const Step*> open;
  for (const Step& step : program) {
    bool is_sound = step.kind != K::read || open.empty();
    for (const Operand& operand : step.operands) {
      if (!operand.is_array()) continue;
      const auto found = visible.find(operand.name);
      is_sound &= found != visible.end() && (found->second == K::end) == (step.kind == K::result);
    }
    if (step.kind == K::state || step.kind == K::end)
      is_sound &= !open.empty() && step.operands[0].name == open.back()->name;
    if (!is_sound) throw Invalid("a name is out of its scope");
    if (step.kind == K::begin) open.push_back(&step);
    if (step.kind == K::end) {
      visible.erase(visible.find(open.back()->name), visible.end());
      open.pop_back();
    }
    visible[step.name] = step.kind;
  }
  if (!open.empty()) throw Invalid("a loop has no end");
}

std::string_view name_of(Fold fold) {
  constexpr std::array<std::string_view, 16> names{
      "sum",    "prod",   "min",  "max", "nanmin", "nanmax",        "any",    "all",
      "argmin", "argmax", "mean", "var", "stddev", "count_nonzero", "nansum", "nanmean"};
  return names.at(static_cast<std::size_t>(fold));
}

}  // namespace onepass::fuzz
