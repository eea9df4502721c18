// How the executor runs `iterate` and `iterate_while`. On the CPU it makes trip after trip. A GPU
// is spared that in one of two ways, both of which need a state that ends a trip where it began it:
// a few trips become a graph that is launched again and again, or one becomes a loop in a graph.
#include <algorithm>

#include "runtime/device/capturing.hpp"
#include "runtime/eval/executor.hpp"
#include "runtime/support/counters.hpp"

namespace onepass::detail::inline runtime {

class Executor::Loop {
 public:
  Loop(Executor& executor, const Subgraph& subgraph, const Program& body, std::size_t frame)
      : executor_(executor),
        commands_(executor.commands_.get()),
        slots_(executor.tables_->slots),
        subgraph_(subgraph),
        body_(body),
        frame_(frame),
        control_(frame + subgraph.arguments[0]),
        is_counted_(subgraph.kind == Subgraph::Kind::counted),
        first_state_(is_counted_ ? 1 : 0) {}

  void run() {
    if (commands_ != nullptr && is_for_the_device()) return run_on_device();
    if (!is_counted_) {
      while (executor_.read_integer(slots_[control_], DType::bool_) != 0) run_trip();
      return;
    }
    const std::int64_t trips = executor_.read_integer(slots_[control_], DType::int64);
    executor_.drop(slots_[control_]);
    if (commands_ != nullptr) return run_in_batches(trips);
    for (std::int64_t trip = 0; trip < trips; ++trip) {
      slots_[control_].word = trip;
      run_trip();
    }
  }

 private:
  /// The launches of a graph that is repeated, and the most that a list gathers before it runs.
  static constexpr std::int64_t batch_launches = 64;
  static constexpr std::int64_t most_launches = 256;

  /// Where an array of the state lies before a trip that is to be repeated. It is no owner, so that
  /// the trip may overwrite the memory.
  struct Home {
    std::size_t slot;
    std::weak_ptr<Memory> memory;
    bool is_donated;
  };

  [[nodiscard]] std::int64_t launches() const {
    return std::max<std::int64_t>(std::ssize(body_.launches), 1);
  }
  [[nodiscard]] std::int64_t state_bytes(std::size_t i) const {
    const Id argument = subgraph_.arguments[i];
    return body_.graph.count(argument) * size_of(body_.graph[argument].type);
  }

  /// Leaves the next state in the arguments' slots.
  void run_trip() {
    const std::size_t carried = frame_ + body_.array_count;
    const std::size_t end = subgraph_.results.size();
    executor_.run(body_, frame_);
    for (std::size_t i = first_state_; i < end; ++i)
      slots_[carried + i] = slots_[frame_ + subgraph_.results[i]];
    for (std::size_t i = first_state_; i < end; ++i) {
      slots_[frame_ + subgraph_.results[i]] = {};
      executor_.drop(slots_[frame_ + subgraph_.arguments[i]]);
    }
    for (std::size_t i = first_state_; i < end; ++i)
      slots_[frame_ + subgraph_.arguments[i]] = std::exchange(slots_[carried + i], {});
  }

  /// On a GPU the counter is an array, so that trips have the same arguments. `counters` has one
  /// element for each of these trips, or else the body does not read it.
  void run_trips(const Slot& counters, std::int64_t count) {
    for (std::int64_t trip = 0; trip < count; ++trip) {
      slots_[control_] = counters;
      slots_[control_].word += trip * sizeof(std::int64_t);
      run_trip();
    }
    slots_[control_] = {};
  }

  [[nodiscard]] bool is_for_the_device() const {
    // Beyond this, moving the state back after each trip takes longer than asking the host.
    constexpr std::int64_t most_bytes = 16 << 20;
    if (executor_.times_commands_) return false;
    const Slot& control = slots_[control_];
    const bool cannot_wait = executor_.open_loops_ > 0 || is_capturing();
    if (control.memory == nullptr) {
      const auto trips = static_cast<std::int64_t>(control.word);
      const bool is_long = trips > most_launches / launches() || (trips > 1 && body_.has_loops);
      return is_counted_ && cannot_wait && is_long && commands_->has_loops();
    }
    std::int64_t bytes = 0;
    for (std::size_t i = first_state_; i < subgraph_.results.size(); ++i) bytes += state_bytes(i);
    return (cannot_wait || bytes <= most_bytes) && commands_->has_loops();
  }

