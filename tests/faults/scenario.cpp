#include "faults/scenario.hpp"

namespace onepass::test {
namespace {

struct Operands {
  Array<int> input;
  /// Another view of the input's memory.
  Array<int> part;
  /// It is pending, and the only owner of its input, which it may overwrite.
  Array<int> pending;
  Array<int> result;
  std::vector<int> memory;
};

struct Step {
  const char* name;
  std::function<void(Operands&)> run;
  /// Of `result` afterwards, at position `i`.
  std::function<int(int i)> expected;
};

std::vector<Step> steps_for(Target target, int size) {
  const auto twice = vectorize<int(int)>([](auto x) { return 2 * x; }, target);
  const auto copy = jit([](View<const int> in, View<int> out) { out[grid<1>()] = in[grid<1>()]; });
  const auto same = [](int i) { return i; };
  return {
      {"eval in place", [](Operands& a) { eval(a.result = a.pending); },
       [](int i) { return i + 1; }},
      {"vectorize", [=](Operands& a) { eval(a.result = twice(a.input)); },
       [](int i) { return 2 * i; }},
      {"several launches",
       [](Operands& a) {
         eval(a.result = (cumsum(a.pending * 0 + 1) - min(a.pending)).astype<int>());
       },
       same},
      {"take", [](Operands& a) { eval(a.result = take(a.pending, a.input)); },
       [](int i) { return i + 1; }},
      {"assign", [](Operands& a) { a.result.assign({slice(0, 2)}, a.part + 7); },
       [](int i) { return i < 2 ? i + 7 : i; }},
      {"concatenate",
       [](Operands& a) { a.result = concatenate(std::vector{a.part, a.input(slice(2, {}))}); },
       same},
      {"kernel", [=](Operands& a) { copy.over(size)(a.pending, a.result); },
       [](int i) { return i + 1; }},
      {"user's memory",
       [=](Operands& a) {
         (a.input * 3).copy_to(a.memory);
         eval(a.result = twice(a.memory));
       },
       [](int i) { return 6 * i; }},
      {"sort",
       [](Operands& a) { a.result = sort(-a.input) + (static_cast<int>(a.input.size()) - 1); },
       same},
      {"compress", [](Operands& a) { eval(a.result = compress(a.pending > 0, a.input)); }, same},
      {"loops",
       [](Operands& a) {
         const auto back = [](const Array<int>& x) { return roll(x, -1); };
         const auto turn = [](const Array<int>& x) { return roll(x, 1); };
         const auto is_turned = [](const Array<int>& x) { return x(0) != 1; };
         eval(a.result = iterate_while(is_turned, back, iterate(52, turn, a.pending)));
       },
       [](int i) { return i + 1; }},
      {"formula",
       [](Operands& a) { eval(a.result = evaluate("x + x", {{"x", a.input}}).as<int>()); },
       [](int i) { return 2 * i; }},
      {"DLPack", [](Operands& a) { a.result = from_dlpack(to_dlpack(a.pending)).as<int>(); },
       [](int i) { return i + 1; }},
  };
}

std::vector<int> values_of(int size, const std::function<int(int)>& value) {
  std::vector<int> values(size);
  for (int i = 0; i < size; ++i) values[i] = value(i);
  return values;
}

}  // namespace

int sabotage_arrays(const Saboteur& saboteur, Target target, int size) {
  const std::vector<int> counting = values_of(size, [](int i) { return i; });
  const std::vector<int> from_one = values_of(size, [](int i) { return i + 1; });
  int failures = 0;
  for (const Step& step : steps_for(target, size)) {
    const std::vector<int> expected = values_of(size, step.expected);
    for (int nth = 1;; ++nth, ++failures) {
      INFO(std::string(step.name), ", call ", nth);
      Operands arrays;
      arrays.input = arrays.result = Array(counting).to(target);
      arrays.part = arrays.input(slice(0, 2));
      arrays.pending = Array(counting).to(target) + 1;
      arrays.memory.resize(size);

      bool has_thrown = true;
      saboteur.arm(nth);
      try {
        step.run(arrays);
        has_thrown = false;
      } catch (const Error&) {           // NOLINT(bugprone-empty-catch)
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
      }
      const bool has_failed = saboteur.disarm();
      REQUIRE((has_failed || !has_thrown));
      if (has_thrown && !saboteur.retries) continue;
      if (has_thrown) step.run(arrays);
      REQUIRE(arrays.result.to_vector() == expected);
      REQUIRE(arrays.input.to_vector() == counting);
      REQUIRE(arrays.pending.to_vector() == from_one);
      if (!has_failed) break;
    }
  }
  return failures;
}

}  // namespace onepass::test
