#include "ir/kernel/happens_before.hpp"

#include <algorithm>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline ir {

std::int64_t HappensBefore::Horizon::of(std::int64_t other) const {
  if (other == thread) return own;
  return other / warp_size == thread / warp_size ? std::max(warp, block) : block;
}

bool HappensBefore::Fenced::covers(const Moment& moment) const {
  return moment.time < own.of(moment.thread) ||
         (others != nullptr && moment.time < (*others)[moment.thread]);
}

HappensBefore::Horizon HappensBefore::horizon() const {
  return {current_, time_ + 1, threads_[current_].warp_barrier, barrier_};
}

void HappensBefore::begin_block(std::int64_t threads) {
  ++block_;
  threads_.assign(threads, {});
}

void HappensBefore::learn(Knowledge& into, const Knowledge& from, bool relays) {
  for (const auto& [releases, acquired] : from) {
    Acquired& known = into[releases];
    known.count = std::max(known.count, acquired.count);
    known.relayed = std::max(known.relayed, relays ? acquired.count : acquired.relayed);
  }
}

void HappensBefore::share_knowledge(std::span<ThreadState> group) {
  if (std::ranges::count(group, group[0].knowledge, &ThreadState::knowledge) == std::ssize(group))
    return;
  const auto all = std::make_shared<Knowledge>();
  const Knowledge* last = nullptr;
  for (const ThreadState& thread : group) {
    if (thread.knowledge == nullptr || thread.knowledge.get() == last) continue;
    last = thread.knowledge.get();
    learn(*all, *last);
  }
  for (ThreadState& thread : group) thread.knowledge = all;
}

void HappensBefore::share_fences(std::span<ThreadState> group, std::size_t scope) const {
  if (std::ranges::none_of(group, [&](const ThreadState& thread) {
        return thread.fenced[scope].is_new ||
               thread.fenced[scope].others != group[0].fenced[scope].others;
      }))
    return;
  const std::int64_t count = std::ssize(threads_);
  const auto reach = std::make_shared<std::vector<std::int64_t>>(count);
  const auto extend = [&](std::int64_t thread, std::int64_t time) {
    (*reach)[thread] = std::max((*reach)[thread], time);
  };
  std::int64_t in_block = 0;
  const std::vector<std::int64_t>* last = nullptr;
  for (const ThreadState& thread : group) {
    const auto& [own, others, is_new] = thread.fenced[scope];
    in_block = std::max(in_block, own.block);
    const std::int64_t first = own.thread / warp_size * warp_size;
    for (std::int64_t lane = first; lane < std::min(first + warp_size, count); ++lane)
      extend(lane, own.of(lane));
    if (others == nullptr || others.get() == last) continue;
    last = others.get();
    for (std::int64_t other = 0; other < count; ++other) extend(other, (*last)[other]);
  }
  for (std::int64_t other = 0; other < count; ++other) extend(other, in_block);
  for (ThreadState& thread : group) thread.fenced[scope] = {thread.fenced[scope].own, reach, false};
}

void HappensBefore::meet(std::span<ThreadState> group) {
  ++time_;
  share_knowledge(group);
  for (const std::uint64_t scope : {fence_scope::block, fence_scope::grid})
    share_fences(group, scope);
}

void HappensBefore::pass_barrier() {
  meet(threads_);
  barrier_ = time_;
}

void HappensBefore::pass_warp_barrier() {
  const std::span rest = std::span(threads_).subspan(current_ / warp_size * warp_size);
  const std::span lanes = rest.first(std::min<std::size_t>(rest.size(), warp_size));
  meet(lanes);
  for (ThreadState& lane : lanes) lane.warp_barrier = time_;
}

void HappensBefore::pass_fence(std::uint64_t scope) {
  for (Fenced& fenced : std::span(threads_[current_].fenced).first(scope + 1)) {
    fenced.own = horizon();
    fenced.is_new = true;
  }
  ++time_;
}

void HappensBefore::pass_atomic(const void* element, bool is_shared, bool observes) {
  ThreadState& thread = threads_[current_];
  const std::pair key(element, is_shared ? block_ : -1);
  const std::shared_ptr<const Knowledge> before = thread.knowledge;
  if (const auto found = releases_.find(key); observes && found != releases_.end()) {
    const Releases& earlier = found->second;
    Knowledge known = earlier.passed_on;
    if (before != nullptr) learn(known, *before);
    known[&earlier].count = earlier.count;
    thread.knowledge = std::make_shared<Knowledge>(std::move(known));
  }
  if (thread.fenced[fence_scope::block].is_empty()) return;
  Releases& releases = releases_[key];
  releases.by_block[block_].push_back({releases.count++, thread.fenced});
  if (before != nullptr)
    learn(releases.passed_on, *before, !thread.fenced[fence_scope::grid].is_empty());
}

bool HappensBefore::follows_in_block(const Moment& earlier) const {
  return earlier.block == block_ && earlier.time < horizon().of(earlier.thread);
}

bool HappensBefore::follows(const Moment& earlier) const {
  if (follows_in_block(earlier)) return true;
  const std::shared_ptr<const Knowledge>& knowledge = threads_[current_].knowledge;
  if (knowledge == nullptr) return false;
  for (const auto& [releases, acquired] : *knowledge) {
    const auto found = releases->by_block.find(earlier.block);
    if (found == releases->by_block.end()) continue;
    for (const auto& [number, fenced] : found->second) {
      if (number >= acquired.count) break;
      const bool is_near = earlier.block == block_ || number < acquired.relayed;
      if (fenced[is_near ? fence_scope::block : fence_scope::grid].covers(earlier)) return true;
    }
  }
  return false;
}

}  // namespace onepass::detail::inline ir
