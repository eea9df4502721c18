#include "frontend/language/peak_memory.hpp"
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Positions from `-extent` to `extent - 1`.
Twin positions(std::int64_t extent, const Shape& shape) {
  Values values = numbered(shape).values;
  for (Exact& value : values)
    value = static_cast<std::int64_t>(value) * 7919 % (2 * extent) - extent;
  return stored(DType::int64, values, shape);
}

TEST_CASE("take puts the axes of its indices in place of one") {
  const Twin a = numbered({4, 5, 6});
  std::vector<Twin> results;
  for (const Shape& shape : {Shape{}, {37}, {2, 3}, {0}}) {
    results.push_back(a.take(positions(120, shape), std::nullopt));
    for (const int axis : {0, -2, 2}) {
      results.push_back(a.take(positions(a.shape[(axis + 3) % 3], shape), axis));
    }
  }
  check_all(results);
}

TEST_CASE("indices and elements may have any type") {
  std::vector<Twin> results;
  for (const DType type : real_types) {
    results.push_back(sample(type, {50}).take(positions(50, {37}), 0));
    if (type == DType::bool_ || detail::is_floating(type)) continue;
    // Longer than a byte can count, so a negative index must be widened before it is wrapped.
    results.push_back(numbered({70'000}).take(sample(type, {37}), 0));
  }
  check_all(results);
  CHECK(holds(take(Array<std::complex<double>>{{1, 2}, {3, 4}}, Array{1, 0}), {3, 4, 1, 2}));
}

TEST_CASE("take composes with views, pending work, reductions and itself") {
  const Twin a = numbered({6, 37});
  const Twin rows = positions(6, {9});
  const Twin generated{arange<int>(222).reshape({6, 37}), "arange", a.type, a.shape, a.values};
  check_all({a.transpose().take(positions(222, {40}), std::nullopt),
             (a * a[{0}]).take(rows[{slice({}, {}, -2)}], 0).transpose()[{slice(3, 30)}],
             generated.take(rows, 0), a.take(rows.take(positions(9, {11}), 0), 0),
             a.take(rows, 0).take(positions(37, {5}), 1), a.take(rows, 0).reduce("sum", {0}),
             a.take(rows, 0).reduce("max", {1}), a.reduce("sum", {1}).take(rows, 0),
             a[{0}].take(sample(DType::int8, {6, 37}).reduce("argmax", {1}), 0),
             numbered({1009}).take(positions(1009, {scaled(large_length, 5003)}), 0)});
}

TEST_CASE("take fuses with its indices and with what follows") {
  const Array<float> table{10, 20, 30};
  const Work work;
  CHECK(holds(take(table, arange(5) % 3 - 1) * 2.0F, {60, 20, 40, 60, 20}));
  CHECK(work.is_one_launch());
}

TEST_CASE("an index out of range is an IndexError, wherever its element would be seen") {
  const Array a = numbered({101}).array.as<int>();
  const Array beyond = arange(101) + 1;
  const std::vector<std::function<Array<>()>> results{
      [&] { return take(a, beyond); }, [&] { return take(a + 1, beyond) * 0; },
      [&] { return take(arange(101), beyond); }, [&] { return take(ones(101), beyond); },
      [&] { return take(a, take(a, beyond)); }, [&] { return sum(take(a, beyond)); },
      [&] { return cumsum(take(a, beyond)); },
      [&] { return where(beyond > 0, take(a, beyond), 0); },
      [&] { return take(a, beyond) > 0 && beyond < 0; },
      [&] { return concatenate({a, take(a, beyond)}); },
      // The element exists, but in the next row.
      [&] { return take(numbered({2, 101}).array, beyond, 1)(0); }};
  for (std::size_t i = 0; i < results.size(); ++i) {
    CAPTURE(i);
    CHECK_RAISES(IndexError, "101", values_of(results[i]()));
  }
  CHECK_RAISES(IndexError, "-102", take(a, Array{-102}).item());
  CHECK_RAISES(IndexError, "take", take(a, Array{INT64_MIN}).item());
  CHECK_RAISES(IndexError, "take", take(a, Array{UINT64_MAX}).item());
  CHECK_RAISES(IndexError, "take", take(zeros(0), Array{0}).item());
  CHECK(holds(take(a, beyond(slice(-3, -1))), {99, 100}));
}

TEST_CASE("a bad index is raised at each read, and spoils no other array") {
  const Array<int> a{5, 6, 7};
  const Array bad = take(a, Array{0, 9, 2});
  const Array good = take(a, Array{2, 1, 0});
  CHECK_RAISES(IndexError, "index 9", eval(bad, good));
  CHECK_RAISES(IndexError, "index 9", bad.to_vector());
  CHECK_RAISES(IndexError, "index 9", bad.to_vector());
  CHECK_RAISES(IndexError, "index 9", (bad + 1).to_vector());
  CHECK(holds(good, {7, 6, 5}));
  CHECK(holds(bad(slice(2, 3)), {7}));
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("where, && and || drop an element that is out of range") {
  const Array<int> a{5, 6, 7};
  const Array<std::int64_t> i{0, 3, 2, INT64_MAX / 2, -4};
  const Array valid = i >= 0 && i < 3;
  CHECK(holds(where(valid, take(a, i), -1), {5, -1, 7, -1, -1}));
  CHECK(holds(where(!valid, -1, take(a, i) * 2 + 1), {11, -1, 15, -1, -1}));
  CHECK(holds(valid && take(a, i) > 5, {0, 0, 1, 0, 0}));
  CHECK(holds(!valid || take(a, i) > 5, {0, 1, 1, 1, 1}));
  CHECK(holds(sum(where(valid, take(a, take(a, i) - 5), 0)), {12}));
  CHECK(holds(where(valid(slice(), newaxis), take(a, i)(slice(), newaxis), Array{0, 1}),
              {5, 5, 0, 1, 7, 7, 0, 1, 0, 1}));
  // The inner index is good at first, and then gives a bad one.
  CHECK_RAISES(IndexError, "index 5", values_of(where(valid, take(a, take(a, i)), 0)));
  // The poisoned 0 would make a good index.
  CHECK_RAISES(IndexError, "index 3",
               values_of(where(i < 4, take(a, take(a, i) % 3), 0)(slice(0, 3))));
}

TEST_CASE("a view drops an element that is out of range, but a reduction sees all of them") {
  const auto bad = [] { return take(Array{5, 6, 7}, Array<int>{{0, 1}, {9, 2}}); };
  CHECK(holds(bad()(0), {5, 6}));
  CHECK(holds((bad() + 1)(slice(), 1) * 2, {14, 16}));
  CHECK(holds(sum(bad()(0)), {11}));
  CHECK_RAISES(IndexError, "index 9", values_of(bad()(1)));
  CHECK_RAISES(IndexError, "index 9", values_of(sum(bad(), 1)(0) + 1));
}

TEST_CASE("a guard holds when the planner would rather store what it guards") {
  const Array<double> a{1, 4, 9};
  const Array i = arange(300)(slice(), newaxis);
  // Costly, and broadcast far.
  const Array root = sqrt(fmod(take(a, i), 100.0));
  CHECK(sum(where(i < 3, root, zeros(300))).item() == 6 * 300);
}

TEST_CASE("a bad index leaves the destination as it was") {
  const std::int64_t length = scaled(large_length, 5003);
  const auto bad = [&] { return take(arange<int>(length), arange(length) + 1); };
  Array<int> a(std::vector(length + 1, 7));
  std::vector<int> memory(length, 7);
  CHECK_RAISES(IndexError, "take", bad().copy_to(memory));
  CHECK(memory == std::vector(length, 7));
  CHECK_RAISES(IndexError, "take", a.assign({slice(1, {})}, bad()));
  CHECK(holds(a, Values(length + 1, 7)));
}

TEST_CASE("take computes only what it picks from a vast pending array") {
  CHECK(holds(take(arange(std::int64_t{1} << 40) * 2, Array{5, -1}), {10, 0x1p41L - 2}));

  const PeakMemory memory;
  const auto a = arange<double>(400'000);
  eval(a);
  const auto centred = sliding_window(a + 1, 2000) - a(slice(0, -1999), newaxis);
  const auto rows = take(centred, Array{5, 7, -1}, 0);
  CHECK(holds(rows(slice(), slice({}, {}, 1999)), {1, 2000, 1, 2000, 1, 2000}));
  CHECK(holds(take(centred, Array{3, -1}, 1)(9), {4, 2000}));
  CHECK_RAISES(IndexError, "2000", take(centred, Array{2000}, 1).to_vector());
  CHECK(memory.megabytes() < 1000);
}

TEST_CASE("take refuses a bad axis, and indices that are not integers") {
  const Array a = zeros({2, 3});
  CHECK_RAISES(ShapeError, "(2, 3)", take(a, Array{0}, 2));
  CHECK_RAISES(TypeError, "float64", take(a, Array<>(Array{0.0})));
  CHECK_RAISES(TypeError, "bool", take(a, Array<>(Array{true})));
}

TEST_CASE("a result may overwrite the table that it takes from") {
  const Array column = ones<double>({64, 1}).copy();
  const Array picked = take(cumsum(column, 0), Array<int>{0}, 1) + 1;
  CHECK(picked.item(0, 0) == 2);
  CHECK(picked.item(-1, 0) == 65);
}

}  // namespace
}  // namespace onepass::test
