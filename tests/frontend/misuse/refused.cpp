// Code that must not compile, each beside its nearest neighbour that must.
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Complex = std::complex<float>;

#define PROBE(Name, expression)   \
  template <class A, class B = A> \
  concept Name = requires(A a, B b) { expression; }
PROBE(Branches, a ? 1 : 0);
PROBE(Mixes, true ? std::move(a) : b);
PROBE(Adds, a + b);
PROBE(Shifts, a << b);
PROBE(Complements, ~a);
PROBE(Orders, a < b);
PROBE(Floors, floor(a));
PROBE(Updates, a += b);
PROBE(Borrows, borrow(std::forward<A>(a)));
PROBE(HasSpan, std::forward<A>(a).span());
PROBE(SetsSlice, a(slice(1, 2)) = b);
PROBE(Assigns, std::forward<A>(a).assign({0}, b));
PROBE(Indexes, a(b));
PROBE(Slices, slice(a, b));
PROBE(SumsAlong, sum(a, b));
#undef PROBE

TEST_CASE("C++ cannot branch on a lazy value") {
  CHECK(Branches<bool>);
  CHECK_FALSE(Branches<Expr<bool>>);
  CHECK_FALSE(Branches<Array<bool>>);
  CHECK_FALSE(std::is_convertible_v<Expr<int>, int>);
  CHECK(Mixes<Expr<std::int64_t>, int>);
  CHECK(Mixes<Expr<float>, float>);
  CHECK(Mixes<Expr<double>, double>);
}

TEST_CASE("operators take only the types for which they have a meaning") {
  CHECK(Shifts<Array<int>, Array<bool>>);
  CHECK_FALSE(Shifts<Array<int>, float>);
  CHECK_FALSE(Shifts<Expr<double>, int>);
  CHECK(Complements<Expr<std::uint8_t>>);
  CHECK_FALSE(Complements<Expr<bool>>);
  CHECK(Orders<Array<float>>);
  CHECK_FALSE(Orders<Array<Complex>>);
  CHECK(Floors<Expr<float>>);
  CHECK_FALSE(Floors<Expr<Complex>>);
  CHECK(Adds<Expr<int>, Complex>);
  CHECK_FALSE(Adds<Expr<int>, Array<int>>);
  CHECK_FALSE(Adds<Array<int>, std::vector<int>>);
  CHECK_FALSE(Adds<Array<double>, long double>);
}

TEST_CASE("an array never narrows unasked") {
  CHECK(std::is_convertible_v<Array<std::uint8_t>, Array<std::int16_t>>);
  CHECK_FALSE(std::is_convertible_v<Array<std::uint8_t>, Array<std::int8_t>>);
  CHECK_FALSE(std::is_convertible_v<Array<int>, Array<float>>);
  CHECK_FALSE(std::is_convertible_v<Array<>, Array<double>>);
  CHECK(Updates<Array<float>, double>);
  CHECK_FALSE(Updates<Array<int>, double>);
  CHECK_FALSE(Updates<Array<float>, Array<double>>);
  CHECK_FALSE(Updates<Array<float>, Array<>>);
  CHECK_FALSE(Updates<Expr<float>, Expr<Complex>>);
}

TEST_CASE("nothing points into a temporary, or assigns to one") {
  CHECK(Borrows<std::vector<int>&>);
  CHECK(Borrows<std::span<int>>);
  CHECK_FALSE(Borrows<std::vector<int>>);
  CHECK(HasSpan<Array<int>&>);
  CHECK_FALSE(HasSpan<Array<int>>);
  CHECK(std::is_assignable_v<Array<>&, Array<>>);
  CHECK_FALSE(std::is_assignable_v<Array<>, Array<>>);
  CHECK_FALSE(std::is_constructible_v<Span<const int>, std::vector<int>>);
  CHECK_FALSE(std::is_constructible_v<Span<int>, const std::vector<int>&>);
}

TEST_CASE("a part of an array is written only by assign, on an array that can keep it") {
  CHECK(Assigns<Array<int>&, int>);
  CHECK_FALSE(Assigns<Array<int>, int>);
  CHECK_FALSE(Assigns<const Array<int>&, int>);
  CHECK_FALSE(SetsSlice<Array<int>>);
  CHECK_FALSE(SetsSlice<Array<int>, int>);
}

TEST_CASE("indices, bounds and axes are integers") {
  CHECK(Indexes<Array<int>, std::size_t>);
  CHECK_FALSE(Indexes<Array<int>, double>);
  CHECK_FALSE(Indexes<Array<int>, bool>);
  CHECK_FALSE(Indexes<Array<int>, Array<double>>);
  CHECK(Slices<int, std::size_t>);
  CHECK_FALSE(Slices<int, double>);
  CHECK(SumsAlong<Array<int>, int>);
  CHECK_FALSE(SumsAlong<Array<int>, bool>);
}

}  // namespace
}  // namespace onepass::test
