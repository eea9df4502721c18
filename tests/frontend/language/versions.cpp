// Older versions of an array, and views of them, that are evaluated together with a write.
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a reshaped slice keeps its values when it is evaluated with a write to its array") {
  Array<int> a = arange<int>(16).reshape({4, 4}).copy();
  const Array<int> flat = a(slice(0, 3), slice(1, 3)).flatten();
  a.add_at(Array<int>{1}, 100);
  eval(flat, a);
  CHECK(flat.to_vector() == std::vector{1, 2, 5, 6, 9, 10});
  CHECK(a.item(1) == 101);
}

}  // namespace
}  // namespace onepass::test
