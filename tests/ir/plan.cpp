// The planner finds stages and shared bodies from a graph's structure alone.
#include "support/test.hpp"

// Second, or its `detail::Kernel` would hide the public one from the public headers.
#include "ir/kernel/builder.hpp"
#include "ir/planner/plan.hpp"

namespace onepass::detail {
namespace {

constexpr CostModel roomy{.max_scratch_slots = 256};
constexpr std::size_t groups = 80;

struct Planning {
  Id input(std::uint8_t roles = 0) { return input(shape, roles); }
  Id input(const Shape& extents, std::uint8_t roles = 0) {
    const Shape strides = row_major_strides(extents);
    return graph.add({Op::buffer, DType::int64, roles}, {}, extents, strides);
  }

  Id sum(std::span<const Id> terms) {
    Id total = terms[0];
    for (const Id term : terms.subspan(1)) {
      total = graph.add({Op::add, DType::int64}, std::array{total, term}, shape);
    }
    graph.add_role(total, role::output);
    return total;
  }

  /// Three sums over each group of eight inputs. Gives the last sum of each group.
  std::vector<Id> counters() {
    std::vector<Id> totals;
    for (std::size_t group = 0; group < groups; ++group) {
      std::array<Id, 8> channels{};
      for (Id& channel : channels) channel = input();
      sum(std::span(channels).first(4));
      sum(std::span(channels).last(4));
      totals.push_back(sum(channels));
    }
    return totals;
  }

  [[nodiscard]] Launch only_launch(const CostModel& model = roomy) const {
    std::vector<Launch> launches = plan(graph, model).launches;
    REQUIRE(launches.size() == 1);
    return launches[0];
  }

  Graph graph;
  Shape shape{1000};
};

std::int64_t most_streams(const Kernel& kernel) {
  std::int64_t most = 0;
  for (const Function& body : kernel.bodies) {
    most = std::max(most, std::ranges::count_if(body.code, is_memory, &Instruction::op));
  }
  return most;
}

TEST_CASE_FIXTURE(Planning, "240 sums are 80 stages of one body") {
  counters();
  const Launch launch = only_launch();
  CHECK(launch.kernel.bodies.size() == 1);
  CHECK(launch.kernel.stages.size() == groups);
  CHECK(launch.kernel.stages.back().chain == groups - 1);
  CHECK(launch.kernel.scratch_slots == 0);
  CHECK(most_streams(launch.kernel) == 11);
  CHECK(launch.bytes == 880 * shape[0] * 8);
}

TEST_CASE_FIXTURE(Planning, "the sums still share a body when a total ties them together") {
  sum(counters());
  const Launch launch = only_launch();
  CHECK(launch.kernel.bodies.size() <= 4);
  CHECK(launch.kernel.stages.size() <= groups + 10);
  CHECK(launch.kernel.stages.back().chain == 0);
  CHECK(launch.kernel.scratch_slots <= 12);
  CHECK(most_streams(launch.kernel) <= 13);
  CHECK(launch.bytes == 881 * shape[0] * 8);
}

TEST_CASE_FIXTURE(Planning, "without scratch memory, values pass through their results") {
  sum(counters());
  CHECK(only_launch({.max_scratch_slots = 0}).kernel.scratch_slots == 0);
}

TEST_CASE_FIXTURE(Planning, "a sum of a thousand arrays takes few bodies and few streams") {
  std::vector<Id> terms(1000);
  for (Id& term : terms) term = input();
  sum(terms);
  const Launch launch = only_launch();
  CHECK(launch.kernel.bodies.size() <= 3);
  CHECK(launch.kernel.scratch_slots <= 2);
  CHECK(most_streams(launch.kernel) <= 12);
}

TEST_CASE_FIXTURE(Planning, "a target that does not fuse launches each operation") {
  sum(std::array{input(), input(), input(), input()});
  const std::vector<Launch> launches = plan(graph, {.fuses = false}).launches;
  REQUIRE(launches.size() == 3);
  CHECK(launches[1].expired == std::vector{launches[0].results[0].array});
}

TEST_CASE_FIXTURE(Planning, "axes that no array tells apart are one axis") {
  shape = {4, 5, 6};
  SUBCASE("all of them") {
    sum(std::array{input(), input()});
    CHECK(only_launch().extent().width == 120);
  }
  SUBCASE("the inner two") {
    sum(std::array{input(), input({4, 1, 1})});
    CHECK(only_launch().extent().width == 30);
    CHECK(only_launch().extent().height == 4);
    CHECK(only_launch({.has_rows = false}).extent().width == 120);
  }
}

TEST_CASE_FIXTURE(Planning, "a result takes over an expiring input of its own layout") {
  const Id broadcast = input({1}, role::expiring);
  const Id kept = input();
  const Id expiring = input(role::expiring);
  sum(std::array{broadcast, kept, expiring});
  CHECK(only_launch().results[0].reuses == expiring);
}

TEST_CASE("a graph's hash covers its shapes and its wiring") {
  const auto hash_of = [](std::int64_t length, bool adds_to_itself) {
    Planning planning;
    planning.shape = {length};
    const Id a = planning.input();
    const Id b = planning.input();
    planning.sum(std::array{a, adds_to_itself ? a : b});
    return planning.graph.hash().low;
  };
  const std::uint64_t hash = hash_of(5, false);
  CHECK(hash == hash_of(5, false));
  CHECK(hash != hash_of(6, false));
  CHECK(hash != hash_of(5, true));
}

TEST_CASE("a function's name is in the key and the label of a plan, but not in its code") {
  const auto planned = [](const std::string& name) {
    Builder builder;
    builder.statement(Op::result, {-builder.add(Op::parameter, DType::int64, {})});
    const Callee callee(builder.finish(), name);
    Planning planning;
    planning.graph.add(
        {.op = Op::call, .type = DType::int64, .roles = role::output, .payload = payload::Call{0}},
        std::array{planning.input()}, planning.shape, {}, &callee);
    return std::pair(planning.graph.hash(), plan(planning.graph, roomy).launches.at(0));
  };
  const auto [key, launch] = planned("one");
  const auto [other_key, other_launch] = planned("two");
  CHECK(key != other_key);
  CHECK(launch.label == "one");
  CHECK(other_launch.label == "two");
  CHECK(launch.kernel.bodies.at(0).hash() == other_launch.kernel.bodies.at(0).hash());
}

}  // namespace
}  // namespace onepass::detail
