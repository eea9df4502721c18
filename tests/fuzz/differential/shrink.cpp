#include "shrink.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

/// Each function counts off the edits that it could make, and gives whether it made one.
class Editor {
 public:
  Editor(Program& program, int edit) : program_(program), left_(edit) {}

  bool run() {
    const auto any_step = [&](bool (Editor::*edit)(std::size_t)) {
      for (std::size_t i = program_.size(); i-- > 0;) {
        if ((this->*edit)(i)) return true;
      }
      return false;
    };
    return any_step(&Editor::remove) || any_step(&Editor::edit_loop) || any_step(&Editor::bypass) ||
           any_step(&Editor::make_input) || any_step(&Editor::edit_code) || edit_extents() ||
           any_step(&Editor::edit_details);
  }

 private:
  bool is_due() { return left_-- == 0; }

  static bool evaluates(const Step& step) {
    return step.kind == K::eval || step.kind == K::attempt;
  }
  static bool gives_array(const Step& step) {
    return step.has_result() && step.kind != K::memory && step.kind != K::begin &&
           step.kind != K::end;
  }

  /// Removes the steps whose results nothing uses. A launch may still fail.
  bool prune() {
    for (std::size_t i = program_.size(); i-- > 0;) {
      const Step& step = program_[i];
      if (step.has_result() && !step.is_launch() && step.kind != K::end &&
          is_last_use(program_, i, step.name))
        program_.erase(program_.begin() + std::ptrdiff_t(i));
    }
    return true;
  }

  /// With all that depends on it.
  bool remove(std::size_t i) {
    if (!is_due()) return false;
    std::set gone{program_[i].name};
    const auto is_gone = [&](const Operand& operand) { return gone.contains(operand.name); };
    for (Step& step : program_) {
      if (evaluates(step)) std::erase_if(step.operands, is_gone);
      if (std::ranges::any_of(step.operands, is_gone) || (evaluates(step) && step.operands.empty()))
        gone.insert(step.name);
    }
    std::erase_if(program_, [&](const Step& step) { return gone.contains(step.name); });
    return prune();
  }

  /// Its users get one of its operands instead.
  bool bypass(std::size_t i) {
    const Step& step = program_[i];
    const auto source = std::ranges::find_if(step.operands, [&](const Operand& operand) {
      return gives_array(step) && operand.is_array() && is_due();
    });
    if (source == step.operands.end()) return false;
    replace(step.name, *source);
    program_.erase(program_.begin() + std::ptrdiff_t(i));
    return prune();
  }

  void replace(int name, Operand by) {
    for (Step& user : program_) {
      for (Operand& operand : user.operands) {
        if (operand.name == name) operand = by;
      }
    }
  }

  /// Fewer trips, a plainer kind, less state, or the body once in the loop's place.
  bool edit_loop(std::size_t i) {
    Step& begin = program_[i];
    if (begin.kind != K::begin) return false;
    Step& end = program_[end_of(program_, i)];
    const auto is_part = [&](const Step& step) {
      return (step.kind == K::state && step.operands[0].name == begin.name) ||
             (step.kind == K::result && step.operands[0].name == end.name);
    };
    // Its users get the first state or the next.
    const auto dissolve = [&](const Step& part) {
      replace(part.name, (part.kind == K::state ? begin : end).operands[part.axis + 1]);
    };
    const bool has_numbers =
        !std::ranges::all_of(std::span(begin.operands).subspan(1), &Operand::is_array);
    if (!has_numbers && is_due()) {
      std::ranges::for_each(program_ | std::views::filter(is_part), dissolve);
      begin = {K::full, {{.number{DType::int64}}}, DType::int64, {}, begin.name};
      end = {.kind = K::input, .name = end.name};
      return prune();
    }
    for (int place = 0; begin.operands.size() > 2 && place + 1 < std::ssize(begin.operands);
         ++place) {
      if (!begin.operands[place + 1].is_array() || !is_due()) continue;
      for (Step& part : program_ | std::views::filter(is_part)) {
        if (part.axis == place) replace(part.name, begin.operands[place + 1]);
        if (part.axis > place) --part.axis;
      }
      for (Step* each : {&begin, &end}) each->operands.erase(each->operands.begin() + place + 1);
      return prune();
    }
    Operand& count = begin.operands[0];
    const auto trips = count.is_array() ? 4 : static_cast<int>(count.number.value);
    for (const int fewer : std::set{1, trips / 2, trips - 1}) {
      if (fewer < 1 || fewer >= trips || !is_due()) continue;
      count = {.number{DType::int32, Exact(fewer)}};
      return prune();
    }
    if (begin.loop == Step::Loop::plain || has_numbers || count.is_array() || !is_due())
      return false;
    begin.loop = Step::Loop::plain;
    return true;
  }

