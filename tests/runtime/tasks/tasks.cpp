#include <atomic>
#include <filesystem>
#include <future>
#include <optional>

#include "support/test.hpp"

namespace onepass::test {
namespace {

int plus(int a, int b) { return a + b; }
int total(const std::vector<int>& all) { return std::accumulate(all.begin(), all.end(), 0); }

const auto add = delayed(plus, "add");

TEST_CASE("nothing runs before compute, and a shared task runs once in each") {
  std::atomic<int> calls = 0;
  const Delayed<int> shared = delayed([&] { return ++calls * 10; })();
  const Delayed<int> left = add(shared, 1), right = add(2, shared);
  const std::vector all{left, right, left};
  CHECK(calls == 0);

  const auto [sum, each, same] = compute(delayed(total)(all), all, shared);
  CHECK(calls == 1);
  CHECK(sum == 34);
  CHECK(each == std::vector{11, 12, 11});
  CHECK(same == 10);
  CHECK(add(left, right).compute() == 43);
  CHECK(compute(std::vector<Delayed<int>>()).empty());
  CHECK(compute(delayed(total)(std::vector<Delayed<int>>())) == 0);
}

TEST_CASE("arguments keep their order, and plain ones are copied when the call is recorded") {
  std::string word = "b";
  const auto text = delayed([](const char* letters) { return std::string(letters); });
  const auto join =
      delayed([](const std::string& a, const std::string& b, const std::vector<std::string>& c,
                 const auto& d) { return a + b + c.at(0) + c.at(1) + d; });
  const Delayed<std::string> a = text("a long text, which a move would take away");
  const auto joined = join(a, word, std::vector{text("c"), a}, text("d"));
  word = "changed";
  const std::string start = a.compute();
  CHECK(compute(joined, a, a) == std::tuple(start + "bc" + start + "d", start, start));
}

TEST_CASE("work without a result is waited for, and passes nothing") {
  std::atomic<int> done = 0;
  const auto step = delayed([&](int by) { done += by; });
  const std::vector<Delayed<void>> steps{step(1), step(2)};
  CHECK(delayed([&](int k) { return k * done; })(step(4), 10, steps).compute() == 70);
  compute(steps);
  compute(steps[0], steps);
  steps[1].compute();
  CHECK(done == 15);
  CHECK(std::get<1>(compute(steps, add(1, 2))) == 3);
}

TEST_CASE("a result that cannot be copied is lent to many, or given to one") {
  using Box = std::unique_ptr<int>;
  std::atomic<int> calls = 0;
  const auto make = delayed([&](int v) { return ++calls, std::make_unique<int>(v); }, "make");
  const auto read = delayed([](const Box& box) { return *box; });
  const auto merge =
      delayed([](Box box, const Box& other) { return *box += *other, std::move(box); });
  const auto keep = delayed([](std::vector<Box> boxes) { return boxes; });

  const Delayed<Box> one = make(1);
  const auto [a, b, c] = compute(read(one), merge(make(5), one), one);
  CHECK((a == 1 && *b == 6 && *c == 1));
  CHECK(*keep(keep(std::vector{one, make(2)})).compute().at(1) == 2);
  CHECK(read(std::make_unique<int>(7)).compute() == 7);

  calls = 0;
  CHECK_RAISES(ValueError, "task 'make' (1) cannot be copied", merge(one, one).compute());
  CHECK_RAISES(ValueError, "has 2 uses", compute(std::vector{one, one}));
  CHECK(calls == 0);
}

TEST_CASE("an empty Delayed is refused") {
  const Delayed<int> empty;
  CHECK_RAISES(ValueError, "compute: a Delayed is empty", empty.compute());
  CHECK_RAISES(ValueError, "to_dot: a Delayed is empty", to_dot(empty));
  CHECK_RAISES(ValueError, "an argument of 'add' is an empty Delayed", add(empty, 1));
}

TEST_CASE("long chains are run, drawn and destroyed without recursion") {
  constexpr int length = 100'000;
  Delayed<int> chain = add(0, 0), captured = chain;
  for (int i = 0; i < length; ++i) {
    chain = add(chain, 1);
    captured = delayed([captured] { return 1; })();
  }
  CHECK(chain.compute() == length);
  CHECK(std::ranges::count(to_dot(chain), '>') == length);
}

TEST_CASE("tasks evaluate arrays, and call compute") {
  const auto tripled = delayed([](const Array<int>& a) { return a * 3; });
  const Delayed<Array<int>> shared = tripled(Array(std::vector(large_length, 2)));
  const auto last =
      delayed([](const Array<int>& a, int i) { return add(a.item(-1), i).compute(); });
  std::vector<Delayed<int>> all(8);
  for (int i = 0; i < 8; ++i) all[i] = last(shared, i);
  CHECK(delayed(total)(all).compute() == 8 * 6 + 28);

  const Array<int> result = shared.compute();
  const Work work;
  CHECK(result.item(0) == 6);
  CHECK(work.launches() == 0);
}

Delayed<int> failing(const std::function<void()>& body) {
  return delayed([body](const char*, int) { return body(), 0; }, "read")("a.csv", 3);
}

template <class E>
Delayed<int> throwing(const E& error) {
  return failing([error] { throw error; });
}

TEST_CASE("onepass's errors and the standard ones name their task and keep their type") {
  CHECK_THROWS_WITH_AS(add(throwing(KeyError("no")), 1).compute(), "task 'read' (\"a.csv\", 3): no",
                       KeyError);
  CHECK_RAISES(std::out_of_range, "3): far", throwing(std::out_of_range("far")).compute());
  CHECK_RAISES(std::bad_alloc, "3): std::bad_alloc", throwing(std::bad_alloc()).compute());
  CHECK_RAISES(std::bad_optional_access, "'read'", throwing(std::bad_optional_access()).compute());
  CHECK_RAISES(std::invalid_argument,
               "task 'tasks.cpp:", delayed([] { return std::stoi("x"); })().compute());
  CHECK_RAISES(std::bad_alloc, "task 'outer': task 'read'",
               delayed([] { return throwing(std::bad_alloc()).compute(); }, "outer")().compute());

  const auto code = std::make_error_code(std::errc::io_error);
  try {
    throwing(std::filesystem::filesystem_error("open", "a.csv", code)).compute();
    FAIL("nothing was thrown");
  } catch (const std::filesystem::filesystem_error& error) {
    CHECK(std::string(error.what()).ends_with("3): open: " + code.message() + " [a.csv]"));
    CHECK((error.code() == code && error.path1() == "a.csv"));
  }
}

TEST_CASE("a user's own exception keeps its type and members") {
  struct Late : std::runtime_error {
    int days = 4;
    Late() : std::runtime_error("late") {}
  };
  struct Bare {
    int days = 5;
  };
  try {
    throwing(Late()).compute();
    FAIL("nothing was thrown");
  } catch (const Late& error) {
    CHECK(error.days == 4);
    CHECK(error.what() == std::string("task 'read' (\"a.csv\", 3): late"));
  }
  try {
    throwing(Bare()).compute();
    FAIL("nothing was thrown");
  } catch (const Bare& error) {
    CHECK(error.days == 5);
    CHECK(failed_task() == "read");
  }
  CHECK(failed_task().empty());
  try {
    throw Bare();
  } catch (const Bare&) {
    CHECK(failed_task().empty());
  }

  const std::exception_ptr stored = std::make_exception_ptr(Late());
  const Delayed<int> again = failing([&] { std::rethrow_exception(stored); });
  for (int round = 0; round < 2; ++round) {
    CHECK_THROWS_WITH_AS(again.compute(), "task 'read' (\"a.csv\", 3): late", Late);
  }
}

TEST_CASE("a kernel's fault belongs to the task that launched it") {
  const auto overrun = [] {
    Array<int> a{1, 2};
    jit([](View<int> v) { v[grid<1>() + 1] = 0; }).over(2)(a);
  };
  CHECK_RAISES(IndexError, "task 'read'", add(failing(overrun), 1).compute());
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("to_dot draws each task once, and names stay text") {
  const Delayed<int> first = delayed(plus, "a\"]; x -> y \\N &lt;\n<b>\t\\")(1, -2);
  CHECK(to_dot(add(first, first), std::vector{first}).ends_with(R"(
  t0 [label="a\"]; x -> y \\N &amp;lt;\n<b> \\\n1, -2", peripheries=2];
  t1 [label="add", peripheries=2];
  t0 -> t1;
  t0 -> t1;
}
)"));
  const auto open = delayed([](const std::filesystem::path&) {}, "open");
  const std::string dot = to_dot(open(std::filesystem::path("é" + std::string(47, 'x'))));
  CHECK(dot.find("open\\n\\\"..." + std::string(47, 'x')) != std::string::npos);
}

}  // namespace
}  // namespace onepass::test
