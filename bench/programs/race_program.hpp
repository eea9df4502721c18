// A program is timed warm, from stored inputs to stored results, and checked against its loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <type_traits>

#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"
#include "bench/programs/loops.hpp"

namespace onepass::bench {

template <class T>
using Arrays = std::vector<Array<T>>;

/// One way to write and evaluate a program.
template <class T>
struct Version {
  Arrays<T> (*compute)(const Arrays<T>& inputs);
  /// The most that its time may be over the peer's.
  double goal;
  /// Empty for the fastest.
  std::string peer = {};
  /// Tells the versions after the first apart.
  std::string label = {};
  bool fast_math = false;
};

/// Accepts results that differ from those of the task's loops only by rounding.
template <class T>
Check check_against_loops(const Task& task) {
  peer::Operands operands;
  for (const Input& input : task.inputs) {
    const Bytes bytes = input.pieces.front();
    operands.push_back({input.shape, static_cast<std::int64_t>(bytes.size() / sizeof(T)), nullptr,
                        const_cast<std::byte*>(bytes.data())});
  }
  std::vector<T> expected;
  peer::program_loops().at(task.name)(operands)([&](auto results) {
    for (const Bytes result : results) {
      const auto* values = reinterpret_cast<const T*>(result.data());
      expected.insert(expected.end(), values, values + result.size() / sizeof(T));
    }
  });

  const auto [least, most] = std::ranges::minmax(expected);
  const double tolerance =
      (std::is_same_v<T, float> ? 2e-5 : 1e-9) * std::max<double>(-least, most);
  return check_as<T>([expected = std::move(expected), tolerance](std::span<const T> values) {
    return std::ranges::equal(values, expected, [&](double value, double wanted) {
      return std::abs(value - wanted) <= tolerance;
    });
  });
}

template <class T>
Task task_for(const std::string& name, const Arrays<T>& inputs) {
  eval(inputs);
  Task task{name, {}, {}};
  for (const Array<T>& input : inputs) task.inputs.push_back(input_of(input));
  task.is_right = check_against_loops<T>(task);
  return task;
}

template <class T>
void require_right(const Task& task, const std::string& contender, const Arrays<T>& results) {
  std::vector<T> values;
  for (const Array<T>& result : results)
    std::ranges::copy(result.to_vector(), std::back_inserter(values));
  require_correct(fmt::format("{} by {}", task.name, contender),
                  task.is_right(std::as_bytes(std::span(values))));
}

/// The seconds of a run in a process that has not seen the program.
template <class T>
double time_first_run(const std::string& name, const Arrays<T>& inputs, const Version<T>& version) {
  const Task task = task_for(name, inputs);
  Arrays<T> results;
  const double seconds = seconds_with_compilation([&] {
    results = version.compute(inputs);
    eval(results);
  });
  require_right(task, "onepass", results);
  return seconds;
}

template <class T>
void race_first_run(benchmark::State& state, const std::string& name, const Arrays<T>& inputs,
                    const Probe& probe) {
  const Standing standing =
      compete(state, {.task = task_for(name, inputs),
                      .kind = Kind::first_call,
                      .onepass = {"onepass", [&] { return probe.in_new_process(Llvm::started); }},
                      .name = name + ", first run"});
  standing.report_time_over(standing.onepass, "JAX", at_most(1.0 / 3));
}

template <class T>
void race_program(benchmark::State& state, const std::string& name, const Arrays<T>& inputs,
                  const std::vector<Version<T>>& versions) {
  const Task task = task_for(name, inputs);
  std::vector<Contender> ours;
  for (const Version<T>& version : versions) {
    const auto run = [&] {
      Arrays<T> results = version.compute(inputs);
      eval(Options{.fast_math = version.fast_math}, results);
      return results;
    };
    const std::string contender = ours.empty() ? "onepass" : version.label;
    require_right(task, contender, run());
    ours.push_back(warm(contender, run));
  }

  const Standing standing = compete(state, {.task = task,
                                            .kind = Kind::program,
                                            .onepass = ours.front(),
                                            .variants = {ours.begin() + 1, ours.end()}});
  for (std::size_t i = 0; i < versions.size(); ++i) {
    standing.report_time_over(i == 0 ? standing.onepass : standing.variants[i - 1],
                              versions[i].peer, at_most(versions[i].goal));
  }
}

}  // namespace onepass::bench
