#include "reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <onepass/onepass.hpp>
#include <set>

#include "draft.hpp"
#include "plain_code.hpp"
#include "plain_steps.hpp"
#include "plain_updates.hpp"
#include "plain_writes.hpp"

namespace onepass::fuzz {
namespace {

using enum Tolerance::Kind;
using K = Step::Kind;

struct Known {
  Array<> array;
  Tolerance tolerance{};
  /// Which elements come from a `take` out of range, if any do.
  std::optional<Array<>> poison{};
  /// The name is that of the user's memory.
  bool is_memory = false;
  /// The memories that the array may still read.
  std::set<int> borrows{};
  /// It comes from a loop with a bad index, so that it is only good for an `attempt`.
  bool is_doomed = false;
  /// If it is still pending, the largest array that it is computed from may be this small.
  std::int64_t source_size = INT64_MAX;
};

bool is_fold(const Step& step) {
  return step.kind == K::reduce || step.kind == K::scan || step.kind == K::rolling;
}

/// Hardware differs in the sign and the payload that it gives to a NaN.
bool shows_bits_of_nan(const Step& step, const std::vector<Array<>>& arrays) {
  if (step.op != Op::signbit && step.op != Op::copysign && step.op != Op::bit_cast) return false;
  return std::ranges::any_of(test::values_of(arrays.back()), [](Exact x) { return std::isnan(x); });
}

bool has_bad_lookup(const Step& step, const std::vector<Array<>>& arrays) {
  try {
    if (step.kind == K::call && !step.code.constants.empty()) plain_result(step, arrays);
    return false;
  } catch (const OutOfRange&) {
    return true;
  }
}

class Reference {
 public:
  explicit Reference(Target target) : target_(target) {}

  Expectation run(const Program& program) {
    check_scopes(program);
    run(program, 0, program.size());
    return std::move(result_);
  }

 private:
  /// Gives whether the program goes on.
  bool run(const Program& program, std::size_t first, std::size_t end) {
    for (std::size_t place = first; place < end && !result_.difference; ++place) {
      const Step& step = program[place];
      try {
        if (step.kind == K::begin) {
          const bool was_recording = is_recording_;
          is_recording_ |= step.loop != Step::Loop::plain;
          place = unroll(program, place);
          is_recording_ = was_recording;
        } else if (step.kind == K::state || step.kind == K::result) {
          known_[step.name] = states_.at(step.operands[0].name)[step.axis];
          if (known_[step.name].array.dtype() != step.type) throw Invalid("the types differ");
        } else if (step.kind != K::attempt && !add(step)) {
          return false;
        }
      } catch (const Error& error) {
        const Reading reading = reading_of(step.name, error);
        // `plain_refusal` knows all of these.
        const bool is_wrong = step.is_untyped ? reading.error != "a refusal"
                                              : reading.error == "ValueError" &&
                                                    (step.kind == K::apply || step.kind == K::call);
        if ((reading.is_refusal() && !is_wrong) || step.kind == K::index || step.kind == K::assign)
          throw Invalid(error.what());
        compare("alone on the interpreter", reading, {{step.name}});
        return false;
      }
    }
    return !result_.difference;
  }

  std::vector<Known> operands_of(const Step& step) {
    std::vector<Known> all;
    for (const auto& [name, number] : step.operands) {
      all.push_back(name >= 0 ? known_.at(name)
                              : Known{test::array_of(number.type, {number.value}, {})});
      if (all.back().is_doomed || (all.back().poison && step.kind == K::begin))
        throw Invalid("which values of a loop are evaluated is left open");
    }
    return all;
  }

  /// Gives the place of the loop's end.
  std::size_t unroll(const Program& program, std::size_t begin) {
    const Step& step = program[begin];
    const std::size_t end = end_of(program, begin);
    std::vector<Known> state = operands_of(step);
    if (state[0].tolerance.kind != exact) throw Invalid("the count depends on rounding");
    const Exact trips = position_of(state[0].array);
    state.erase(state.begin());
    if (trips < (step.loop == Step::Loop::compiled ? 1 : 0) || trips > 1000)
      throw Invalid("the count is out of range");
    // A body is recorded even if it never runs, so it must be sound.
    for (std::int64_t trip = 0; trip == 0 || trip < trips; ++trip) {
      known_[step.name] = {test::array_of(DType::int64, {Exact(trip)}, {})};
      states_[step.name] = state;
      if (!run(program, begin + 1, end)) {
        if (result_.difference) break;
        throw Invalid("a body fails");
      }
      const std::vector<Known> next = operands_of(program[end]);
      for (std::size_t i = 0; i < state.size(); ++i) {
        const Array<>& now = next[i + 1].array;
        if (now.dtype() != state[i].array.dtype() ||
            (now.shape() != state[i].array.shape() && step.loop != Step::Loop::compiled))
          throw Invalid("the state changes its form");
        if (trips > 0) state[i] = next[i + 1];
      }
      if (std::ranges::any_of(state, [](const Known& x) { return x.poison.has_value(); })) {
        if (step.loop == Step::Loop::plain) throw Invalid("an error may come early");
        for (Known& each : state) each.is_doomed = true;
        break;
      }
    }
    states_[program[end].name] = state;
    return end;
  }

