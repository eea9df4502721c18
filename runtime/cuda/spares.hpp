#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <new>
#include <optional>

namespace onepass::detail::inline runtime::cuda {

/// A stack of driver resources that cost too much to make for each use. No thread waits for
/// another, and it allocates only to hold more than it ever has.
template <class T>
class Spares {
 public:
  Spares() = default;
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() {
    for (Cell* chunk : chunks_) delete[] chunk;
  }

  /// The one that was put last.
  std::optional<T> take() noexcept {
    const Number number = pop(full_);
    if (number == 0) return std::nullopt;
    std::optional<T> item = std::move(cell(number).item);
    push(empty_, number);
    return item;
  }

  /// For destructors: if there is no memory to note the item, it is leaked.
  void put(T item) noexcept {
    Number number = pop(empty_);
    if (number == 0) number = add_cell();
    if (number == 0) return;
    cell(number).item = std::move(item);
    push(full_, number);
  }

 private:
  /// Of a cell, counted from 1.
  using Number = std::uint32_t;

  struct Cell {
    std::atomic<Number> below = 0;
    T item{};
  };

  /// It counts its changes, so that a cell which has left and come back is not taken for unmoved.
  struct alignas(std::uint64_t) Top {
    Number number;
    std::uint32_t changes;
  };

  std::atomic<Cell*>& chunk_of(Number number) { return chunks_[std::bit_width(number) - 1]; }
  Cell& cell(Number number) { return chunk_of(number).load()[number - std::bit_floor(number)]; }

  /// 0 if there is no memory.
  Number add_cell() noexcept {
    const Number number = ++cells_;
    std::atomic<Cell*>& chunk = chunk_of(number);
    if (chunk == nullptr) {
      Cell* const made = new (std::nothrow) Cell[std::bit_floor(number)];
      if (Cell* none = nullptr; !chunk.compare_exchange_strong(none, made)) delete[] made;
    }
    return chunk != nullptr ? number : 0;
  }

  Number pop(std::atomic<Top>& top) {
    Top seen = top;
    while (seen.number != 0 &&
           !top.compare_exchange_weak(seen, {cell(seen.number).below, seen.changes + 1})) {
    }
    return seen.number;
  }

  void push(std::atomic<Top>& top, Number number) {
    for (Top seen = top;;) {
      cell(number).below.store(seen.number, std::memory_order_relaxed);
      if (top.compare_exchange_weak(seen, {number, seen.changes + 1})) return;
    }
  }

  /// Each is twice as long as the one before. Cells never move, so a stale number is safe to read.
  std::array<std::atomic<Cell*>, 32> chunks_{};
  std::atomic<Number> cells_ = 0;
  std::atomic<Top> full_{};
  std::atomic<Top> empty_{};
};

}  // namespace onepass::detail::inline runtime::cuda
