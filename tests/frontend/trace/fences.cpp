#include "support/test.hpp"

namespace onepass::test {
namespace {

using Action = const std::function<void()>&;
using Publish = std::function<void(Action store, Action take_ticket)>;

/// Each block adds up its part, and the last to finish adds up the parts. `publish` stores a part
/// and takes a ticket.
void check_last_block(const Publish& publish, int blocks = 9) {
  const auto kernel =
      jit([&](View<const int> values, View<int> parts, View<int> count, View<int> result) {
        auto is_last = shared<bool>(1);
        const auto t = thread_idx().x;
        const auto part = block_sum(values[grid<1>()]);
        publish([&] { if_(t == 37, [&] { parts[block_idx().x] = part; }); },
                [&] {
                  if_(t == 37, [&] { is_last[0] = atomic_add(count[0], 1) == parts.size() - 1; });
                });
        sync_threads();
        if_(!is_last[0], return_);
        Expr<int> total = 0;
        for_(t, parts.size(), block_dim().x, [&](auto i) { total += parts[i]; });
        total = block_sum(total);
        if_(t == 0, [&] { result[0] = total, count[0] = 0; });
      });
  const std::int64_t length = std::int64_t{blocks} * 64;
  auto count = zeros<int>({1});
  for (const int value : {1, 2}) {
    auto parts = zeros<int>({blocks}), result = zeros<int>({1});
    kernel[{blocks, 64}](full<int>({length}, value), parts, count, result);
    CHECK(holds(result, {Exact(value * length)}));
  }
}

TEST_CASE("the last block to take a ticket sees what the others wrote before their fences") {
  check_last_block([](Action store, Action take_ticket) { store(), thread_fence(), take_ticket(); },
                   default_target() == Target::cpu ? 20'000 : 70);
  // A barrier lets one thread's fence or atomic stand for the others.
  const auto in_thread_0 = [](Action f) { if_(thread_idx().x == 0, f); };
  check_last_block([&](Action store, Action take_ticket) {
    store(), sync_threads(), in_thread_0(thread_fence), sync_threads(), take_ticket();
  });
}

TEST_CASE("the interpreter reports a fence that is missing or misplaced" * doctest::skip(fuses())) {
  const std::vector<Publish> mistakes{
      [](Action store, Action take_ticket) { store(), take_ticket(); },
      [](Action store, Action take_ticket) { store(), block_fence(), take_ticket(); },
      [](Action store, Action take_ticket) { thread_fence(), store(), take_ticket(); },
      [](Action store, Action take_ticket) { store(), take_ticket(), thread_fence(); },
      [](Action store, Action take_ticket) {
        store(), if_(thread_idx().x == 38, thread_fence), sync_threads(), take_ticket();
      },
  };
  for (const Publish& mistake : mistakes)
    CHECK_RAISES(LaunchError, "reads element 0 of argument 2", check_last_block(mistake));

  // The reader must use the old value of an atomic on the same element.
  for (const int counter : {0, 1}) {
    const auto kernel = jit([&](View<int> cells, View<int> counts) {
      const auto i = grid<1>();
      if_(
          i == 0, [&] { cells[0] = 1, thread_fence(), atomic_add(counts[0], 1); },
          [&] {
            const auto old = atomic_add(counts[counter], 1);
            cells[1] = counter == 0 ? cells[0] + 0 : cells[0] + old;
          });
    });
    auto cells = zeros<int>({2}), counts = zeros<int>({2});
    CHECK_RAISES(LaunchError, "a race", kernel.over(2)(cells, counts));
  }
}

TEST_CASE("order passes from thread to thread up a tree of counters") {
  constexpr int leaves = 512;
  const auto refit = jit([](View<int> nodes, View<int> visits) {
    Expr<std::int64_t> node = leaves + grid<1>();
    nodes[node] = grid<1>();
    while_([&] { return node > 1; },
           [&] {
             node /= 2;
             thread_fence();
             if_(visits[node]++ == 0, return_);
             nodes[node] = nodes[2 * node] + nodes[2 * node + 1];
           });
  });
  auto nodes = zeros<int>({2 * leaves}), visits = zeros<int>({leaves});
  refit.over(leaves)(nodes, visits);
  CHECK(values_of(nodes)[1] == leaves * (leaves - 1) / 2);
}

TEST_CASE("block_fence orders the threads of one block") {
  const auto last_thread = [](bool has_fence) {
    return jit([=](View<int> out) {
      auto cells = shared<int>(71);
      const auto t = thread_idx().x;
      if_(t == 0, [&] { cells[70] = 0; });
      sync_threads();
      cells[t] = t;
      if (has_fence) block_fence();
      if_(atomic_add(cells[70], 1) == 69,
          [&] { for_(0, 70, [&](auto i) { out[block_idx().x] += cells[i]; }); });
    });
  };
  auto out = zeros<int>({2});
  last_thread(true)[{2, 70}](out);
  CHECK(holds(out, {2415, 2415}));
  if (!fuses()) CHECK_RAISES(LaunchError, "a race", last_thread(false)[{2, 70}](out));
}

TEST_CASE("the thread that reads a ticket has a fence of its own on a GPU") {
  const std::string source = jit([](View<int> cells) {
                               cells[1] = 1;
                               thread_fence();
                               cells[2] = atomic_add(cells[0], 1);
                             }).source(Target::cuda);
  const std::size_t atomic = source.rfind("atomic_add(");
  CHECK(source.rfind("__threadfence();", atomic) == source.find("__threadfence();"));
  CHECK(source.find("__threadfence();", atomic) != std::string::npos);
}

}  // namespace
}  // namespace onepass::test
