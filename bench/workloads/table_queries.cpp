// The group-by and join tasks of db-benchmark, on tables that are in memory. peers/queries.py makes
// the same tables from the same numbers.
#include <cmath>

#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

constexpr int rows = 10'000'000;

using Integers = Array<std::int32_t>;

Integers from_one_to(int most, int seed) {
  return integers(1, most + 1, {rows}, seed).astype<int>();
}

Array<double> percentages(int count, int seed) { return 100 * uniform<double>({count}, seed); }

/// A text for each number, such as id000042.
Text as_text(const Integers& numbers) {
  std::vector<std::string> texts;
  for (const int number : numbers.to_vector()) texts.push_back(fmt::format("id{:06}", number));
  return Text(texts);
}

/// The number of rows, and the sum of each other column, weighted by the first so that a value in
/// the wrong row shows.
std::vector<double> summary_of(const Table& result) {
  const auto numbers = [&](const std::string& name) {
    const auto number_in = [](const std::string& text) { return std::stod(text.substr(2)); };
    return result.kind(name) == ColumnKind::text ? result.text(name).map(number_in)
                                                 : result[name].astype<double>();
  };
  const std::vector<std::string> names = result.names();
  std::vector summary{static_cast<double>(result.rows())};
  for (const std::string& name : names)
    summary.push_back(nansum(numbers(name) * (1 + mod(numbers(names[0]), 7))).item());
  return summary;
}

/// The speed-up over the fastest peer, for each query that has run.
std::vector<double> speed_ups;

void race_query(benchmark::State& state, const std::string& name, std::vector<Input> inputs,
                const std::function<Table()>& query) {
  const auto agrees = [ours = summary_of(query())](std::span<const double> theirs) {
    return std::ranges::equal(
        ours, theirs, [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); });
  };
  const Standing standing =
      compete(state, {{"query/" + name, std::move(inputs), check_as<double>(agrees)},
                      Kind::program,
                      warm("onepass", [&] { eval(query()); })});
  if (standing.peers.empty()) return;
  standing.report_time_over(standing.onepass, "", at_most(1.5));
  speed_ups.push_back(standing.speed_up_over(standing.fastest_peer()));
}

void group_query(benchmark::State& state, const std::string& name,
                 const std::vector<std::string>& keys,
                 const std::vector<std::pair<std::string, std::string>>& formulas) {
  const std::array<std::pair<std::string, int>, 8> ranges{{{"id1", 100},
                                                           {"id2", 100},
                                                           {"id3", 100'000},
                                                           {"id4", 100},
                                                           {"id5", 100},
                                                           {"id6", 100'000},
                                                           {"v1", 5},
                                                           {"v2", 15}}};
  Table table;
  std::vector<Integers> columns;
  std::vector<Input> inputs;
  for (const auto& [column, most] : ranges) {
    const Integers& numbers =
        columns.emplace_back(from_one_to(most, static_cast<int>(columns.size())));
    inputs.push_back(input_of(numbers));
    // Making text takes long, so it is left undone where the query does not read it.
    const bool is_text = column <= "id3" && std::ranges::count(keys, column) > 0;
    is_text ? table.set(column, as_text(numbers)) : table.set(column, numbers);
  }
  const Array<double> v3 = percentages(rows, 8);
  inputs.push_back(input_of(v3));
  table.set("v3", v3);
  race_query(state, name, inputs, [&] { return table.group_by(keys).aggregate(formulas); });
}

/// Nine in ten of the right table's keys occur on the left.
void join_query(benchmark::State& state, const std::string& name, int right_rows, Join how,
                bool has_text_keys) {
  const Integers left_keys = 1 + mod(permutation(rows, 1), right_rows).astype<int>();
  const Integers right_keys = 1 + right_rows / 10 + permutation(right_rows, 2).astype<int>();
  const Array<double> v1 = percentages(rows, 3), v2 = percentages(right_rows, 4);
  const std::vector inputs{input_of(left_keys), input_of(v1), input_of(right_keys), input_of(v2)};
  const auto side = [&](const Integers& keys, const std::string& column, const Array<>& values) {
    Table table;
    has_text_keys ? table.set("id", as_text(keys)) : table.set("id", keys);
    table.set(column, values);
    return table;
  };
  const Table left = side(left_keys, "v1", v1), right = side(right_keys, "v2", v2);
  race_query(state, name, inputs, [&] { return left.join(right, {"id"}, {.how = how}); });
}

void geometric_mean(benchmark::State& state) {
  double logarithms = 0;
  for (auto _ : state) {
    for (const double speed_up : speed_ups) logarithms += std::log(speed_up);
  }
  if (speed_ups.empty()) return;
  report_ratio(fmt::format("{} queries, geometric mean", speed_ups.size()), "fastest peer",
               "onepass", std::exp(logarithms / static_cast<double>(speed_ups.size())),
               at_least(1));
}

[[maybe_unused]] const bool registered = [] {
  const auto groups = [](const std::string& name, const std::vector<std::string>& keys,
                         const std::vector<std::pair<std::string, std::string>>& formulas) {
    benchmark::RegisterBenchmark(("query/" + name).c_str(), group_query, name, keys, formulas)
        ->Apply(rounds<3>);
  };
  groups("one_text", {"id1"}, {{"v1", "sum(v1)"}});
  groups("two_texts", {"id1", "id2"}, {{"v1", "sum(v1)"}});
  groups("means", {"id4"}, {{"v1", "mean(v1)"}, {"v2", "mean(v2)"}, {"v3", "mean(v3)"}});
  groups("median", {"id4", "id5"}, {{"median", "median(v3)"}, {"std", "std(v3, ddof=1)"}});
  groups("many_texts", {"id3"}, {{"v1", "sum(v1)"}, {"v3", "mean(v3)"}});
  groups("many_integers", {"id6"}, {{"v1", "sum(v1)"}, {"v2", "sum(v2)"}, {"v3", "sum(v3)"}});
  groups("range", {"id3"}, {{"range", "max(v1) - min(v2)"}});
  groups("six_keys", {"id1", "id2", "id3", "id4", "id5", "id6"},
         {{"v3", "sum(v3)"}, {"count", "count()"}});
  groups("correlation", {"id2", "id4"},
         {{"r2", "(mean(v1 * v2) - mean(v1) * mean(v2))**2 / (var(v1) * var(v2))"}});

  const auto join = [](const std::string& name, int right_rows, Join how, bool has_text_keys) {
    benchmark::RegisterBenchmark(("query/" + name).c_str(), join_query, name, right_rows, how,
                                 has_text_keys)
        ->Apply(rounds<3>);
  };
  join("join_small", 10, Join::inner, false);
  join("join_medium", 10'000, Join::inner, false);
  join("join_large", rows, Join::inner, false);
  join("join_left", 10'000, Join::left, false);
  join("join_text", 10'000, Join::inner, true);
  benchmark::RegisterBenchmark("query/geometric_mean", geometric_mean)->Iterations(1);
  return true;
}();

}  // namespace
}  // namespace onepass::bench
