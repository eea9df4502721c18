// Loops: in plain C++, around a compiled function, and recorded.
#include <onepass/onepass.hpp>

#include "execute.hpp"

namespace onepass::fuzz {

Executor::Arrays Executor::run_loop(const Program& program, std::size_t begin, Arrays operands) {
  using Counter = Array<std::int64_t>;
  const Step& step = program[begin];
  const std::size_t end = end_of(program, begin);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!step.operands[i].is_array())
      operands[i] = Array<>(detail::number_node(scalar_of(step.operands[i].number)));
  }
  const Array<> count = operands[0];
  const auto trips = static_cast<std::int64_t>(step.operands[0].number.value);
  Arrays state = std::move(operands);
  state.erase(state.begin());

  const auto body = [&](const Counter& counter, Arrays now) {
    live_.insert_or_assign(step.name, counter);
    states_[step.name] = std::move(now);
    for (std::size_t place = begin + 1; place < end;) place = advance(program, place, step.name);
    states_.erase(step.name);
    Arrays next = take_operands(program, end, step.name);
    next.erase(next.begin());
    return next;
  };
  if (step.loop == Step::Loop::iterate) return iterate(count, body, std::move(state));
  if (step.loop == Step::Loop::iterate_while) {
    const auto goes_on = [&](const Counter& i, const Arrays&) { return i < count; };
    const auto trip = [&](const Counter& i, Arrays now) {
      return std::tuple(i + 1, body(i, std::move(now)));
    };
    return std::get<1>(iterate_while(goes_on, trip, std::int64_t{0}, std::move(state)));
  }
  const auto compiled = compile(body);
  for (std::int64_t i = 0; i < trips; ++i) {
    state = step.loop == Step::Loop::compiled ? compiled(i, std::move(state))
                                              : body(full({}, i).to(target_), std::move(state));
  }
  return state;
}

}  // namespace onepass::fuzz