  void compare(std::string_view where, const Reading& actual, const Expected& expected) {
    if (result_.difference) return;
    result_.difference = difference_of(actual, expected);
    if (result_.difference) result_.difference->description += fmt::format(", {}", where);
  }

  /// Gives whether the program goes on.
  bool add(const Step& step) {
    std::vector<Array<>> arrays(step.operands.size());
    bool is_known = true;
    bool is_poisoned = false;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (!step.operands[i].is_array()) continue;
      const Known& operand = known_.at(step.operands[i].name);
      if (operand.is_memory != (step.takes_memory() && i == 0))
        throw Invalid("memory and an array are mixed up");
      if (operand.is_doomed) throw Invalid("an error is left open");
      arrays[i] = operand.array;
      is_known &= operand.tolerance.kind == exact;
      is_poisoned |= operand.poison.has_value();
    }
    if (step.kind == K::read) {
      result_.readings.push_back(is_poisoned
                                     ? Expected{{step.name, "IndexError"}}
                                     : Expected{reading_of(step.name, arrays[0]),
                                                known_.at(step.operands[0].name).tolerance});
      return true;
    }
    if (const std::string_view error = plain_refusal(step, arrays); !error.empty()) {
      result_.readings.push_back({{step.name, std::string(error)}});
      return false;
    }
    const bool has_positions =
        (step.kind == K::index || step.kind == K::assign) && arrays.size() > step.first_position();
    const bool may_fail = step.kind == K::take || step.is_launch();
    if (!is_known && (is_poisoned || may_fail)) throw Invalid("an error depends on rounding");

    Known& result = known_[step.name] = {};
    if (has_positions || step.is_scatter()) {
      const std::size_t first = has_positions ? step.first_position() : 2;
      for (const Operand& operand : std::span(step.operands).subspan(first))
        is_poisoned |= known_.at(operand.name).tolerance.kind != exact;
      if (is_poisoned) throw Invalid("an error is left open");
      if (!has_good_indices(step, arrays)) return bad_indices(step, arrays, result);
    }
    if (is_poisoned) result.poison = poison_after(step, arrays);
    if (has_bad_lookup(step, arrays)) {
      const Shape shape = test::common_shape(arrays[0].shape(), arrays[1].shape());
      result.array = test::array_of(step.type, Values(count_of(shape)), shape);
      result.poison = full(shape, true);
      return true;
    }
    if (step.kind == K::launch || step.kind == K::rows) return launch(step, arrays, result);
    if (step.kind == K::tally) return tally(step, arrays, result);
    follow_memory(step, is_known, result);
    if (step.kind == K::memory || (step.takes_memory() && !step.has_result())) {
      static_cast<void>(executor_.perform(step, arrays));
      return true;
    }
    if (step.kind == K::take) result.poison = repair_indices(step, arrays);
    result.array = executor_.perform(step, arrays).copy();
    if (result.poison && !any(*result.poison).item()) {
      if (result.array.size() == 0) throw Invalid("a take may never be evaluated");
      result.poison.reset();
    }

    if (!is_known || shows_bits_of_nan(step, arrays)) {
      result.tolerance = {unknown};
      return true;
    }
    result.source_size = source_size_of(step);
    if (is_fold(step)) {
      result.tolerance =
          tolerance_of_fold(step, reading_of(step.name, arrays[0]), result.source_size);
    }
    if (const std::optional<Reading> plain = plain_result(step, arrays)) {
      // Plain C++ divides in long double, and has its own signs of zero.
      const bool rounds =
          is_fold(step) && result.tolerance.kind == exact && detail::is_floating(plain->type);
      compare("alone on the interpreter against plain C++", reading_of(step.name, result.array),
              {*plain, rounds ? ulps(plain->type, name_of(step.fold).ends_with("mean"))
                              : result.tolerance});
    }
    if (step.kind == K::apply && has(step.op, detail::trait::approximate))
      adopt(step, arrays, result);
    return true;
  }

