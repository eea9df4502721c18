// A program's own functions, and those of the standard library and POSIX, keep their calls beside
// `using namespace onepass`.
#include <sys/select.h>

#include <cmath>

#include "support/test.hpp"

namespace program {

int sign(double x) { return x < 0 ? -7 : 7; }
template <class T>
T square(T x) {
  return x + x;
}
double median(const std::vector<double>& values) { return values[0]; }
template <class Range>
auto diff(const Range& values) {
  return values.size();
}
int eye(int rows) { return rows; }

}  // namespace program

TEST_CASE("no other call becomes ambiguous") {
  using namespace onepass;
  using namespace program;
  using namespace std;
  vector<double> values{3, 1, 1};
  CHECK(sign(-1) + square(3) + median(values) + diff(values) + eye(2) == 7);

  sort(values.begin(), values.end(), greater<>());
  CHECK(unique(values.begin(), values.end()) - values.begin() == 2);
  CHECK(partition(values.begin(), values.end(), [](double x) { return x > 2; }) - values.begin() ==
        1);
  CHECK_FALSE(empty(values));
  CHECK(empty(Shape{}));
  CHECK(onepass::empty<int>({2, 3}).shape() == onepass::empty(Shape{2, 3}).shape());
  CHECK(std::isnan(nan("")));
  timeval no_wait{};
  CHECK(select(0, nullptr, nullptr, nullptr, &no_wait) == 0);
  CHECK(median(sign(Array(values))).item() == 1);
}
