#include <unistd.h>

#include <cstdio>
#include <thread>

#include "support/test.hpp"

namespace onepass::test {
namespace {

void increment(View<int> a) {
  const auto i = grid<1>();
  if_(i < a.size(), [&] { a[i] += 1; });
}

void copy_2d(View<const int, 2> in, View<int, 2> out) {
  auto [x, y] = grid<2>();
  out(y, x) = in(y, x);
}

TEST_CASE("each thread knows its place in the grid") {
  const auto locate = jit([](View<std::int64_t, 4> out) {
    const auto [x, y, z] = grid<3>();
    const auto digits = [](const auto& index) {
      return index.x + 100 * index.y + 10'000 * index.z;
    };
    out(z, y, x, 0) = digits(thread_idx());
    out(z, y, x, 1) = digits(block_idx());
    out(z, y, x, 2) = digits(block_dim());
    out(z, y, x, 3) = digits(grid_size<3>());
  });
  Values expected;
  for (int z = 0; z < 4; ++z) {
    for (int y = 0; y < 6; ++y) {
      for (int x = 0; x < 38; ++x) {
        const int block = x / 19 + 100 * (y / 2) + 10'000 * (z / 2);
        expected.insert(expected.end(), {x % 19 + 100.0L * (y % 2) + 10'000 * (z % 2), 1.0L * block,
                                         20'219, 40'638});
      }
    }
  }
  auto out = zeros<std::int64_t>({4, 6, 38, 4});
  locate[{{2, 3, 2}, {19, 2, 2}}](out);
  CHECK(holds(out, expected));
}

TEST_CASE("over runs exactly the threads asked for") {
  for (const bool by_block : {false, true}) {
    const auto visit = jit([&](View<int, 3> visits) {
      auto [x, y, z] = grid<3>();
      if (by_block) x = block_idx().x * block_dim().x + thread_idx().x;
      visits(z, y, x) += grid_size<1>();
    });
    for (const Shape& shape :
         {Shape{1, 1, 1}, Shape{3, 5, 37}, Shape{1, 1, large_length}, Shape{70, 301, 1}}) {
      auto visits = zeros<int>(shape);
      visit.over(shape[2], shape[1], shape[0])(visits);
      CHECK(holds(visits, repeated({1.0L * shape[2]}, visits.size())));
    }
  }
}

TEST_CASE("a grid may be taller than a GPU's") {
  auto rows = zeros<int>({70'000});
  jit([](View<int> out) { out[grid<2>().y] = block_idx().y; })[{{1, 70'000}, 1}](rows);
  CHECK(holds(rows, values_of(arange(70'000))));
}

TEST_CASE("an empty launch does nothing, and an impossible one is refused with the limit") {
  const auto kernel = jit(increment, {.name = "increment"});
  Array<int> a{1};
  const Work work;
  kernel.over(0)(a);
  kernel[{{4, 0}, 32}](a);
  CHECK_RAISES(LimitError, "1024", kernel[{1, {64, 32}}](a));
  CHECK_RAISES(LimitError, "64", kernel[{1, {1, 1, 65}}](a));
  CHECK_RAISES(LimitError, "increment: ", kernel[{1LL << 62, 8}](a));
  CHECK_RAISES(LaunchError, "(-1, 1, 1)", kernel.over(-1)(a));
  CHECK_RAISES(LimitError, "shared memory",
               jit([](View<int>) { shared<double>(1 << 20)[grid<1>()] = 1; })[{1, 1}](a));
  CHECK_RAISES(LaunchError, "over()", jit([](View<int>) { sync_threads(); }).over(1)(a));
  CHECK(work.launches() == 0);
  CHECK(holds(a, {1}));

  Array<int> none;
  kernel.over(3)(none);
  CHECK(none.size() == 0);
}

TEST_CASE("a kernel's write is not seen by copies or by pending expressions") {
  Array<int> a{1, 2, 3};
  const Array<int> copy = a;
  const Array<int> pending = a * 10;
  const auto kernel = jit(increment);
  kernel.over(3)(a);
  CHECK(holds(a, {2, 3, 4}));
  CHECK(holds(copy, {1, 2, 3}));
  CHECK(holds(pending, {10, 20, 30}));

  const int* memory = a.span().data();
  kernel.over(3)(a);
  CHECK(a.span().data() == memory);
  CHECK(holds(a, {3, 4, 5}));

  std::vector<int> mine{5};
  Array<int> borrowed = borrow(mine);
  kernel.over(1)(borrowed);
  CHECK(mine[0] == 5);
  CHECK(holds(borrowed, {6}));
}

TEST_CASE("a read-only view sees its memory as it was") {
  const auto reverse = jit(
      [](View<const int> in, View<int> out) { out[grid<1>()] = in[in.size() - 1 - grid<1>()]; });
  const Array<int> expected = arange<int>(999, -1, -1);
  Array<int> array = arange<int>(1000);
  std::vector<int> vector = array.to_vector();
  reverse.over(1000)(array, array);
  reverse.over(1000)(vector, vector);
  CHECK(holds(array, values_of(expected)));
  CHECK(vector == expected.to_vector());
}

TEST_CASE("two writable views of the same memory are refused") {
  const auto both = jit([](View<int> a, View<int> b) {
    a[grid<1>()] = 1;
    b[grid<1>()] = 2;
  });
  Array<int> a{0, 0};
  std::vector<int> mine(4);
  CHECK_RAISES(LaunchError, "arguments 1 and 2 are writable views of the same memory",
               both.over(2)(a, a));
  CHECK_RAISES(LaunchError, "same memory",
               both.over(2)(std::span(mine).first(3), std::span(mine).last(2)));
  CHECK_RAISES(ValueError, "overlaps itself", both.over(2)(a, Span(mine.data(), {2}, {0})));

  Array<int> copy = a;
  both.over(2)(a, copy);
  CHECK(holds(a + 10 * copy, {21, 21}));
  both.over(2)(Span(&mine[0], {2}, {2}), Span(&mine[1], {2}, {2}));
  CHECK(mine == std::vector{1, 2, 1, 2});
}

TEST_CASE("spans may have any strides, and the gaps stay untouched") {
  constexpr int rows = 5;
  constexpr int columns = 70;
  std::vector<int> in(rows * columns);
  std::iota(in.begin(), in.end(), 0);
  std::vector<int> out(rows * (2 * columns + 1), -1);
  const auto kernel = jit(copy_2d);
  kernel.over(columns, rows)(Span(&in.back(), {rows, columns}, {-1, -rows}),
                             Span(out.data(), {rows, columns}, {2 * columns + 1, 2}));
  std::vector<int> expected(out.size(), -1);
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x)
      expected[y * (2 * columns + 1) + 2 * x] = in.back() - y - rows * x;
  }
  CHECK(out == expected);
}

TEST_CASE("scalars and sizes are arguments, so new ones compile nothing") {
  const auto fill =
      jit([](View<std::complex<double>> out, Expr<std::complex<float>> z, Expr<std::int8_t> n,
             Expr<bool> flip) { out[grid<1>()] = where(flip, conj(z), z) * n; });
  auto one = zeros<std::complex<double>>({1});
  auto many = zeros<std::complex<double>>({99});
  const Array<float> scalar = full({}, 1.5F);
  fill.over(1)(one, scalar, -2, false);
  eval(many);
  const Work work;
  fill[{9, 11}](many, std::complex(1.0, 2.0), 3, true);
  CHECK(work.compilations() == 0);
  CHECK(work.launches() == 1);
  CHECK(one.item() == std::complex(-3.0, 0.0));
  CHECK(holds(many, repeated({3, -6}, 2 * 99)));
}

TEST_CASE("an argument of the wrong type or rank is named") {
  const auto kernel = jit(copy_2d, {.name = "copy"});
  auto out = zeros<int>({1, 1});
  CHECK_RAISES(ShapeError, "copy: argument 1 has shape (3), but its parameter has rank 2",
               kernel.over(1)(zeros<int>({3}), out));
  CHECK_RAISES(TypeError, "argument 1 is float64, but its parameter is int32",
               kernel.over(1)(Array<>(zeros({1, 1})), out));
  CHECK_RAISES(ShapeError, "rank 0", jit([](View<int, 2> a, Expr<int> n) {
                                       a(0, 0) = n;
                                     }).over(1)(out, Array<int>{1, 2}));
}

TEST_CASE("many threads may launch one kernel") {
  const auto kernel = jit(increment);
  const Array<int> start = arange<int>(1000);
  std::vector<Array<int>> arrays(8, start);
  {
    std::vector<std::jthread> threads;
    threads.reserve(arrays.size());
    for (Array<int>& array : arrays) {
      threads.emplace_back([&] {
        for (int i = 0; i < 5; ++i) kernel.over(1000)(array);
      });
    }
  }
  for (const Array<int>& array : arrays) CHECK(holds(array, values_of(start + 5)));
}

std::string standard_output_of(const std::function<void()>& f) {
  std::fflush(stdout);
  std::FILE* file = std::tmpfile();
  const int saved = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
  f();
  dup2(saved, STDOUT_FILENO);
  close(saved);
  std::string text(lseek(fileno(file), 0, SEEK_CUR), '\0');
  text.resize(pread(fileno(file), text.data(), text.size(), 0));
  std::fclose(file);
  return text;
}

TEST_CASE("print_ formats as fmt does, and its text stays text") {
  const auto kernel = jit([] {
    const auto i = grid<1>();
    if_(i == 41, [&] {
      print_(R"(%s "*/ {{{}}} {:.2f} {} {} {:#x} {})", -i, i / 8.0, i * 0.1F, i > 0,
             cast<std::uint64_t>(-i), make_complex(i, -1));
      print_("done\n");
    });
  });
  CHECK(standard_output_of([&] { kernel.over(100)(); }) ==
        "%s \"*/ {-41} 5.12 4.1 true 0xffffffffffffffd7 (41,-1)\ndone\n");
  CHECK(kernel.source(Target::cuda).find("%s") == std::string::npos);

  const std::string flood =
      standard_output_of([] { jit([] { print_("{}", 7); }).over(large_length)(); });
  CHECK(flood.starts_with("7\n7\n"));
  CHECK(flood.ends_with("the rest were dropped)\n"));
}

TEST_CASE("print_ prints no poisoned value") {
  const auto kernel = jit([](View<const int> a) { print_("{} {}", 1, a[grid<1>()]); });
  const std::string text =
      standard_output_of([&] { CHECK_THROWS_AS(kernel.over(8)(full({7}, 9)), IndexError); });
  CHECK(text.find('0') == std::string::npos);
}

TEST_CASE("source needs no device") {
  const auto kernel = jit(increment, Target::cuda.device(99));
  CHECK(kernel.source(Target::cuda).find("__global__") != std::string::npos);
  CHECK(kernel.source(Target::interpreter).find("store") != std::string::npos);
  if (available(Target::cpu))
    CHECK(kernel.source(Target::cpu).find(" x i32>, ptr") != std::string::npos);
  std::vector<int> a(1);
  CHECK_THROWS_AS(kernel.over(1)(a), DeviceError);
}

}  // namespace
}  // namespace onepass::test