  [[nodiscard]] std::int64_t source_size_of(const Step& step) const {
    if (step.kind == K::input || step.kind == K::borrow) return INT64_MAX;
    std::int64_t largest = 0;
    for (const Operand& operand : step.operands) {
      if (!operand.is_array()) continue;
      const Known& source = known_.at(operand.name);
      largest = std::max(largest, std::min(source.source_size, source.array.size()));
    }
    return largest;
  }

  /// Arrays are values, so each keeps what it borrowed, unless the user rewrites that while it is
  /// pending.
  void follow_memory(const Step& step, bool is_known, Known& result) {
    result.is_memory = step.kind == K::memory;
    if (step.takes_memory()) {
      const int memory = step.operands[0].name;
      if (step.kind == K::borrow) {
        result.borrows = {memory};
        return;
      }
      known_.at(memory).tolerance = {is_known || step.kind == K::refill ? exact : unknown};
      for (auto& [name, each] : known_) {
        if (each.borrows.erase(memory) > 0 && step.kind == K::refill) each.tolerance = {unknown};
      }
      return;
    }
    // These run at once.
    if (step.kind == K::update || step.kind == K::replace || step.kind == K::assign) return;
    for (const Operand& operand : step.operands) {
      if (!operand.is_array()) continue;
      const Known& source = known_.at(operand.name);
      result.borrows.insert(source.borrows.begin(), source.borrows.end());
    }
  }

  /// A write fails at once unless it is recorded, and the others when they are evaluated.
  bool bad_indices(const Step& step, std::vector<Array<>> arrays, Known& result) {
    const bool fails_now = step.is_scatter() || (step.kind == K::assign && !is_recording_);
    if (fails_now && step.amount > 0) {
      result.array = arrays[0];
      result.tolerance = known_.at(step.operands[0].name).tolerance;
      return true;
    }
    if (fails_now) {
      if (arrays[0].size() == 0 || arrays[1].size() == 0 ||
          (step.kind == K::assign && count_of(Draft::shape_of(arrays[0].shape(), step.picks)) == 0))
        throw Invalid("nothing is written");
      result_.readings.push_back({{step.name, "IndexError"}});
      return false;
    }
    arrays.resize(step.first_position());
    result.array = executor_.perform(step, arrays).copy();
    if (count_of(Draft::shape_of(arrays[0].shape(), step.picks)) == 0)
      throw Invalid("nothing is picked");
    result.poison = full(result.array.shape(), true);
    return true;
  }

  bool tally(const Step& step, const std::vector<Array<>>& arrays, Known& result) {
    const Reading plain = plain_tally(step, reading_of(0, arrays[0]), reading_of(0, arrays[1]));
    if (plain.error.empty()) {
      result.array = test::array_of(plain.type, plain.values, plain.shape);
    } else {
      result_.readings.push_back({plain});
    }
    return plain.error.empty();
  }

  bool launch(const Step& step, const std::vector<Array<>>& arrays, Known& result) {
    const bool has_rows = step.kind == K::rows;
    std::vector<test::Twin> in(has_rows ? arrays.size() : 2);
    for (std::size_t i = 0; i < in.size(); ++i) in[i] = twin_of(arrays[i]);
    if ((has_rows ? in[0].rank() == 0 : in[0].rank() != 1 || in[1].rank() != 2) ||
        in[0].type != step.code.line || in[1].type != step.code.table)
      throw Invalid("an argument does not fit");
    const PlainLaunch plain = has_rows ? plain_rows(step, in) : plain_launch(step, in[0], in[1]);
    Expected expected{{step.name, plain.error, "", plain.type, plain.shape, plain.out}};
    Reading actual;
    try {
      result.array = executor_.perform(step, arrays).copy();
      actual = reading_of(step.name, result.array);
    } catch (const Error& error) {
      actual = reading_of(step.name, error);
      if (actual.is_refusal()) throw Invalid(error.what());
      if (plain.may_fail) expected.error = "IndexError";
    }
    compare("alone on the interpreter against plain C++", actual, expected);
    if (!expected.error.empty()) result_.readings.push_back(expected);
    return expected.error.empty();
  }

  /// Sets those that are out of range to 0, and gives the elements of the result that they pick.
  Array<> repair_indices(const Step& step, std::vector<Array<>>& arrays) {
    const Shape shape = take(arrays[0], arrays[1], step.axis).shape();
    const Shape from = arrays[0].shape();
    const auto extent = static_cast<Exact>(from[step.axis]);
    Values indices = test::values_of(arrays[1]);
    Values is_bad(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      is_bad[i] = indices[i] < -extent || indices[i] >= extent;
      if (is_bad[i] != 0) indices[i] = 0;
    }
    Shape spread = arrays[1].shape();
    arrays[1] = test::array_of(arrays[1].dtype(), indices, spread);
    for (std::size_t axis = step.axis + 1; axis < from.size(); ++axis) spread.push_back(1);
    return broadcast_to(test::array_of(DType::bool_, is_bad, spread), shape);
  }

