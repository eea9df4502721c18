// Borrowed memory that changes while arrays still refer to it.
#include <sys/mman.h>

#include <thread>

#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("an update that reads borrowed memory runs at once") {
  using Update = std::function<void(Array<int>&, const Array<int>&)>;
  const std::vector<Update> updates{
      [](auto& total, const auto& chunk) { total += chunk; },
      [](auto& total, const auto& chunk) { total = total + chunk; },
      [](auto& total, const auto& chunk) { total = chunk + std::move(total); },
      [](auto& total, const auto& chunk) { total = total(slice({}, {}, -1)) + chunk; },
      [](auto& total, const auto& chunk) { total.assign({slice()}, total + chunk); },
      [](auto& total, const auto& chunk) {
        Array<int> next = total + chunk;
        std::swap(total, next);
      },
  };
  for (const Update& update : updates) {
    std::vector<int> chunk(2);
    auto total = zeros<int>({2});
    for (const int k : {1, 2, 3}) {
      chunk.assign(2, k);
      update(total, borrow(chunk));
    }
    chunk.assign(2, 99);
    CHECK(holds(total, {6, 6}));
  }
}

TEST_CASE("an assignment that is no update stays lazy") {
  std::vector<int> memory{1, 2};
  Array<int> first = borrow(memory);
  Array<int> second = borrow(memory)(slice(1, {}));
  Array<int> doubled;
  const Work work;
  std::swap(first, second);
  doubled = second * 2;
  const Array<int> picked = take(doubled, second - 1);
  CHECK(work.launches() == 0);
  CHECK(holds(picked, {2, 4}));
}

TEST_CASE("an update that would be vast copies the borrowed memory instead") {
  std::vector<std::int8_t> memory(1 << 18, 1);
  Array<std::int8_t> outer = borrow(memory)(slice(), newaxis);
  outer = minimum(outer, borrow(memory));
  memory.assign(memory.size(), 0);
  CHECK(outer(5, 7).item() == 1);
}

TEST_CASE("a move never throws, and leaves the error for the reader") {
  static_assert(std::is_nothrow_move_assignable_v<Array<int>> &&
                std::is_nothrow_swappable_v<Array<>>);
  std::vector<int> indices{0, 7};
  Array<int> a{10, 20};
  CHECK_RAISES(IndexError, "index 7", a += take(a, borrow(indices)));
  CHECK(holds(a, {10, 20}));

  a = take(a, borrow(indices));
  indices = {0, 0};
  CHECK_RAISES(IndexError, "index 7", a.to_vector());
  CHECK(holds(where(Array<bool>{true, false}, a, -1), {10, -1}));
}

TEST_CASE("copy_to and kernels first evaluate what still reads their memory") {
  std::vector<int> x{1};
  std::vector<int> y{2};
  const auto s = borrow(x) + borrow(y);
  const auto d = borrow(x) - borrow(y);
  s.copy_to(x);
  d.copy_to(y);
  CHECK((x[0] == 3 && y[0] == -1));

  const auto named = borrow(x);
  (named * 2).copy_to(x);
  CHECK((x[0] == 6 && named.item() == 3));

  const auto before = borrow(x) + 1;
  jit([](View<int> v) { v[0] = 0; }).over(1)(x);
  CHECK((x[0] == 0 && before.item() == 7));
}

TEST_CASE("a write copies nothing that it does not overlap, nor what only its source reads") {
  std::vector<int> pairs{1, 10, 2, 20};
  const Span firsts(pairs.data(), {2}, {2});
  const auto seconds = borrow(Span(pairs.data() + 1, {2}, {2}));
  const Work work;
  (borrow(firsts) * 2).copy_to(firsts);
  if (default_target() == Target::cpu) CHECK(work.launches() == 1);
  pairs[1] = 11;
  CHECK(holds(seconds, {11, 20}));
  CHECK(pairs == std::vector{2, 11, 4, 20});
}

TEST_CASE("an array may outlive its memory, even if part of that is used again") {
  constexpr std::size_t half = 1 << 16;
  auto* memory = static_cast<std::uint8_t*>(
      mmap(nullptr, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto stale = borrow(std::span(memory, 2 * half));
  std::vector<Array<>> arrays{zeros({1}), zeros({1}), borrow(std::span(memory + half, half)) * 2};
  munmap(memory + half, half);
  arrays.erase(arrays.begin());
  CHECK_RAISES(ValueError, "the memory was freed", eval(arrays[1]));
  ones<std::uint8_t>({1}).copy_to(std::span(memory, 1));
  CHECK(memory[0] == 1);
  CHECK_RAISES(ValueError, "the memory was freed", stale.item(0));
  munmap(memory, half);
}

TEST_CASE("a write protects the arrays that another thread has made") {
  std::vector<int> memory{1};
  Array<int> theirs;
  std::thread([&] { theirs = borrow(memory) * 5; }).join();
  zeros<int>({1}).copy_to(memory);
  CHECK(holds(theirs, {5}));
}

}  // namespace
}  // namespace onepass::test
