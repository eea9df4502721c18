#include "runtime/eval/time_tiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/core/strict_floats.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/caches.hpp"
#include "runtime/support/phases.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t most_launches = 512;
constexpr std::size_t most_memories = 64;

}  // namespace

bool LaunchQueue::is_worth_queueing(const Launch& launch) {
  constexpr double least_work = 4096;
  return launch.work >= least_work;
}

bool LaunchQueue::try_add(const Program& program, std::size_t number,
                          std::span<const std::uint64_t> arguments,
                          std::span<const Memory* const> memories, bool in_place,
                          std::int64_t bytes_moved) {
  const Launch& launch = program.launches[number];
  const std::span<const LineAccess> accesses = launch.line_accesses;
  if (entries_.size() == most_launches || touched_.size() > most_memories ||
      accesses.size() > most_memories)
    return false;
  const auto find = [&](std::size_t access) {
    return std::ranges::find(touched_, memories[access], &Touched::memory);
  };
  const auto agrees = [](const Touched& touched, const LineAccess& access) {
    return touched.pitch == access.pitch && touched.lines == access.lines && access.pitch != 0;
  };
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const auto known = find(i);
    if (known != touched_.end() && (known->is_written || accesses[i].writes) &&
        !agrees(*known, accesses[i]))
      return false;
    // In place, a result and an input are one memory.
    for (std::size_t j = 0; j < i && in_place; ++j) {
      if (memories[i] == memories[j] && (accesses[i].writes || accesses[j].writes) &&
          (accesses[i].pitch != accesses[j].pitch || accesses[i].lines != accesses[j].lines))
        return false;
    }
  }

  const StagesProgram& kernel = *program.steps[number].kernel;
  if (empty()) threads_ = threads_for(infinity);
  if (const std::int64_t bytes = kernel.line_scratch_bytes(launch); bytes > scratch_bytes_) {
    scratch_ = allocate_host(bytes * threads_);
    scratch_bytes_ = bytes;
  }
  touched_.reserve(2 * most_memories);
  entries_.reserve(most_launches);
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
  entries_.push_back(
      {&program, &launch, &kernel, arguments_.size() - arguments.size(), in_place, bytes_moved});

  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const auto known = find(i);
    if (known != touched_.end()) known->is_handed_on |= known->is_written || accesses[i].writes;
  }
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const LineAccess& access = accesses[i];
    const auto known = find(i);
    Touched& touched =
        known != touched_.end()
            ? *known
            : touched_.emplace_back(Touched{memories[i], access.pitch, access.lines});
    if (!agrees(touched, access)) touched.pitch = 0;
    touched.is_written |= access.writes;
    touched.wraps |= access.wraps;
    std::int64_t& distance = access.writes ? touched.write_distance : touched.read_distance;
    distance = std::max(distance, access.distance);
    touched.line_bytes = std::max(
        touched.line_bytes, static_cast<double>(access.bytes) / static_cast<double>(launch.lines));
  }
  lines_ = std::max(lines_, launch.lines);
  work_ += std::max(launch.work, static_cast<double>(launch.bytes));
  elements_ += static_cast<double>(launch.extent().count());
  return true;
}

LaunchQueue::Tiling LaunchQueue::choose_tiling() const {
  // A visit must be long enough to hide its own cost, and is whole vectors where lines are short.
  constexpr double least_visit = 2048;
  constexpr std::int64_t least_visit_bytes = 64 << 10;
  constexpr double vector_elements = 64;
  // With fewer launches in a core's own cache, the shared one serves better.
  constexpr std::int64_t least_depth = 6;

  Tiling tiling{.depth = std::ssize(entries_), .threads = std::min(threads_, threads_for(work_))};
  double line_bytes = 0;
  bool hands_on = false;
  for (const Touched& touched : touched_) {
    line_bytes += touched.line_bytes;
    hands_on |= touched.is_handed_on;
    if (!touched.is_handed_on) continue;
    const std::int64_t gap = touched.wraps ? std::abs(touched.lines - lines_) : 0;
    tiling.skew = std::max(tiling.skew, std::max(touched.read_distance, touched.write_distance) +
                                            touched.write_distance + gap);
  }
  const double line_elements = elements_ / static_cast<double>(tiling.depth * lines_);
  const auto granule = static_cast<std::int64_t>(std::ceil(vector_elements / line_elements));
  const std::int64_t share = ceil_divide<std::int64_t>(lines_, tiling.threads);
  const auto lines_in = [&](std::int64_t bytes) {
    return static_cast<std::int64_t>(static_cast<double>(bytes) / line_bytes);
  };
  const std::int64_t cached = lines_in(own_cache_bytes() * 3 / 4);
  if (!hands_on || (tiling.threads == 1 && lines_ <= cached)) return {};

  tiling.block =
      round_up(static_cast<std::int64_t>(std::ceil(least_visit / line_elements)), granule);
  if (tiling.skew > 0)
    tiling.block = std::max(tiling.block, round_up(lines_in(least_visit_bytes), granule));
  if (tiling.skew > 0 && share <= cached) {
    // All stays in cache anyway, so the wedges are kept small, and their lines seldom change cores.
    tiling.block = lines_;
    tiling.depth = std::min(tiling.depth, least_depth);
  } else if (tiling.skew > 0) {
    const auto depth_in = [&](std::int64_t lines) {
      return (lines - tiling.block) / tiling.skew - 1;
    };
    const std::int64_t deepest =
        depth_in(cached) >= std::min(least_depth, tiling.depth)
            ? depth_in(cached)
            : depth_in(lines_in(shared_cache_bytes() / 2 / tiling.threads));
    tiling.depth = std::min(tiling.depth, deepest);
  }

  // More chunks than threads even out the load, where the wedges between them stay small.
  const std::int64_t least_chunk = std::max(16 * tiling.skew * tiling.depth, 4 * tiling.block);
  const std::int64_t chunks = std::min<std::int64_t>(
      most_phase_tasks,
      tiling.threads *
          (tiling.threads > 1 ? std::clamp<std::int64_t>(share / least_chunk, 1, 8) : 1));
  tiling.chunks = std::clamp<std::int64_t>(lines_ / granule, 1, chunks);
  tiling.granule = granule;
  if (tiling.skew > 0) {
    const std::int64_t shortest = lines_ / granule / tiling.chunks * granule;
    tiling.depth = std::min(tiling.depth, shortest / (2 * tiling.skew));
  }
  return tiling;
}

