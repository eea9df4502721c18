#include "runtime/tasks/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <onepass/error.hpp>
#include <queue>
#include <unordered_map>
#include <utility>

namespace onepass::detail::inline runtime {
namespace {

using Positions = std::vector<std::size_t>;

void append_step(TaskGraph& graph, const Task* task, Positions inputs) {
  for (const std::size_t input : inputs) graph.steps[input].users.push_back(graph.steps.size());
  graph.steps.push_back({task, std::move(inputs), {}});
}

/// Finishes one branch before it starts the next. As in Sethi and Ullman's numbering of registers,
/// the branch that needs the most room goes first, while the others' results do not yet exist.
Positions depth_first(const TaskGraph& graph) {
  const std::size_t count = graph.steps.size();
  std::vector<std::size_t> room(count, 1);
  std::vector<Positions> branches(count);
  for (std::size_t step = 0; step < count; ++step) {
    Positions& inputs = branches[step] = graph.steps[step].inputs;
    std::ranges::sort(inputs, [&](std::size_t a, std::size_t b) {
      return room[a] != room[b] ? room[a] > room[b] : a < b;
    });
    for (std::size_t held = 0; held < inputs.size(); ++held) {
      room[step] = std::max(room[step], room[inputs[held]] + held + 1);
    }
  }

  Positions order, visited_branches(count), path(graph.wanted.rbegin(), graph.wanted.rend());
  std::vector<bool> is_listed(count);
  while (!path.empty()) {
    const std::size_t step = path.back();
    if (visited_branches[step] < branches[step].size()) {
      path.push_back(branches[step][visited_branches[step]++]);
      continue;
    }
    path.pop_back();
    if (!is_listed[step]) order.push_back(step);
    is_listed[step] = true;
  }
  return order;
}

/// Follows the depth-first order, but takes detours through the tasks that let a result be freed.
/// Depth first alone would take the maximum of every table before the minimum of any, and so keep
/// them all.
class Detours {
 public:
  explicit Detours(const TaskGraph& graph) : steps_(graph.steps), states_(steps_.size()) {
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      State& state = states_[step];
      state.missing_inputs = steps_[step].inputs.size();
      state.blocked_users = steps_[step].users.size();
      for (const std::size_t input : steps_[step].inputs) {
        state.branch_size = std::min(state.branch_size + states_[input].branch_size, few + 1);
        state.missing_large_inputs += is_large(input);
      }
    }
  }

  Positions along(const Positions& order) {
    Positions result;
    for (const std::size_t step : order) {
      nearly_ready_.push(step);
      // The oldest first, so that of several sums over the same tables none runs ahead.
      for (; !nearly_ready_.empty(); nearly_ready_.pop()) append(nearly_ready_.front(), result);
    }
    return result;
  }

 private:
  /// A detour through more tasks than this may hold more than it frees.
  static constexpr std::size_t few = 8;

  struct State {
    std::size_t branch_size = 1;
    std::size_t missing_inputs = 0, missing_large_inputs = 0, blocked_users = 0;
    bool is_listed = false;
  };

  [[nodiscard]] bool is_large(std::size_t step) const { return states_[step].branch_size > few; }

  void push(const Positions& steps) { next_.insert(next_.end(), steps.rbegin(), steps.rend()); }

  /// Appends `goal`, with the inputs that it lacks and the users that it makes worth running.
  void append(std::size_t goal, Positions& result) {
    next_.push_back(goal);
    while (!next_.empty()) {
      const std::size_t step = next_.back();
      if (states_[step].missing_inputs > 0) {
        push(steps_[step].inputs);
        continue;
      }
      next_.pop_back();
      if (std::exchange(states_[step].is_listed, true)) continue;
      result.push_back(step);
      for (const std::size_t user : steps_[step].users) {
        note_input(user, step);
        if (--states_[user].missing_inputs == 0) note_ready(user);
      }
    }
  }

  /// A user that lacks only small inputs, such as the first value of a sum, is queued along with
  /// them.
  void note_input(std::size_t user, std::size_t input) {
    states_[user].missing_large_inputs -= is_large(input);
    if (states_[user].missing_large_inputs == 0 && steps_[user].inputs.size() <= few &&
        steps_[input].users.size() <= few) {
      nearly_ready_.push(user);
    }
  }

  /// A result's users run as soon as all of them can.
  void note_ready(std::size_t user) {
    for (const std::size_t input : steps_[user].inputs) {
      const Positions& users = steps_[input].users;
      if (--states_[input].blocked_users == 0 && users.size() <= few) push(users);
    }
  }

  const std::vector<TaskGraph::Step>& steps_;
  std::vector<State> states_;
  /// A stack.
  Positions next_;
  std::queue<std::size_t> nearly_ready_;
};

}  // namespace

TaskGraph list_tasks(std::span<const TaskUse> wanted, std::string_view operation) {
  struct Visit {
    const Task* task;
    Positions inputs;
  };
  TaskGraph graph;
  std::unordered_map<const Task*, std::size_t> positions;
  std::vector<Visit> path;
  for (const TaskUse& use : wanted) {
    if (!use.task) {
      throw ValueError(
          fmt::format("{}: a Delayed is empty; assign a delayed call to it first", operation));
    }
    if (!positions.contains(use.task.get())) path.push_back({use.task.get(), {}});
    while (!path.empty()) {
      auto& [task, inputs] = path.back();
      if (inputs.size() == task->inputs().size()) {
        positions.emplace(task, graph.steps.size());
        append_step(graph, task, std::move(inputs));
        path.pop_back();
        continue;
      }
      const Task* input = task->inputs()[inputs.size()].task.get();
      if (const auto known = positions.find(input); known != positions.end()) {
        inputs.push_back(known->second);
      } else {
        path.push_back({input, {}});
      }
    }
    graph.wanted.push_back(positions.at(use.task.get()));
  }
  return graph;
}

TaskGraph in_low_memory_order(const TaskGraph& graph) {
  TaskGraph ordered;
  Positions moved_to(graph.steps.size());
  const auto moved = [&](Positions positions) {
    for (std::size_t& position : positions) position = moved_to[position];
    return positions;
  };
  for (const std::size_t step : Detours(graph).along(depth_first(graph))) {
    moved_to[step] = ordered.steps.size();
    append_step(ordered, graph.steps[step].task, moved(graph.steps[step].inputs));
  }
  ordered.wanted = moved(graph.wanted);
  return ordered;
}

}  // namespace onepass::detail::inline runtime