  Array<> poison_after(const Step& step, const std::vector<Array<>>& arrays) {
    const auto poison = [&](std::size_t i) -> Array<> {
      const Operand& operand = step.operands[i];
      return (operand.is_array() ? known_.at(operand.name).poison : std::nullopt)
          .value_or(full({}, false));
    };
    if (step.kind >= K::index && step.kind <= K::broadcast)
      return executor_.perform(step, {poison(0)});
    const Shape shape = step.kind == K::apply || step.kind == K::cast || step.kind == K::reduce
                            ? executor_.perform(step, arrays).shape()
                            : throw Invalid("which elements of a take are evaluated is left open");
    if (step.kind == K::reduce) return full(shape, true);
    const auto holds = [&] {
      const Operand& condition = step.operands[0];
      return condition.is_array() ? arrays[0].astype<bool>()
                                  : full({}, condition.number.value != 0);
    };
    Array<> result = poison(0);
    const Op op = step.kind == K::apply ? step.op : Op::cast;
    for (std::size_t i = 1; i < arrays.size(); ++i) {
      const bool needs_true = op == Op::logical_and || (op == Op::where && i == 1);
      const bool needs_false = op == Op::logical_or || (op == Op::where && i == 2);
      result = result | (needs_true    ? poison(i) & holds()
                         : needs_false ? poison(i) & !holds()
                                       : poison(i));
    }
    return broadcast_to(result, shape);
  }

  void adopt(Step step, std::vector<Array<>> arrays, Known& result) {
    result_.is_specific = true;
    if (detail::is_complex(result.array.dtype())) throw Invalid("no accuracy is promised");
    const Shape shape = result.array.shape();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      Operand& operand = step.operands[i];
      if (!operand.is_array())
        arrays[i] = test::array_of(operand.number.type, {operand.number.value}, {});
      operand.name = 0;
      // With one layout and type, the same few kernels serve all programs.
      arrays[i] =
          broadcast_to(arrays[i].astype(result.array.dtype()), shape).flatten().copy().to(target_);
    }
    const Array<> own = executor_.perform(step, arrays).to(Target::interpreter).reshape(shape);
    compare("alone against the interpreter", reading_of(step.name, own),
            {reading_of(step.name, result.array), ulps(own.dtype(), 8)});
    result.array = own;
  }

  Target target_;
  Executor executor_{Target::interpreter};
  std::map<int, Known> known_;
  /// By the name of a loop's `begin` or `end`.
  std::map<int, std::vector<Known>> states_;
  /// Whether some open loop is recorded.
  bool is_recording_ = false;
  Expectation result_;
};

}  // namespace

std::optional<Difference> difference_of(const Reading& actual, const Expected& expected) {
  if (actual.error != expected.error || actual.step != expected.step) {
    const auto named = [](const Reading& each) {
      return each.error.empty() ? "values" : each.error;
    };
    const std::string message = actual.message.empty() ? "" : " (" + actual.message + ")";
    return Difference{expected,
                      fmt::format("step {} gives {}{}, where step {} should give {}", actual.step,
                                  named(actual), message, expected.step, named(expected)),
                      true};
  }
  if (!expected.error.empty()) return std::nullopt;
  if (actual.type != expected.type || actual.shape != expected.shape) {
    return Difference{expected,
                      fmt::format("step {} gives {} of shape {}, not {} of shape {}", actual.step,
                                  actual.type, actual.shape, expected.type, expected.shape)};
  }
  const Tolerance& tolerance = expected.tolerance;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const Exact x = actual.values[i];
    const auto differs = [&](std::string_view how) {
      return Difference{expected,
                        fmt::format("value {} of step {} is {:.20g}, {}", i, actual.step, x, how),
                        false, i};
    };
    if (tolerance.rising.continues(i) && x < actual.values[i - tolerance.rising.stride])
      return differs("which is less than the sum before it");
    if (tolerance.ranges.empty()) {
      if (!tolerance.allows(x, expected.values[i]))
        return differs(fmt::format("not {:.20g}", expected.values[i]));
    } else if (const Range& range = tolerance.ranges[i]; !range.holds(x)) {
      return differs(range.least > range.most
                         ? "not nan"
                         : fmt::format("not from {:.20g} to {:.20g}", range.least, range.most));
    }
  }
  return std::nullopt;
}

Expectation expectation_of(const Program& program, Target target) {
  return Reference(target).run(program);
}

}  // namespace onepass::fuzz
