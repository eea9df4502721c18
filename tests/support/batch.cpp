#include "support/batch.hpp"

#include "support/test.hpp"

namespace onepass::test {

void Batch::expect(std::string label, Array<> result, DType type, Values values, double ulps) {
  results_.push_back(std::move(result));
  expectations_.push_back({std::move(label), type, std::move(values), ulps});
}

void Batch::check() {
  REQUIRE_FALSE(results_.empty());
  eval(results_);
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Expectation& expected = expectations_[i];
    INFO(expected.label);
    if (expected.ulps == 0) {
      CHECK(holds(results_[i], expected.type, expected.values));
    } else {
      CHECK(results_[i].dtype() == expected.type);
      CHECK(within_ulps(results_[i], expected.values, expected.ulps));
    }
  }
}

}  // namespace onepass::test
