// The ways in which a block shares out a matrix, at their edges. The interpreter is the reference.
#include "runtime/cuda/application.hpp"

namespace onepass::test {
namespace {

/// Small whole numbers, whose sums are exact in any order.
Array<> scattered(const Shape& shape, DType type = DType::float32) {
  const std::int64_t size = zeros<bool>(shape).size();
  std::vector<int> values(size);
  for (std::int64_t i = 0; i < size; ++i) values[i] = static_cast<int>(i * 7919 % 251);
  return Array(values, shape).to(Target::interpreter).astype(type);
}

void check_on_cuda(const Array<>& input, const std::function<Array<>(const Array<>&)>& compute) {
  CAPTURE(input.shape());
  CHECK(identical(values_of(compute(input.to(Target::cuda))), values_of(compute(input))));
}

TEST_CASE("transposed inputs, in whole and partial squares") {
  const auto copied = [](const Array<>& a) { return a.transpose().copy(); };
  for (const Shape& shape : {Shape{32, 32}, {33, 95}, {97, 64}, {31, 70}})
    check_on_cuda(scattered(shape), copied);
  for (const DType type : {DType::bool_, DType::uint8, DType::int64})
    check_on_cuda(scattered({70, 45}, type), copied);

  check_on_cuda(scattered({67, 67}), [](const Array<>& a) {
    const Array<> backwards = a(slice({}, {}, -1)).transpose();
    return make_complex(a, a + 1).copy().transpose() + backwards * a + a(0);
  });
  check_on_cuda(scattered({3, 40, 50}),
                [](const Array<>& a) { return a.transpose({0, 2, 1}) + 1; });
}

TEST_CASE("a transposed span is updated in place") {
  constexpr int side = 70;
  constexpr std::size_t size = std::size_t{side} * side;
  Application application;
  const Span<int> memory = application.upload(counting(size), Target::cuda);
  const Span<int> columns(memory.data(), {side, side}, {1, side}, Target::cuda);
  const Array<int> places = Array(counting(size), {side, side}).to(Target::cuda);
  const Array<int> mirrored = places.transpose().copy();
  (borrow(columns) + mirrored).copy_to(columns);
  CHECK(Application::download(memory) == counting(size, 0, 2));
}

TEST_CASE("columns whose subgroups are coalesced, whole and in pieces") {
  for (const Shape& shape : {Shape{64, 2}, {9001, 3}, {700, 7}, {2001, 20}, {600, 45}, {300, 33}})
    check_on_cuda(scattered(shape), [](const Array<>& a) { return sum(a, 0); });
  check_on_cuda(scattered({5, 101, 3}), [](const Array<>& a) { return argmax(a, 1); });
  check_on_cuda(scattered({4, 1100, 5}, DType::float64),
                [](const Array<>& a) { return sum(a(slice(), slice(1, {})), {0, 1}); });
  check_on_cuda(scattered({520, 11}), [](const Array<>& a) { return a - max(a, 0); });
  check_on_cuda(scattered({20'000, 2}), [](const Array<>& a) { return cumsum(a, 0); });
}

TEST_CASE("tiles of scans that hold several rows, along and across the memory") {
  const auto along = [](int axis) { return [axis](const Array<>& a) { return cumsum(a, axis); }; };
  for (const Shape& shape : {Shape{300, 2}, {257, 15}, {130, 16}, {35, 128}, {3, 1920}})
    check_on_cuda(scattered(shape), along(1));
  // The longest have more tiles than one tile watches.
  for (const Shape& shape : {Shape{7, 300}, {3000, 3}, {1100, 515}, {16'001, 9}})
    check_on_cuda(scattered(shape), along(0));
  check_on_cuda(scattered({5, 1000, 3}, DType::int8), along(1));
  check_on_cuda(scattered({90, 4, 5}, DType::float64), along(1));
  for (const int axis : {0, 1}) {
    check_on_cuda(scattered({500, 37}),
                  [&](const Array<>& a) { return cumsum(a.transpose() + a(slice(), 0), axis); });
  }
}

TEST_CASE("so do tiles of windows") {
  const auto check = [](const Shape& shape, int window, int axis) {
    check_on_cuda(scattered(shape), [&](const Array<>& a) {
      return stack({rolling_mean(a, window, axis), rolling_max(a * a(0, 1) - a, window, axis)});
    });
  };
  check({130, 17}, 17, 1);
  check({35, 100}, 31, 1);
  check({300, 37}, 17, 0);
  check({2000, 3}, 40, 0);
  for (const int window : {320, 321}) check({700, 9}, window, 0);
  check_on_cuda(scattered({37, 300}, DType::int32),
                [](const Array<>& a) { return rolling_sum(a.transpose(), 20, 0); });
}

}  // namespace
}  // namespace onepass::test
