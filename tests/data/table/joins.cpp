// Joins, against loops over all pairs of rows.
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Texts = std::vector<std::string>;
using Pairs = std::vector<std::pair<int, int>>;

/// Two keys, of which some are missing.
struct Side {
  Side(int rows, int values, std::mt19937& random) {
    for (int i = 0; i < rows; ++i) {
      name.emplace_back(random() % 4, 'a');
      at.push_back(random() % 9 == 0 ? not_a_number : static_cast<double>(random() % values));
    }
  }

  [[nodiscard]] Table table(const std::string& counter) const {
    Table table;
    table.set("name", Text(name));
    table.set("at", Array(at));
    table.set(counter, arange(std::ssize(at)));
    return table;
  }

  Texts name;
  std::vector<double> at;
};

Pairs expected_pairs(const Side& left, const Side& right, Join how) {
  Pairs pairs;
  std::vector<bool> is_matched(right.at.size());
  for (int i = 0; i < std::ssize(left.at); ++i) {
    std::vector<int> found;
    for (int j = 0; j < std::ssize(right.at); ++j) {
      if (left.name[i].empty() || left.name[i] != right.name[j]) continue;
      if (how == Join::asof) {
        if (right.at[j] <= left.at[i] && (found.empty() || right.at[j] >= right.at[found[0]]))
          found = {j};
      } else if (how == Join::asof_forward) {
        if (right.at[j] >= left.at[i] && (found.empty() || right.at[j] < right.at[found[0]]))
          found = {j};
      } else if (left.at[i] == right.at[j]) {
        found.push_back(j);
        is_matched[j] = true;
      }
    }
    if (how == Join::semi || how == Join::anti) {
      found.assign(found.empty() == (how == Join::anti) ? 1 : 0, -1);
    } else if (found.empty() && how != Join::inner) {
      found = {-1};
    }
    for (const int j : found) pairs.emplace_back(i, j);
  }
  for (int j = 0; how == Join::outer && j < std::ssize(right.at); ++j) {
    if (!is_matched[j]) pairs.emplace_back(-1, j);
  }
  return pairs;
}

Pairs pairs_in(const Table& joined) {
  const auto rows = [&](const std::string& name) {
    if (!joined.contains(name)) return std::vector<int>(joined.rows(), -1);
    return evaluate("int32(fillna(" + name + ", -1))", joined).to_vector<int>();
  };
  const std::vector<int> left = rows("i"), right = rows("j");
  Pairs pairs;
  for (std::size_t row = 0; row < left.size(); ++row) pairs.emplace_back(left[row], right[row]);
  return pairs;
}

TEST_CASE("each kind of join pairs the rows that loops pair, in their order" * sweep) {
  std::mt19937 random(1);
  for (const auto& [left_rows, right_rows, values] :
       {std::tuple{40, 30, 5}, {40, 4, 30}, {0, 6, 3}, {6, 0, 3}}) {
    const Side left(left_rows, values, random), right(right_rows, values, random);
    for (const Join how : {Join::inner, Join::left, Join::outer, Join::semi, Join::anti, Join::asof,
                           Join::asof_forward}) {
      CAPTURE(right_rows);
      CAPTURE(how);
      CHECK(pairs_in(left.table("i").join(right.table("j"), {"name", "at"}, {.how = how})) ==
            expected_pairs(left, right, how));
    }
  }
}

Table table_of(const std::string& key, const Array<>& keys, const Array<>& values) {
  Table table;
  table.set(key, keys);
  table.set("value", values);
  return table;
}

TEST_CASE("an outer join takes its keys from either side, and names the rest apart") {
  const Table left = table_of("id", Array<int>{1, 2}, Array<int>{10, 20});
  const Table right = table_of("number", Array<std::int64_t>{3, 2}, Array<int>{33, 22});
  const Table both = left.join(right, {"id"}, {.how = Join::outer, .right_keys = {"number"}});
  CHECK(both.names() == Texts{"id", "value", "value_right"});
  CHECK(holds(both["id"], {1, 2, 3}));
  CHECK(both["value"].dtype() == DType::float64);
  CHECK(holds(both["value"], {10.0, 20.0, not_a_number}));
  CHECK(holds(both["value_right"], {not_a_number, 22.0, 33.0}));
}

TEST_CASE("keys of different types match only if their values are equal") {
  const std::int64_t large = std::int64_t{1} << 53;
  const Table integers = table_of("id", Array<std::int64_t>{large + 1, large, -1}, arange(3));
  const auto matched = [&](const Array<>& keys) {
    return integers.join(table_of("id", keys, keys), {"id"}, {.how = Join::semi})["value"];
  };
  CHECK(holds(matched(Array{0x1p53, -1.5}), {1}));
  CHECK(holds(matched(Array<std::uint64_t>{UINT64_MAX, large + 1}), {0}));
}

TEST_CASE("a join that cannot be right is refused") {
  const Table left = table_of("id", Array<int>{1, 2}, Array<int>{10, 20});
  Table texts;
  texts.set("id", Text{"1"});
  CHECK_RAISES(TypeError, "cannot match", left.join(texts, {"id"}));
  CHECK_RAISES(KeyError, "di", left.join(left, {"di"}));
  const Table large = table_of("id", Array<int>{1}, Array<std::int64_t>{INT64_MAX});
  CHECK(left.join(large, {"id"})["value_right"].item<std::int64_t>(0) == INT64_MAX);
  CHECK_RAISES(TypeError, "digits", left.join(large, {"id"}, {.how = Join::left}));
  const Table alike = table_of("id", zeros<int>({400'000}), zeros<int>({400'000}));
  CHECK_RAISES(LimitError, "160000000000 rows", alike.join(alike, {"id"}));
}

}  // namespace
}  // namespace onepass::test
