#include <random>

#include "graphs.hpp"

namespace onepass::test {
namespace {

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

int boxes_in(const std::string& dot) {
  return count_of(dot, "fillcolor") - count_of(dot, "subgraph");
}

TEST_CASE("a small graph is drawn in full, with a cluster for each kernel") {
  const auto y = cumsum(stored({100}) * 0.5F) + 1;
  const std::string dot = to_dot(y);
  CHECK(count_of(dot, "subgraph cluster_") == std::ssize(explain(y).kernels()));
  for (const char* label : {R"x("mul(·, 0.5)")x", R"("cumsum")", R"x("add(·, 1)")x"})
    CHECK(count_of(dot, label) == 1);
  CHECK(count_of(dot, "->") == boxes_in(dot) - 1);
  CHECK(mentions(to_dot(stencil(stored({10, 10}))), "read as 4 views"));
}

TEST_CASE("repeated groups are folded") {
  const std::string dot = to_dot(counters(80));
  CHECK(boxes_in(dot) <= 80);
  if (!fuses()) return;
  // Two halves of the inputs, three sums and three results.
  CHECK(boxes_in(dot) == 8);
  CHECK(count_of(dot, "× 80") == 8);
  CHECK(mentions(dot, R"(g0_resp\n… g79_resp)"));
}

TEST_CASE("long chains and loops stay small") {
  auto chain = stored({100});
  for (int step = 0; step < 500; ++step) chain = chain * chain + chain;
  CHECK(boxes_in(to_dot(chain)) <= (fuses() ? 3 : 12));

  std::vector steps{stored({100})};
  for (int step = 0; step < 200; ++step) steps.push_back(steps.back() + 1);
  CHECK(boxes_in(to_dot(steps)) <= 16);

  auto loop = stored({100});
  for (int step = 0; step < 50; ++step) loop = cumsum(loop);
  CHECK(mentions(to_dot(loop), "× 49, up to kernel 48"));
}

TEST_CASE("a large graph without order is drawn in outline") {
  std::minstd_rand random(3);
  std::vector all{stored({100})};
  for (int step = 0; step < 400; ++step) {
    const auto a = all[random() % all.size()];
    const auto b = all[random() % all.size()];
    all.push_back(step % 5 == 0 ? cumsum(a) : step % 2 == 0 ? a * b : a - b);
  }
  const std::string dot = to_dot(all);
  CHECK(boxes_in(dot) <= 80);
  CHECK(mentions(dot, "\"kernels "));
}

TEST_CASE("names stay text") {
  const std::string name = "a\"]; b\\N &lt;\n";
  Table table;
  table.set(name, vectorize<float(float)>([](auto v) { return -v; }, {.name = name})(stored({3})));
  CHECK(count_of(to_dot(table), R"(label="a\"]; b\\N &amp;lt;\n)") == 2);
  CHECK(count_of(explain(table).to_string(), R"(&lt;\x0a)") == 3);
}

}  // namespace
}  // namespace onepass::test