  bool make_input(std::size_t i) {
    Step& step = program_[i];
    if (step.kind == K::input || !gives_array(step) || detail::is_complex(step.type) || !is_due())
      return false;
    step = {
        .kind = K::input, .type = step.type, .shape = step.shape, .name = step.name, .amount = 9};
    return prune();
  }

  /// An extent changes wherever it appears, so that the shapes still fit.
  bool edit_extents() {
    std::set<std::int64_t, std::greater<>> extents;
    for (const Step& step : program_) {
      const Shape& own = step.is_launch() ? step.list : step.shape;
      if (step.kind <= K::full || step.is_launch()) extents.insert(own.begin(), own.end());
    }
    for (const std::int64_t from : extents) {
      for (const std::int64_t to :
           std::set<std::int64_t>{1, 2, from / 2, from - from / 8, from - 1}) {
        if (to < 1 || to >= from || !is_due()) continue;
        for (Step& step : program_) replace_extent(step, from, to);
        return true;
      }
    }
    return false;
  }

  static void replace_extent(Step& step, std::int64_t from, std::int64_t to) {
    std::ranges::replace(step.shape, from, to);
    if (step.kind == K::reshape || step.is_launch()) std::ranges::replace(step.list, from, to);
    if (step.kind != K::apply) return;
    for (Operand& operand : step.operands) {
      Exact& value = operand.number.value;
      if (std::abs(value) == Exact(from)) value = Exact(value < 0 ? -to : to);
    }
  }

  template <class List>
  bool remove_one(List& list) {
    const auto item = std::ranges::find_if(list, [&](const auto&) { return is_due(); });
    if (item == list.end()) return false;
    list.erase(item);
    return true;
  }

  bool edit_details(std::size_t i) {
    Step& step = program_[i];
    if (step.is_column_major && is_due()) {
      step.is_column_major = false;
      return true;
    }
    if (step.amount > 1 && is_due()) {
      step.amount /= 2;
      return true;
    }
    if (step.takes_memory() && step.list.size() == 2 && step.list != Shape{0, 1} && is_due()) {
      step.list = {0, 1};
      return true;
    }
    if ((evaluates(step) || step.kind == K::concatenate) && step.operands.size() > 1)
      return remove_one(step.operands) && prune();
    return step.palette.size() > 1 && remove_one(step.palette);
  }

  bool edit_code(std::size_t i) {
    std::vector<Statement>& body = program_[i].code.body;
    return edit_statements(body) || edit_terms(body);
  }

  bool edit_statements(std::vector<Statement>& body) {
    if (remove_one(body)) return true;
    for (auto each = body.begin(); each != body.end(); ++each) {
      for (std::vector<Statement>* inner : {&each->body, &each->otherwise}) {
        if (!inner->empty() && is_due()) {
          const std::vector<Statement> lifted = *inner;
          body.insert(body.erase(each), lifted.begin(), lifted.end());
          return true;
        }
        if (edit_statements(*inner)) return true;
      }
    }
    return false;
  }

  bool edit_terms(std::vector<Statement>& body) {
    return std::ranges::any_of(body, [&](Statement& each) {
      return edit_terms(each.terms) || edit_terms(each.body) || edit_terms(each.otherwise);
    });
  }

  bool edit_terms(std::vector<Term>& terms) {
    for (Term& term : terms) {
      std::vector<Term> simpler = term.operands;
      // A plain number is checked when it is assigned, so it stays where it is.
      std::erase_if(simpler, [](const Term& each) { return each.kind == Term::Kind::plain; });
      if (term.kind != Term::Kind::constant)
        simpler.insert(simpler.begin(), {{.value = 0}, {.value = 1}});
      const auto chosen = std::ranges::find_if(simpler, [&](const Term&) { return is_due(); });
      if (chosen != simpler.end()) {
        term = *chosen;
        return true;
      }
      if (edit_terms(term.operands)) return true;
    }
    return false;
  }

  Program& program_;
  int left_;
};

}  // namespace

std::optional<Program> simplified(Program program, int edit) {
  if (!Editor(program, edit).run()) return std::nullopt;
  return program;
}

}  // namespace onepass::fuzz
