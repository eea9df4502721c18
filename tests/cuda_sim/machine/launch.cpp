// The scheduler. Within a block, a warp runs until all its threads wait. Blocks run one at a time,
// unless they may signal each other: then a few take turns at random.
#include "machine/launch.hpp"

#include <algorithm>
#include <cfenv>
#include <deque>
#include <numeric>
#include <random>

#include "fault.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr Word poisoned_word = 0x0101'0101'0101'0101 * Word{poison};

// Threads of a warp that are at the same instruction.
struct Path {
  enum class State { ready, yielded, awaiting_lanes, at_barrier };
  std::size_t position;
  Lanes lanes;
  State state;
};

struct ScheduledWarp : Warp {
  std::vector<Word> rows{};
  std::vector<Path> paths{};
  Lanes live = 0;
};

// Visits 0 to count - 1 in an order that depends on the seed, without storing it.
template <class Visit>
void for_each_shuffled(std::uint64_t count, std::uint64_t seed, Visit visit) {
  const std::uint64_t hash = seed * 0x9E37'79B9'7F4A'7C15;
  std::uint64_t stride = (hash >> 40) % count;
  while (std::gcd(stride, count) != 1) ++stride;
  std::uint64_t index = (hash >> 20) % count;
  for (std::uint64_t i = 0; i < count; ++i, index = (index + stride) % count) visit(index);
}

Dimensions coordinates(std::uint64_t index, const Dimensions& size) {
  return {static_cast<unsigned>(index % size[0]), static_cast<unsigned>(index / size[0] % size[1]),
          static_cast<unsigned>(index / size[0] / size[1])};
}

bool may_meet(const Instruction& barrier, const Instruction& other) {
  return &barrier == &other ||
         (!barrier.is_aligned && !other.is_aligned && barrier.reduction == other.reduction);
}

