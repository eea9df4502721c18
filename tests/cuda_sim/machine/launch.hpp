// One launch of a kernel, and the state that its instructions work on.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "control.hpp"
#include "machine/kernel.hpp"
#include "machine/memory.hpp"
#include "machine/shared_memory.hpp"

namespace onepass::cuda_sim {

using Dimensions = std::array<unsigned, 3>;

constexpr std::uint64_t volume(const Dimensions& size) {
  return std::uint64_t{size[0]} * size[1] * size[2];
}

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  Dimensions grid;
  Dimensions block;
  std::size_t dynamic_shared_size;
  std::vector<std::uint8_t> parameters;
  int device;
  std::uint64_t number;  // Unique and above zero; also seeds the order of blocks and threads.
  std::uint64_t loop_limit;
  Memory& memory;
  Counters& counters;
  std::string& printed;
  std::map<std::uint64_t, bool>& conditions;  // Those of graphs that kernels have set.
  std::uint64_t host_atomics = 0;
};

// Runs every block. Throws a Fault that names the kernel, PTX line, block and thread.
void run(Launch& launch);

struct Warp {
  Word* row(Row index) const { return registers + std::ptrdiff_t{index} * warp_size; }
  int thread() const { return index * warp_size + lane; }

  Launch& launch;
  SharedMemory& shared;
  std::unordered_set<Word>& sectors_of_block;  // Those that its block has loaded.
  int index = 0;
  Word* registers = nullptr;
  std::vector<std::uint8_t> frames{};  // One after another, by lane.
  std::vector<std::uint8_t> frames_written{};
  int lane = 0;         // The lane at work, which a fault is blamed on.
  int first_lane = 0;   // Where accesses to memory start, to vary the order of threads.
  bool polled = false;  // It has read something that another thread may be about to change.
  std::array<Allocation*, 16> recent_allocations{};  // By instruction, to save a search.
};

// A register holds a value in its low bits. Integers are written extended, as ld and cvt require.
template <class T>
T from_word(Word word) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(word);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (word & 1) != 0;
  } else {
    return static_cast<T>(word);
  }
}

template <class T>
Word to_word(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

// The lanes in which a row of predicates is true.
inline Lanes lanes_where(const Word* predicates) {
  Lanes lanes = 0;
  for (int lane = warp_size - 1; lane >= 0; --lane) lanes = lanes << 1 | (predicates[lane] & 1);
  return lanes;
}

}  // namespace onepass::cuda_sim
