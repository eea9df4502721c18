// Loops whose slices move or change size. One plan serves many sizes, and must be right for each.
#include <numeric>
#include <random>
#include <regex>

#include "support/test.hpp"

namespace onepass::test {
namespace {

int plans_in(const Profile& profile) {
  std::smatch plans;
  const std::string report = profile.report();
  return std::regex_search(report, plans, std::regex(R"((\d+) [ .\d]+ plan\n)"))
             ? std::stoi(plans[1])
             : 0;
}

TEST_CASE("a sweep plans a few times, whatever its indices") {
  constexpr int rows = 3000;
  for (const bool reads_each_step : {false, true}) {
    auto a = ones<int>({rows, 2}).copy();
    const Profile profile;
    for (int i = 1; i < rows; ++i) {
      a.assign({i, i % 2},
               reads_each_step ? full({}, a.item(i - 1, 1 - i % 2) + 1) : a(i - 1, 1 - i % 2) + 1);
    }
    CHECK(a.item(-1, 1) == rows);
    CHECK(plans_in(profile) < 30);
  }
}

TEST_CASE("a loop whose slices shrink plans a handful of times") {
  constexpr int n = 600;
  const Array all = arange<std::uint16_t>(n).copy();
  const Profile profile;
  for (int k = 0; k < n; ++k)
    REQUIRE(sum(all(slice(k, n)) + all(slice(0, n - k))).item() == (n - k) * (n - 1));
  CHECK(plans_in(profile) > 0);
  CHECK(plans_in(profile) <= 15);
}

TEST_CASE("elimination plans a few times, and copies no matrix" * sweep) {
  constexpr int n = 120;
  const Array i = arange<double>(n);
  // The product of two triangles of ones.
  auto a = (minimum(i(newaxis), i(slice(), newaxis)) + 1).copy();
  const double* address = a.span().data();
  const Profile profile;
  for (int k = 0; k < n - 1; ++k) {
    const slice rest(k + 1, n);
    a.assign({rest, k}, a(rest, k) / a.item(k, k));
    a.assign({rest, rest}, a(rest, rest) - a(rest, k, newaxis) * a(k, rest));
  }
  CHECK(a.span().data() == address);
  CHECK(plans_in(profile) <= 20);
  CHECK(all(a == 1).item());
}

TEST_CASE("a plan for other sizes is not used where parts begin to overlap" * sweep) {
  constexpr int n = 40;
  std::mt19937 random(17);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<std::uint32_t> plain(std::size_t{n} * n);
  std::iota(plain.begin(), plain.end(), 0);
  Array a(plain, {n, n});
  for (int step = 0; step < 300; ++step) {
    const int height = 1 + below(n / 2), width = 1 + below(n / 2);
    const int from_y = below(n - height + 1), from_x = below(n - width + 1);
    const int to_y = below(n - height + 1), to_x = below(n - width + 1);
    const std::vector before = plain;
    std::vector<std::uint64_t> totals(height, 0);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        plain[(to_y + y) * n + to_x + x] += 3 * before[(from_y + y) * n + from_x + x];
        totals[y] += plain[(to_y + y) * n + to_x + x];
      }
    }

    const slice rows(to_y, to_y + height), columns(to_x, to_x + width);
    a.assign({rows, columns}, a(rows, columns) + 3U * a(slice(from_y, from_y + height),
                                                        slice(from_x, from_x + width)));
    INFO("step ", step);
    REQUIRE(sum(a(rows, columns), 1).to_vector() == totals);
    REQUIRE(a.to_vector() == plain);
  }
}

TEST_CASE("a bad index names the extent that it has now") {
  const Array all = arange<int>(50).copy();
  for (int n = 20; n < 26; ++n) {
    const Array picked = take(all(slice(0, n)), Array<int>{0, 30});
    CHECK_THROWS_WITH_AS(eval(picked), doctest::Contains(fmt::format("extent {} ", n).c_str()),
                         IndexError);
  }
}

}  // namespace
}  // namespace onepass::test