void LaunchQueue::run_lines(std::size_t number, std::int64_t first, std::int64_t end, int worker,
                            FirstFault& fault) const {
  const auto position = static_cast<std::int64_t>(number);
  if (first >= end || fault.precedes(position)) return;
  const Entry& entry = entries_[number];
  char* scratch =
      scratch_ != nullptr ? static_cast<char*>(scratch_->data) + worker * scratch_bytes_ : nullptr;
  fault.note(position, entry.kernel->run_lines(*entry.launch, &arguments_[entry.first_argument],
                                               first, end, scratch));
}

void LaunchQueue::run_tiled(const Tiling& tiling, FirstFault& fault) {
  const auto start_of = [&](std::int64_t chunk) {
    const std::int64_t granules = lines_ / tiling.granule + (tiling.skew == 0 ? 1 : 0);
    return chunk == tiling.chunks ? lines_ : granules * chunk / tiling.chunks * tiling.granule;
  };
  const auto count = std::ssize(entries_);
  const std::int64_t rounds = ceil_divide(count, tiling.depth);
  const std::int64_t phases = tiling.skew > 0 ? 2 : 1;
  run_phases(rounds * phases, tiling.chunks, tiling.threads,
             [&](std::int64_t phase, std::int64_t chunk, int worker) {
               const std::int64_t first = count * (phase / phases) / rounds;
               const std::int64_t end = count * (phase / phases + 1) / rounds;
               const std::int64_t low = start_of(chunk);
               const std::int64_t high = start_of(chunk + 1);
               if (phase % phases == 1) {
                 for (std::int64_t number = first + 1, lag = tiling.skew; number < end;
                      ++number, lag += tiling.skew) {
                   if (low == 0) run_lines(number, lines_ - lag, lines_, worker, fault);
                   run_lines(number, low == 0 ? 0 : low - lag, low + lag, worker, fault);
                 }
                 return;
               }
               for (std::int64_t front = low; front < high; front += tiling.block) {
                 for (std::int64_t number = first, lag = 0; number < end;
                      ++number, lag += tiling.skew)
                   run_lines(number, std::max(front - lag, low + lag),
                             std::min(front + tiling.block, high) - lag, worker, fault);
               }
             });
}

void LaunchQueue::run_alone(std::size_t number, FirstFault& fault) {
  const Entry& entry = entries_[number];
  const Launch& launch = *entry.launch;
  const auto position = static_cast<std::int64_t>(number);
  if (fault.precedes(position)) return;
  try {
    const Timed timed(Activity::running, "run", launch.label, entry.bytes);
    const std::unique_ptr<Outcome> outcome = entry.kernel->run(
        launch, {{&arguments_[entry.first_argument], launch.arguments.size()}, {}}, entry.in_place);
    if (outcome != nullptr) fault.note(position, outcome->wait());
  } catch (const std::exception&) {
    // It could not get memory for its threads or scratch values, and has written nothing.
    run_lines(number, 0, lines_, 0, fault);
  }
}

LaunchQueue::Failure LaunchQueue::run() noexcept {
  const StrictFloats strict;
  FirstFault fault;
  const Tiling tiling = choose_tiling();
  if (tiling.depth < 2) {
    for (std::size_t number = 0; number < entries_.size(); ++number) run_alone(number, fault);
  } else {
    std::optional<Timed> timed;
    try {
      std::int64_t bytes = 0;
      for (const Entry& entry : entries_) bytes += entry.bytes;
      timed.emplace(Activity::running, "run, tiled in time", entries_.back().launch->label, bytes);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): only the profile misses it.
    }
    run_tiled(tiling, fault);
  }
  const Failure failure{
      fault.fault().site != Fault::none ? entries_[fault.task()].program : nullptr, fault.fault()};
  clear();
  return failure;
}

void LaunchQueue::clear() {
  entries_.clear();
  arguments_.clear();
  touched_.clear();
  scratch_.reset();
  lines_ = scratch_bytes_ = 0;
  work_ = elements_ = 0;
}

}  // namespace onepass::detail::inline runtime
