#pragma once

#include <onepass/array.hpp>
#include <string>
#include <vector>

#include "support/values.hpp"

namespace onepass::test {

/// Results that are evaluated together and then checked, since one large kernel compiles much
/// faster than many small ones.
class Batch {
 public:
  /// With `ulps` at 0, the values must be identical.
  void expect(std::string label, Array<> result, DType type, Values values, double ulps = 0);
  void check();

 private:
  struct Expectation {
    std::string label;
    DType type;
    Values values;
    double ulps;
  };

  std::vector<Array<>> results_;
  std::vector<Expectation> expectations_;
};

}  // namespace onepass::test
