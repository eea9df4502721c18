#include <onepass/onepass.h>

#include <thread>

#include "data/exchange/producer.hpp"

extern "C" {
int c_formulas();
int c_tables();
int c_errors();
}

namespace onepass::test {
namespace {

TEST_CASE("programs in C") {
  for (const auto program : {c_formulas, c_tables, c_errors}) {
    const int failed_line = program();
    CAPTURE(std::string(onepass_last_error()));
    CHECK(failed_line == 0);
  }
}

TEST_CASE("formulas on a tensor share a launch, and leave as tensors") {
  std::vector values{1, 2, 3};
  Producer producer(values.data(), {3});
  onepass_array* x = nullptr;
  const char* name = "x";
  std::array<onepass_array*, 2> results{};
  REQUIRE(onepass_array_from_dlpack(&producer.managed, nullptr, &x) == ONEPASS_OK);
  REQUIRE(onepass_formula("x + 1", 1, &name, &x, &results[0]) == ONEPASS_OK);
  REQUIRE(onepass_formula("x * x", 1, &name, &x, &results[1]) == ONEPASS_OK);
  onepass_array_free(x);

  const Work work;
  DLManagedTensorVersioned* first = nullptr;
  DLManagedTensor* second = nullptr;
  REQUIRE(onepass_eval(2, results.data()) == ONEPASS_OK);
  REQUIRE(onepass_array_to_dlpack(results[0], &first) == ONEPASS_OK);
  REQUIRE(onepass_array_to_legacy_dlpack(results[1], &second) == ONEPASS_OK);
  CHECK(work.is_one_launch());
  CHECK(producer.returns == 1);
  for (onepass_array* result : results) onepass_array_free(result);
  CHECK(holds(from_dlpack(first), {2, 3, 4}));
  CHECK(holds(from_dlpack(second), {1, 4, 9}));
}

TEST_CASE("a tensor is given back even if there is nowhere to put the result") {
  int value = 0;
  Producer producer(&value, {1});
  CHECK(onepass_array_from_dlpack(&producer.managed, nullptr, nullptr) == ONEPASS_VALUE_ERROR);
  CHECK(producer.returns == 1);
}

TEST_CASE("each thread has its own last error") {
  CHECK(onepass_table_new(nullptr) == ONEPASS_VALUE_ERROR);
  std::jthread([] {
    CHECK(std::string_view(onepass_last_error()).empty());
    CHECK(onepass_synchronize(nullptr) == ONEPASS_VALUE_ERROR);
  }).join();
  CHECK(std::string_view(onepass_last_error()) == "onepass_table_new: `result` is a null pointer");
}

TEST_CASE("a long message is cut between characters") {
  onepass_table* table = nullptr;
  onepass_array* column = nullptr;
  REQUIRE(onepass_table_new(&table) == ONEPASS_OK);
  for (std::string name : {"", "x"}) {
    for (int i = 0; i < 5000; ++i) name += "\u00e9";
    CHECK(onepass_table_get(table, name.c_str(), &column) == ONEPASS_KEY_ERROR);
    CHECK(std::string_view(onepass_last_error()).ends_with("\u00e9"));
  }
  onepass_table_free(table);
}

}  // namespace
}  // namespace onepass::test
