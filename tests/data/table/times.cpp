// Times and durations from C++ and in formulas, where a missing one acts like NaN.
#include "support/test.hpp"

namespace onepass::test {
namespace {

constexpr std::int64_t no_time = INT64_MIN;

/// The second job has not ended, and the fourth ends before it starts.
Table jobs() {
  Table table;
  table.set_time("start", Array<std::int64_t>{10, 20, 30, 50});
  table.set_time("end", Array<std::int64_t>{15, no_time, 60, 40});
  return table;
}

TEST_CASE("a missing time is unordered, and unequal to everything") {
  const Table t = jobs();
  CHECK(count_nonzero(t["end"] < t["start"]).item() == 1);
  CHECK(holds(t["end"] <= 15, {1, 0, 0, 0}));
  CHECK(holds(t["end"] == t["end"], {1, 0, 1, 1}));
  CHECK(holds(t["end"] != t["end"], {0, 1, 0, 0}));
  CHECK(holds(isnan(t["end"]), {0, 1, 0, 0}));
  CHECK(holds(t["end"].as<std::int64_t>() < 0, {0, 1, 0, 0}));
}

TEST_CASE("a difference of times is a duration, from C++ as in a formula") {
  Table t = jobs();
  t.set("took", t["end"] - t["start"]);
  t.set("again", evaluate("end - start", t));
  t.set("later", t["end"] + t["took"]);
  t.set("earlier", evaluate("start - (took + again)", t));
  CHECK((t.kind("took") == ColumnKind::duration && t.kind("again") == ColumnKind::duration));
  CHECK((t.kind("later") == ColumnKind::time && t.kind("earlier") == ColumnKind::time));
  CHECK(holds(t["took"].as<std::int64_t>(), {5, no_time, 30, -10}));
  CHECK(holds(t["again"].as<std::int64_t>(), {5, no_time, 30, -10}));
  CHECK(holds(t["later"].as<std::int64_t>(), {20, no_time, 90, 30}));
  CHECK(holds(t["earlier"].as<std::int64_t>(), {0, no_time, -30, 70}));
  CHECK(holds(abs(t["took"]) < t["took"] * 2, {1, 0, 1, 0}));
  CHECK(holds(evaluate("took < again + took", t), {1, 0, 1, 0}));

  CHECK_RAISES(TypeError, "a time cannot be added to a time", t["end"] + t["start"]);
  CHECK_RAISES(TypeError, "taken from a duration", evaluate("took - end", t));
  CHECK_RAISES(TypeError, "does not go with a duration", t["took"] < t["end"]);
}

TEST_CASE("beside other numbers a missing duration is NaN, or stays missing") {
  Table t = jobs();
  const Array<> took = t["end"] - t["start"];
  CHECK(holds(took / 10.0, {0.5, not_a_number, 3, -1}));
  CHECK(holds(took / took, {1, not_a_number, 1, 1}));
  CHECK(holds(evaluate("(end - start) * 2", t), DType::float64, {10, not_a_number, 60, -20}));
  CHECK(std::isnan(took.item<double>(1)));
  CHECK(std::isnan(took.to_vector<double>()[1]));
  CHECK(holds(vectorize<double(double)>([](auto x) { return x + 1; })(took),
              {6, not_a_number, 31, -9}));
  CHECK(holds(floor_divide(t["end"], 20) < 1, {1, 0, 0, 0}));

  t.set("number", t["start"] - 10);
  t.set_time("moved", t["end"] + 5);
  CHECK(t.kind("number") == ColumnKind::number);
  CHECK(holds(t["moved"].as<std::int64_t>(), {20, no_time, 65, 45}));
}

TEST_CASE("integers made from times stay missing in tables, formulas and joins") {
  Table t = jobs();
  t.set("m", floor_divide(t["end"] - t["start"], 5));
  t.set("late", t["end"] + 5);
  CHECK((t.kind("m") == ColumnKind::number && t["m"].dtype() == DType::int64));
  CHECK(nanmean(t["m"]).item<double>() == 5.0 / 3);
  CHECK(holds(t["late"] < t["start"], {0, 0, 0, 1}));
  CHECK(holds(t.sort_by("m")["m"] / 1.0, {-2, 1, 6, not_a_number}));
  CHECK(holds(t.filter(t["start"] < 25)["late"] < 99, {1, 0}));
  CHECK(holds(row_sum(t.select({"m", "late"})) / 1.0, {21, not_a_number, 71, 43}));
  CHECK(holds(row_mean(t.select({"m", "late"})), {10.5, not_a_number, 35.5, 21.5}));
  CHECK(fmt::format("{}", t.select({"m"})).starts_with("  m\n  1\nnan\n"));
  Table reals;
  reals.set("m", t["m"] / 1.0);
  CHECK(compare(t.select({"m"}), reals, {.check_types = false}).equal());

  CHECK(holds(evaluate("x < 99", {{"x", t["end"] + 5}}), {1, 0, 1, 1}));
  for (const char* formula : {"m + 1", "~m", "m ** 2", "m ** 5", "2 ** m", "m // 2", "int64(m)",
                              "round(m, -1)", "sign(m)", "int64(end) + 1", "int64(end - start)"}) {
    CAPTURE(formula);
    CHECK(evaluate(formula, t).dtype() == DType::int64);
    CHECK(holds(isnan(evaluate(formula, t)), {0, 1, 0, 0}));
  }
  CHECK(holds(evaluate("where(isna(m), 0, m)", t), DType::int64, {1, 0, 6, -2}));
  CHECK(holds(evaluate("int64((end - start) / 5)", t), {1, 0, 6, -2}));

  const Array<> end = t["end"](slice(0, 2));
  CHECK(holds(concatenate({end, end + 5}) < 17, {1, 0, 0, 0}));
  CHECK(holds(concatenate<void>({Array{0.5}, end}), {0.5, 15, not_a_number}));
  Array<> target = zeros<double>({2});
  target.assign({ellipsis}, end);
  CHECK(holds(target, {15, not_a_number}));
}

TEST_CASE("sums and windows of durations are durations in formulas too") {
  Table t = jobs();
  t.set("d", t["end"] - t["start"]);
  for (const auto& [formula, expected] :
       std::map<std::string, Values>{{"d - d + sum(d)", {no_time, no_time, no_time, no_time}},
                                     {"d + nansum(d)", {30, no_time, 55, 15}},
                                     {"cumsum(d)", {5, no_time, no_time, no_time}},
                                     {"rolling_sum(d, 2)", {no_time, no_time, no_time, 20}},
                                     {"rolling_max(d, 9)", {no_time, no_time, no_time, no_time}}}) {
    t.set("result", evaluate(formula, t));
    CHECK(t.kind("result") == ColumnKind::duration);
    CHECK(holds(t["result"].as<std::int64_t>(), expected));
  }
  CHECK(evaluate("nansum(d) / 10", t).item<double>() == 2.5);
  CHECK(identical(evaluate("d > '00:10:00'", t), evaluate("d > 600e9", t)));
}

TEST_CASE("times stay times through views, picks, joins and sorts") {
  const Array<> end = jobs()["end"];
  for (const Array<>& some :
       {end(slice(0, 2)), take(end, Array{0, 1}),
        compress(Array<bool>{true, true, false, false}, end),
        concatenate({end(slice(0, 1)), end(slice(1, 2))}), sort(end(slice(1, {}, -1))),
        where(true, end.reshape({2, 2})(0), 0), minimum(end, 15).copy()(slice(0, 2))}) {
    CHECK(holds(some < 20, {1, 0}));
  }
  CHECK(holds(argsort(end), {0, 3, 2, 1}));
}

TEST_CASE("minima and maxima skip missing values, and sums do not") {
  const Table t = jobs();
  const Array<> took = t["end"] - t["start"];
  CHECK(min(t["end"]).item<std::int64_t>() == 15);
  CHECK(argmin(t["end"]).item() == 0);
  CHECK(evaluate("max(end - start)", t).item<std::int64_t>() == 30);
  CHECK(evaluate("min(end - start) / 2", t).item<double>() == -5);
  CHECK(sum(took).item<std::int64_t>() == no_time);
  CHECK(nansum(took).item<std::int64_t>() == 25);
  CHECK(std::isnan(mean(took).item<double>()));
  CHECK(nanmean(took).item<double>() == 25.0 / 3);
  CHECK(holds(cumsum(took).as<std::int64_t>(), {5, no_time, no_time, no_time}));
  CHECK(holds(rolling_max(took, 2).as<std::int64_t>(), {no_time, no_time, 30}));
}

TEST_CASE("a duration of over 292 years never wraps around") {
  Table t;
  t.set_time("a", Array<std::int64_t>{INT64_MAX / 4 * 3});
  t.set_time("b", Array<std::int64_t>{INT64_MIN / 4 * 3});
  CHECK(isnan(t["a"] - t["b"]).item<bool>());
  CHECK(evaluate("(a - b) / 2**62", t).item<double>() == 3);
  CHECK(evaluate("a - b > b - b", t).item<bool>());
}

TEST_CASE("durations print readably, and sort with the missing ones last") {
  Table t;
  t.set_duration("d", Array<std::int64_t>{no_time, 172'801'000'000'000, -250'000'000});
  CHECK(fmt::format("{}", t.sort_by("d"))
            .starts_with("            d\n-00:00:00.250\n  2d 00:00:01\n          NaT\n"));
}

}  // namespace
}  // namespace onepass::test
