// The user's own memory: Span, borrow and copy_to.
#include <sys/mman.h>
#include <unistd.h>

#include "support/test.hpp"

namespace onepass::test {
namespace {

std::vector<int> counting(std::int64_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_CASE("borrow reads vectors, arrays and spans") {
  const std::vector<int> vector{1, 2, 3};
  const std::array<std::uint8_t, 3> bytes{10, 20, 30};
  const float floats[]{100, 200, 300};
  CHECK(holds(borrow(vector) + borrow(bytes) + borrow(floats), DType::float32, {111, 222, 333}));
  CHECK(holds(borrow(std::span(vector).subspan(1)), {2, 3}));
}

TEST_CASE("borrowed memory is read at evaluation, and is free to change afterwards") {
  std::vector<int> mine{1, 2, 3};
  const Array itself = borrow(mine);
  const Array read = borrow(mine) * 2;
  const Array written = borrow(mine) * 3;
  const Array widened = borrow(mine) * 4;
  std::vector<int> ints(3);
  std::vector<double> doubles(3);
  eval(itself, read);
  written.copy_to(ints);
  widened.copy_to(doubles);
  mine.assign(3, 99);
  CHECK(holds(itself, {1, 2, 3}));
  CHECK(holds(read, {2, 4, 6}));
  CHECK(holds(written, {3, 6, 9}));
  CHECK(holds(widened, {4, 8, 12}));
  CHECK(doubles == std::vector<double>{4, 8, 12});
}

TEST_CASE("strides may skip, repeat, transpose and run backwards") {
  const std::vector<int> mine = counting(12);
  const int* data = mine.data();
  CHECK(holds(borrow(Span(data + 1, {4}, {3})) + 1, {2, 5, 8, 11}));
  CHECK(holds(borrow(Span(data + 5, {3}, {0})) + 1, {6, 6, 6}));
  CHECK(holds(borrow(Span(data + 11, {3}, {-1})) + 1, {12, 11, 10}));
  CHECK(holds(borrow(Span(data, {3, 2}, {1, 3})), {0, 3, 1, 4, 2, 5}));
  CHECK(holds(borrow(Span(data + 9, {2, 2}, {-4, -1})), {9, 8, 5, 4}));
  CHECK(holds(borrow(Span(data, {3, 3}, {1, 1})), {0, 1, 2, 1, 2, 3, 2, 3, 4}));
  CHECK(holds(borrow(Span(data + 7, Shape{})), {7}));
}

TEST_CASE("a long transposed span is read whole") {
  constexpr int width = 70'000;
  const std::vector<int> mine = counting(2 * std::int64_t{width});
  Values expected;
  for (int row = 0; row < width; ++row) {
    expected.insert(expected.end(), {row + 1.0L, row + width + 1.0L});
  }
  CHECK(holds(borrow(Span(mine.data(), {width, 2}, {1, width})) + 1, expected));
}

TEST_CASE("copy_to writes through strides, and nowhere else") {
  const Array<int> stored{{1, 2}, {3, 4}};
  for (const bool is_pending : {false, true}) {
    CAPTURE(is_pending);
    const auto written = [&](std::int64_t offset, const Shape& strides) {
      std::vector<int> mine(7);
      (is_pending ? +stored : stored).copy_to(Span(mine.data() + offset, {2, 2}, strides));
      return mine;
    };
    CHECK(written(1, {2, 1}) == std::vector{0, 1, 2, 3, 4, 0, 0});
    CHECK(written(1, {3, 1}) == std::vector{0, 1, 2, 0, 3, 4, 0});
    CHECK(written(0, {2, 4}) == std::vector{1, 0, 3, 0, 2, 0, 4});
    CHECK(written(5, {-3, -1}) == std::vector{0, 4, 3, 0, 2, 1, 0});
  }
}

TEST_CASE("copy_to widens, and fills a vector from any shape of its size") {
  std::vector<std::complex<double>> mine(4);
  Array<std::int8_t>{{1, 2}, {3, -4}}.copy_to(mine);
  CHECK(mine == std::vector<std::complex<double>>{1, 2, 3, -4});
  bool flags[3]{};
  (Array{1, 5, 9} > 4).copy_to(flags);
  CHECK(std::ranges::equal(flags, std::array{false, true, true}));
}

TEST_CASE("copy_to may overlap its inputs") {
  std::vector<double> powers{1, 2, 4, 8, 16};
  const std::span all(powers);
  (borrow(all.subspan(1)) + borrow(all.first(4))).copy_to(all.subspan(1));
  CHECK(powers == std::vector<double>{1, 3, 6, 12, 24});

  const std::vector<int> original = counting(large_length);
  std::vector<int> mine = original;
  std::vector<int> expected = original;
  const std::span values(mine);
  SUBCASE("shifted") {
    (borrow(values.subspan(1)) + borrow(values.first(large_length - 1))).copy_to(values.subspan(1));
    std::adjacent_difference(original.begin(), original.end(), expected.begin(), std::plus{});
  }
  SUBCASE("reversed") {
    borrow(Span(&mine.back(), {large_length}, {-1})).copy_to(mine);
    std::ranges::reverse(expected);
  }
  SUBCASE("with one element broadcast") {
    (borrow(mine) - borrow(values.subspan(5, 1))).copy_to(mine);
    std::iota(expected.begin(), expected.end(), -5);
  }
  SUBCASE("element for element") {
    (borrow(mine) * 2 - borrow(mine) + 1).copy_to(mine);
    std::iota(expected.begin(), expected.end(), 1);
  }
  CHECK(std::ranges::equal(mine, expected));
}

TEST_CASE("a square is transposed onto itself") {
  std::vector<int> mine = counting(9);
  borrow(Span(mine.data(), {3, 3}, {1, 3})).copy_to(Span(mine.data(), {3, 3}));
  CHECK(mine == std::vector{0, 3, 6, 1, 4, 7, 2, 5, 8});
}

/// Whole pages between two that may not be touched.
class FencedPages {
 public:
  explicit FencedPages(std::size_t least_bytes) : size_((least_bytes / page_ + 1) * page_) {
    REQUIRE(mapping_ != MAP_FAILED);
    REQUIRE(mprotect(as<char>().data(), size_, PROT_READ | PROT_WRITE) == 0);
  }
  FencedPages(const FencedPages&) = delete;
  FencedPages& operator=(const FencedPages&) = delete;
  ~FencedPages() { munmap(mapping_, size_ + 2 * page_); }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(static_cast<char*>(mapping_) + page_), size_ / sizeof(T)};
  }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t size_;
  void* mapping_ = mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

TEST_CASE_TEMPLATE("a tail touches nothing beyond its memory", T, std::uint8_t, double) {
  for (const std::size_t length : Shape{1, 13, 33, 127, large_length}) {
    const FencedPages input(length * sizeof(T));
    const FencedPages output(length * sizeof(T));
    for (const bool at_end : {false, true}) {
      const auto part = [&](auto page) { return at_end ? page.last(length) : page.first(length); };
      const std::span from = part(input.as<T>());
      const std::span to = part(output.as<T>());
      std::iota(from.begin(), from.end(), 1);
      std::vector<T> expected(output.as<T>().size());
      std::ranges::copy(expected, output.as<T>().begin());
      std::ranges::transform(from, part(std::span(expected)).begin(), [](T x) { return 2 * x; });
      cast<T>(2 * borrow(from)).copy_to(to);
      CHECK(std::ranges::equal(output.as<T>(), expected));
    }
  }
}

TEST_CASE("results that stream past the cache land in memory of any alignment" *
          doctest::skip(default_target() != Target::cpu)) {
  // More than any cache that the CPU target counts on.
  constexpr std::int64_t rows = 2101;
  constexpr std::int64_t columns = 4099;
  constexpr std::int64_t count = rows * columns;
  const Array row_starts(arange<int>(0, count, columns).to_vector(), {rows, 1});
  const std::vector<int> expected = counting(count);
  std::vector<int> mine(count + 16);
  for (const std::int64_t offset : {1, 6, 15}) {
    for (const bool has_rows : {false, true}) {
      std::memset(mine.data(), 0xFF, mine.size() * sizeof(int));
      int* first = mine.data() + offset;
      if (has_rows) {
        (row_starts + arange<int>(columns)).copy_to(Span(first, {rows, columns}));
      } else {
        arange<int>(count).copy_to(Span(first, {count}));
      }
      CHECK(std::memcmp(first, expected.data(), count * sizeof(int)) == 0);
      CHECK(first[-1] == -1);
      CHECK(first[count] == -1);
    }
  }
}

TEST_CASE("large results of different widths stream in one launch" *
          doctest::skip(default_target() != Target::cpu)) {
  constexpr int count = 3'000'017;
  const Array index = arange<int>(count);
  const Array odd = index % 2 == 1;
  const Array halves = index * 0.5;
  const Array points = make_complex(index, 1.0F);
  eval(odd, halves, points);
  const bool* odds = odd.span().data();
  const double* half = halves.span().data();
  const auto* parts = reinterpret_cast<const float*>(points.span().data());
  int wrong = 0;
  for (int i = 0; i < count; ++i, parts += 2) {
    wrong += odds[i] != (i % 2 == 1) || half[i] != i * 0.5 || parts[0] != float(i) || parts[1] != 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("memory that cannot be read or written is refused") {
  std::vector<int> mine(8, 7);
  int* data = mine.data();
  const Array<int> a{1, 2, 3};
  CHECK_RAISES(ValueError, "null pointer", Span<int>(nullptr, {3}));
  CHECK_RAISES(ValueError, "not aligned for int32",
               Span(reinterpret_cast<int*>(reinterpret_cast<char*>(data) + 1), {3}));
  CHECK_RAISES(ShapeError, "the strides (1) do not match the shape (2, 2)",
               Span(data, {2, 2}, {1}));
  CHECK_RAISES(ShapeError, "negative extent", Span(data, {-2}));
  CHECK_RAISES(LimitError, "overflow", Span(data, {3}, {INT64_MIN}));
  CHECK_RAISES(ShapeError, "the array has shape (3), but the memory has (8)", a.copy_to(mine));
  CHECK_RAISES(ValueError, "overlaps itself", a.copy_to(Span(data, {3}, {0})));
  CHECK_RAISES(TypeError, "float64, which int32 cannot hold", Array<>(zeros(8)).copy_to(mine));
  CHECK(mine == std::vector(8, 7));
  CHECK(holds(borrow(Span<int>(nullptr, {0})), {}));
}

TEST_CASE("column-major memory in and out takes the kernel of dense memory") {
  std::vector<short> in(600);
  std::iota(in.begin(), in.end(), 0);
  std::vector<int> dense(600);
  std::vector<int> out(600);
  (borrow(in) * 3).copy_to(dense);
  const Work work;
  (borrow(Span(in.data(), {20, 30}, {1, 20})) * 3).copy_to(Span(out.data(), {20, 30}, {1, 20}));
  // Only the CPU computes straight into host memory in one launch.
  if (default_target() == Target::cpu) CHECK(work.compilations() == 0);
  CHECK(out == dense);
}

}  // namespace
}  // namespace onepass::test