  void run_on_device() {
    Slot limit = is_counted_ ? std::exchange(slots_[control_], {}) : Slot();
    Slot counter = is_counted_ ? executor_.allocate_slot(sizeof(std::int64_t)) : Slot();
    const std::vector<Home> homes = pin_state();
    ++executor_.open_loops_;
    if (is_counted_) {
      const bool is_stored = limit.memory != nullptr;
      commands_->set_counters(*counter.owner, 0);
      commands_->begin_loop(*counter.owner, limit.owner.get(),
                            {.counter = counter.word,
                             .limit_address = is_stored ? limit.word : 0,
                             .limit = is_stored ? 0 : static_cast<std::int64_t>(limit.word)});
      run_trips(counter, 1);
      commands_->advance_counters(*counter.owner);
    } else {
      commands_->begin_loop(*slots_[control_].owner, nullptr, {.flag = slots_[control_].word});
      run_trip();
    }
    return_state(homes);
    commands_->end_loop();
    --executor_.open_loops_;
    executor_.drop(counter);
    executor_.drop(limit);
  }

  /// The odd trips come first. They leave the state in memory of its own, so pinning it is free.
  void run_in_batches(std::int64_t trips) {
    if (trips <= 0) return;
    // An even number brings a state that takes turns between two buffers back to the first.
    const std::int64_t batch = std::max<std::int64_t>(batch_launches / launches() / 2 * 2, 2);
    const bool counts = std::ranges::binary_search(body_.inputs, subgraph_.arguments[0]);
    Slot table =
        counts ? executor_.allocate_slot(batch * std::int64_t{sizeof(std::int64_t)}) : Slot();
    const bool may_run = executor_.open_loops_ == 0;
    const bool may_repeat =
        may_run && !body_.has_loops && !executor_.times_commands_ && !is_capturing();
    for (std::int64_t done = 0; done < trips;) {
      if (counts) commands_->set_counters(*table.owner, done);
      if (may_repeat && done > 0 && trips - done >= 2 * batch) {
        repeat(table, batch, (trips - done) / batch);
        break;
      }
      const std::int64_t count = (trips - done - 1) % batch + 1;
      run_trips(table, count);
      done += count;
      if (may_run && std::cmp_greater_equal(commands_->size(), most_launches)) executor_.flush();
    }
    executor_.drop(table);
  }

  void repeat(const Slot& table, std::int64_t batch, std::int64_t times) {
    const std::vector<Home> homes = pin_state();
    executor_.flush();
    const std::int64_t before = executor_.launches_gathered_;
    ++executor_.open_loops_;
    run_trips(table, batch);
    if (table.owner != nullptr) commands_->advance_counters(*table.owner);
    return_state(homes);
    --executor_.open_loops_;
    executor_.flush(times);
    counters.launches.fetch_add((times - 1) * (executor_.launches_gathered_ - before),
                                std::memory_order_relaxed);
  }

  /// Gives each array that a trip changes memory of its own.
  std::vector<Home> pin_state() {
    std::vector<Home> homes;
    for (std::size_t i = first_state_; i < subgraph_.results.size(); ++i) {
      if (subgraph_.results[i] == subgraph_.arguments[i]) continue;
      const std::size_t slot = frame_ + subgraph_.arguments[i];
      executor_.make_private(slot, state_bytes(i));
      homes.push_back({slot, slots_[slot].owner, slots_[slot].is_donated});
    }
    return homes;
  }

  /// Copies what has moved back to its home. Until the list runs, each home is in a slot or spare.
  void return_state(const std::vector<Home>& homes) {
    std::vector<std::shared_ptr<Memory>> memories;
    memories.reserve(homes.size());
    for (const Home& home : homes) memories.push_back(home.memory.lock());
    const auto is_home = [&](const Slot& slot) {
      return std::ranges::count(memories, slot.owner) > 0;
    };
    std::erase_if(executor_.tables_->spares, is_home);
    // What lies in the home of another array first gets out of its way.
    for (std::size_t i = 0; i < homes.size(); ++i) {
      Slot& slot = slots_[homes[i].slot];
      if (slot.owner != memories[i] && is_home(slot))
        slot = executor_.copy_of(slot, static_cast<std::int64_t>(memories[i]->bytes));
    }
    for (std::size_t i = 0; i < homes.size(); ++i) {
      Slot& slot = slots_[homes[i].slot];
      if (slot.owner == memories[i]) continue;
      commands_->copy(*memories[i], *slot.owner, slot.offset());
      executor_.drop(slot);
      slot = {.word = reinterpret_cast<std::uintptr_t>(memories[i]->data),
              .memory = memories[i].get(),
              .owner = memories[i],
              .is_donated = homes[i].is_donated};
      executor_.has_overwritten_ |= slot.is_donated;
    }
  }

  Executor& executor_;
  /// Null on the CPU.
  CommandList* const commands_;
  std::vector<Slot>& slots_;
  const Subgraph& subgraph_;
  const Program& body_;
  const std::size_t frame_;
  const std::size_t control_;
  const bool is_counted_;
  const std::size_t first_state_;
};

/// Leaves the last state in the arguments' slots.
void Executor::loop(const Subgraph& subgraph, const Program& body, std::size_t frame) {
  Loop(*this, subgraph, body, frame).run();
}

}  // namespace onepass::detail::inline runtime