// The host's rounding and flushing modes must not reach a kernel, nor the other way round.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        code_(launch.kernel->code),
        threads_(static_cast<int>(volume(launch.block))),
        shared_(*launch.kernel, launch.dynamic_shared_size,
                (threads_ + warp_size - 1) / warp_size) {
    for (int index = 0; index * warp_size < threads_; ++index) {
      warps_.push_back({{launch, shared_, sectors_, index}});
    }
    for (ScheduledWarp& warp : warps_) prepare(warp);
  }

  void begin_block(std::uint64_t index) {
    block_ = coordinates(index, launch_.grid);
    loops_ = 0;
    shared_.begin_block();
    for (ScheduledWarp& warp : warps_) restart(warp);
    is_running_ = true;
  }

  [[nodiscard]] bool is_running() const { return is_running_; }

  // Runs the block up to its next barrier, or until a thread polls.
  void take_turn() {
    try {
      bool yielded = false;
      for_each_shuffled(warps_.size(), ++seed_, [&](auto i) { yielded |= advance(warps_[i]); });
      if (yielded || release_barrier()) return;
      is_running_ = false;
      launch_.counters.block_load_sectors += sectors_.size();
      sectors_.clear();
    } catch (const Fault& fault) {
      const Dimensions thread = coordinates(warp_->thread(), launch_.block);
      fail(fault.status, "kernel {}, PTX line {}, block ({},{},{}), thread ({},{},{}): {}",
           launch_.kernel->name, code_[position_].line, block_[0], block_[1], block_[2], thread[0],
           thread[1], thread[2], fault.what());
    }
  }

 private:
  static void broadcast(Warp& warp, Row row, Word value) {
    std::fill_n(warp.row(row), warp_size, value);
  }

  void prepare(ScheduledWarp& warp) const {
    const Kernel& kernel = *launch_.kernel;
    warp.rows.assign((kernel.constants.size() + kernel.row_count) * warp_size, poisoned_word);
    warp.registers = &warp.rows[kernel.constants.size() * warp_size];
    warp.frames.assign(kernel.frame_size * warp_size, poison);
    Row row = 0;
    for (const Word constant : kernel.constants) broadcast(warp, --row, constant);
    broadcast(warp, rows::dynamic_shared_size, launch_.dynamic_shared_size);
    for (int axis = 0; axis < 3; ++axis) {
      broadcast(warp, rows::block_size + axis, launch_.block[axis]);
      broadcast(warp, rows::grid_size + axis, launch_.grid[axis]);
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      const Dimensions thread = coordinates(warp.index * warp_size + lane, launch_.block);
      for (int axis = 0; axis < 3; ++axis) warp.row(rows::thread_index + axis)[lane] = thread[axis];
      warp.row(rows::lane)[lane] = lane;
    }
  }

  void restart(ScheduledWarp& warp) {
    for (int axis = 0; axis < 3; ++axis) broadcast(warp, rows::block_index + axis, block_[axis]);
    warp.frames_written.assign(warp.frames.size(), 0);
    warp.first_lane = static_cast<int>(++seed_ * 13 % warp_size);
    warp.live = all_lanes >> std::max(0, (warp.index + 1) * warp_size - threads_);
    warp.paths = {{0, warp.live, Path::State::ready}};
  }

  static void add_path(ScheduledWarp& warp, Path path) {
    if (path.lanes == 0) return;
    for (Path& other : warp.paths) {
      if (other.position == path.position && other.state == path.state) {
        other.lanes |= path.lanes;
        return;
      }
    }
    warp.paths.push_back(path);
  }

  static bool wake(ScheduledWarp& warp, Path::State state) {
    const auto asleep = [state](const Path& path) { return path.state == state; };
    if (std::ranges::none_of(warp.paths, asleep)) return false;
    for (Path path : std::exchange(warp.paths, {})) {
      if (asleep(path)) path.state = Path::State::ready;
      add_path(warp, path);
    }
    return true;
  }

  static std::vector<Path>::iterator earliest_ready(ScheduledWarp& warp) {
    auto earliest = warp.paths.end();
    for (auto path = warp.paths.begin(); path != warp.paths.end(); ++path) {
      if (path->state != Path::State::ready) continue;
      if (earliest == warp.paths.end() || path->position < earliest->position) earliest = path;
    }
    return earliest;
  }

  // Always runs the path that is furthest behind, so that diverged threads meet again.
  // Returns whether some thread yielded and has more to do.
  bool advance(ScheduledWarp& warp) {
    warp_ = &warp;
    for (auto next = earliest_ready(warp); next != warp.paths.end(); next = earliest_ready(warp)) {
      const Path path = *next;
      warp.paths.erase(next);
      const auto ahead = earliest_ready(warp);
      follow(warp, path.position, path.lanes,
             ahead == warp.paths.end() ? code_.size() : ahead->position);
    }
    return wake(warp, Path::State::yielded);
  }

  // Runs the lanes until they part, wait, end or reach `limit`.
  void follow(ScheduledWarp& warp, std::size_t start, Lanes lanes, std::size_t limit) {
    const int lane_count = std::popcount(lanes);
    for (position_ = start; position_ < limit;) {
      const Instruction& instruction = code_[position_];
      launch_.counters.thread_instructions += lane_count;
      Lanes active = lanes;
      if (instruction.guard != rows::discard) {
        const Lanes set = lanes_where(warp.row(instruction.guard));
        active &= instruction.guard_negated ? ~set : set;
      }
      if (active == 0) {
        ++position_;
      } else if (instruction.flow == Flow::next) {
        if (instruction.counter != nullptr)
          launch_.counters.*instruction.counter += std::popcount(active);
        instruction.run(warp, instruction, active);
        ++position_;
      } else {
        warp.lane = std::countr_zero(active);
        const Path moved = steer(warp, instruction, active);
        if (moved.lanes != lanes || moved.state != Path::State::ready ||
            instruction.flow != Flow::branch) {
          add_path(warp, moved);
          add_path(warp, {position_ + 1, lanes & ~active, Path::State::ready});
          return;
        }
        position_ = moved.position;
      }
    }
    add_path(warp, {position_, lanes, Path::State::ready});
  }

  // Where an instruction that affects the flow of control leaves its lanes.
  Path steer(ScheduledWarp& warp, const Instruction& instruction, Lanes lanes) {
    switch (instruction.flow) {
      case Flow::branch: return branch(warp, instruction.target, lanes);
      case Flow::warp_collective: return gather(warp, instruction, lanes);
      case Flow::warp_match: return match(warp, instruction, lanes);
      case Flow::barrier: return {position_, lanes, Path::State::at_barrier};
      default:
        warp.live &= ~lanes;
        wake(warp, Path::State::awaiting_lanes);  // They may have waited for these lanes.
        return {position_, 0, Path::State::ready};
    }
  }

  Path branch(Warp& warp, std::size_t target, Lanes lanes) {
    if (target > position_) return {target, lanes, Path::State::ready};
    if (++loops_ > launch_.loop_limit) {
      fail(Status::launch_timeout, "the block seems to hang, after {} loops", launch_.loop_limit);
    }
    // A loop that polls may be waiting for another thread, which must get its turn.
    return {target, lanes,
            std::exchange(warp.polled, false) ? Path::State::yielded : Path::State::ready};
  }

  Path gather(ScheduledWarp& warp, const Instruction& instruction, Lanes lanes) const {
    std::erase_if(warp.paths, [&](const Path& path) {
      const bool here = path.position == position_ && path.state == Path::State::awaiting_lanes;
      if (here) lanes |= path.lanes;
      return here;
    });
    Lanes needed = 0;
    for_each_lane(lanes, [&](int lane) {
      const auto members = static_cast<Lanes>(warp.row(instruction.members)[lane]);
      warp.lane = lane;
      if (!has_lane(members, lane)) {
        fail(Status::illegal_instruction, "the thread is not in its own mask {:#x}", members);
      }
      needed |= members & warp.live;
    });
    if (needed != lanes) return {position_, lanes, Path::State::awaiting_lanes};
    instruction.run(warp, instruction, lanes);
    return {position_ + 1, lanes, Path::State::ready};
  }

  // Lanes with one mask meet at any `match.all`, each with the operands of its own instruction:
  // the mask of those that agree, whether all do, and the value.
  Path match(ScheduledWarp& warp, const Instruction& instruction, Lanes lanes) const {
    const auto operand = [&](Row row, Lanes of) {
      return static_cast<Lanes>(warp.row(row)[std::countr_zero(of)]);
    };
    const Lanes members = operand(instruction.members, lanes);
    for_each_lane(lanes, [&](int lane) {
      warp.lane = lane;
      if (!has_lane(members, lane) || operand(instruction.members, 1U << lane) != members)
        fail(Status::illegal_instruction, "the thread does not share the mask {:#x}", members);
    });
    const auto waits_too = [&](const Path& path) {
      const Instruction& other = code_[path.position];
      return path.state == Path::State::awaiting_lanes && other.flow == Flow::warp_match &&
             operand(other.members, path.lanes) == members;
    };
    std::vector<Path> arrived{{position_, lanes, Path::State::awaiting_lanes}};
    std::ranges::copy_if(warp.paths, std::back_inserter(arrived), waits_too);
    const Lanes value = operand(instruction.operands[2], lanes);
    Lanes present = 0;
    bool are_equal = true;
    for (const Path& path : arrived) {
      present |= path.lanes;
      for_each_lane(path.lanes, [&](int lane) {
        are_equal &= operand(code_[path.position].operands[2], 1U << lane) == value;
      });
    }
    if (present != (members & warp.live)) return arrived[0];

    std::erase_if(warp.paths, waits_too);
    for (const Path& path : arrived) {
      for_each_lane(path.lanes, [&](int lane) {
        warp.row(code_[path.position].operands[0])[lane] = are_equal ? present : 0;
        warp.row(code_[path.position].operands[1])[lane] = to_word(are_equal);
      });
      add_path(warp, {path.position + 1, path.lanes, Path::State::ready});
    }
    return {position_, 0, Path::State::ready};
  }

  // Called when no thread can go on. Returns false if that is because all have ended.
  bool release_barrier() {
    const Instruction* barrier = nullptr;
    int arrived = 0;
    int agreed = 0;
    for (ScheduledWarp& warp : warps_) {
      for (const Path& path : warp.paths) {
        warp_ = &warp;
        warp.lane = std::countr_zero(path.lanes);
        position_ = path.position;
        if (path.state == Path::State::awaiting_lanes) {
          fail(Status::launch_failed, "partial warp: lanes in the mask never reach this line");
        }
        if (barrier != nullptr && !may_meet(*barrier, code_[position_])) {
          fail(Status::launch_failed, "divergent barrier: other threads wait at PTX line {}",
               barrier->line);
        }
        barrier = &code_[position_];
        arrived += std::popcount(path.lanes);
        agreed += std::popcount(path.lanes & lanes_where(warp.row(barrier->operands[1])));
      }
    }
    if (barrier == nullptr) return false;
    Word result = agreed;
    if (barrier->reduction == Reduction::all) result = to_word(agreed == arrived);
    if (barrier->reduction == Reduction::any) result = to_word(agreed > 0);
    for (ScheduledWarp& warp : warps_) {
      for (Path& path : warp.paths) {
        Word* results = warp.row(code_[path.position].operands[0]);
        for_each_lane(path.lanes, [&](int lane) { results[lane] = result; });
        path = {path.position + 1, path.lanes, Path::State::ready};
      }
    }
    shared_.pass_barrier();
    return true;
  }

  Launch& launch_;
  const std::vector<Instruction>& code_;
  int threads_;
  SharedMemory shared_;
  std::unordered_set<Word> sectors_;
  std::vector<ScheduledWarp> warps_;
  bool is_running_ = false;
  std::uint64_t seed_ = launch_.number;
  std::uint64_t loops_ = 0;
  Dimensions block_{};
  Warp* warp_ = nullptr;
  std::size_t position_ = 0;
};

}  // namespace

void run(Launch& launch) {
  const DefaultFloatingPoint floating_point;
  const bool may_signal = std::ranges::any_of(launch.kernel->code, [](const Instruction& each) {
    return each.atomic && each.space != Space::shared;
  });
  constexpr std::uint64_t most_resident = 6;
  std::deque<Scheduler> resident;
  while (resident.size() < (may_signal ? std::min(most_resident, volume(launch.grid)) : 1))
    resident.emplace_back(launch);
  std::minstd_rand random(launch.number);
  for_each_shuffled(volume(launch.grid), launch.number, [&](std::uint64_t block) {
    for (;;) {
      Scheduler& next = resident[random() % resident.size()];
      if (!next.is_running()) return next.begin_block(block);
      // Bursts let one block get far ahead of another.
      for (auto turns = 1 + random() % 8; turns > 0 && next.is_running(); --turns) next.take_turn();
    }
  });
  while (std::ranges::any_of(resident, &Scheduler::is_running)) {
    if (Scheduler& next = resident[random() % resident.size()]; next.is_running()) next.take_turn();
  }
}

}  // namespace onepass::cuda_sim
