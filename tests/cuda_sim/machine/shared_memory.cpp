#include "machine/shared_memory.hpp"

#include <algorithm>

#include "fault.hpp"

namespace onepass::cuda_sim {

SharedMemory::SharedMemory(const Kernel& kernel, std::size_t dynamic_size, std::size_t warps)
    : variables_(kernel.shared_variables),
      bytes_(kernel.static_shared_size + dynamic_size),
      histories_(bytes_.size()),
      last_met_(warps * warp_size) {
  variables_[0] = {kernel.static_shared_size, dynamic_size};
}

void SharedMemory::begin_block() {
  pass_barrier();
  block_start_ = now_;
}

void SharedMemory::pass_barrier() {
  last_barrier_ = ++now_;
  fences_.clear();
  released_.clear();
}

void SharedMemory::merge(Clock& into, const Clock& from) {
  into.resize(std::max(into.size(), from.size()));
  for (std::size_t i = 0; i < from.size(); ++i) into[i] = std::max(into[i], from[i]);
}

void SharedMemory::pass_fence(int thread) {
  auto& [passed, observed] = fences_[thread];
  passed.resize(last_met_.size());
  merge(passed, observed);
  for (int lane = 0; lane < warp_size; ++lane) {
    Time& time = passed[thread - thread % warp_size + lane];
    time = std::max(time, last_met_[thread][lane]);
  }
  passed[thread] = ++now_;
}

void SharedMemory::pass_atomic(int thread, Word address) {
  if (fences_.empty()) return;
  Fences& own = fences_[thread];
  Clock& released = released_[address];
  merge(own.observed, released);
  merge(released, own.passed);
}

void SharedMemory::synchronize_lanes(int warp, int lane, Lanes others) {
  auto& met = last_met_[warp * warp_size + lane];
  for_each_lane(others, [&](int other) { met[other] = now_; });
}

bool SharedMemory::is_ordered(int earlier_thread, Time time, int thread) const {
  if (time < last_barrier_ || earlier_thread == thread) return true;
  if (const auto own = fences_.find(thread); own != fences_.end()) {
    const Clock& passed = own->second.passed;
    if (!passed.empty() && time < passed[earlier_thread]) return true;
  }
  return earlier_thread / warp_size == thread / warp_size &&
         time < last_met_[thread][earlier_thread % warp_size];
}

Lanes SharedMemory::unordered_readers(const History& byte, int thread) const {
  if (byte.read < last_barrier_) return 0;
  if (byte.reader_warp == several_warps) return byte.reader_lanes;
  Lanes unordered = 0;
  for_each_lane(byte.reader_lanes, [&](int lane) {
    if (!is_ordered(byte.reader_warp * warp_size + lane, byte.read, thread))
      unordered |= 1U << lane;
  });
  return unordered;
}

void SharedMemory::check_last_write(const History& byte, int thread, bool atomic) const {
  if ((atomic && byte.written_atomically) || is_ordered(byte.writer, byte.written, thread)) return;
  fail(Status::launch_failed, "shared-memory race: thread {} wrote these bytes since the barrier",
       byte.writer);
}

template <class Update>
std::uint8_t* SharedMemory::access(Word address, std::size_t size, Update update) {
  const Word variable = (address - window_of(Space::shared)) / shared_stride;
  const Word offset = address % shared_stride;
  if (variable >= variables_.size() || offset + size > variables_[variable].size) {
    fail(Status::illegal_address, "out of range in shared memory: {} bytes at offset {}", size,
         static_cast<std::int64_t>((offset + shared_stride / 2) % shared_stride -
                                   shared_stride / 2));
  }
  const std::size_t first = variables_[variable].offset + offset;
  // The bytes of an access nearly always have one history, which is then updated only once.
  for (std::size_t i = first; i < first + size;) {
    const History before = histories_[i];
    History after = before;
    update(after);
    while (i < first + size && histories_[i] == before) histories_[i++] = after;
  }
  return &bytes_[first];
}

const std::uint8_t* SharedMemory::peek(Word address, std::size_t size) {
  return access(address, size, [](History& /*byte*/) {});
}

std::uint8_t* SharedMemory::read(Word address, std::size_t size, int thread, bool atomic) {
  return access(address, size, [&](History& byte) {
    if (byte.written < block_start_) {
      fail(Status::launch_failed, "read of unwritten shared memory, or a race with its writer");
    }
    check_last_write(byte, thread, atomic);
    if (atomic) return;
    const auto warp = static_cast<std::int8_t>(thread / warp_size);
    // Readers that are ordered before this one need not be remembered.
    if (byte.read != now_) byte.reader_lanes = unordered_readers(byte, thread);
    byte.reader_warp = byte.reader_lanes == 0 || byte.reader_warp == warp ? warp : several_warps;
    byte.reader_lanes |= 1U << thread % warp_size;
    byte.read = now_;
  });
}

std::uint8_t* SharedMemory::write(Word address, std::size_t size, int thread, bool atomic) {
  return access(address, size, [&](History& byte) {
    check_last_write(byte, thread, atomic);
    if (unordered_readers(byte, thread) != 0) {
      fail(Status::launch_failed,
           "shared-memory race: another thread read these bytes since the barrier");
    }
    byte.written = now_;
    byte.writer = static_cast<std::int16_t>(thread);
    byte.written_atomically = atomic;
  });
}

}  // namespace onepass::cuda_sim
