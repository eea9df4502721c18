// The side of a peer that is written in C++. See peer.hpp for the requests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "bench/harness/by_hand.hpp"

namespace onepass::bench::peer {

struct Operand {
  std::vector<std::int64_t> shape;
  std::int64_t size = 1;
  HugePages<std::byte> memory;
  std::byte* start = nullptr;

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(start);
  }
};
using Operands = std::vector<Operand>;

template <class T>
std::span<const std::byte> bytes(const T* values, std::int64_t count) {
  return std::as_bytes(std::span(values, count));
}

/// Work ends by handing over all its results at once, while they live.
using Deliver = std::function<void(std::initializer_list<std::span<const std::byte>>)>;
using Work = std::function<void(const Deliver&)>;
using Tasks = std::map<std::string, std::function<Work(const Operands&)>>;

/// Memory for a new result. Large ones get huge pages, which makes them several times cheaper.
template <class T>
HugePages<T> fresh(std::int64_t count) {
  const std::size_t size = (count * sizeof(T) + cache_line - 1) / cache_line * cache_line;
  if (size >= 2 * huge_page) return reserve_huge_pages<T>(count);
  HugePages<T> memory(static_cast<T*>(std::aligned_alloc(cache_line, size)));
  if (!memory) throw std::bad_alloc();
  return memory;
}

/// Answers requests until there are no more, and gives the status for `main`.
int serve(
    const std::string& version, const Tasks& tasks,
    const std::function<void()>& start_compiler = [] {});

}  // namespace onepass::bench::peer
