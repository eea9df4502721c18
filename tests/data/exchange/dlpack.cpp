#include <cstring>

#include "data/exchange/producer.hpp"

namespace onepass::test {
namespace {

TEST_CASE("every type goes out and comes back in the same memory") {
  std::vector<DType> types(real_types.begin(), real_types.end());
  types.insert(types.end(), {DType::complex64, DType::complex128, DType::float16, DType::bfloat16});
  for (const DType type : types) {
    CAPTURE(type);
    const Array<> array = array_of(type, {1, 0, 0, 1});
    const void* address = to_dlpack(array)->dl_tensor.data;
    const Stats before = stats();
    const Array<> versioned = from_dlpack(to_dlpack(array));
    const Array<> legacy = from_dlpack(to_legacy_dlpack(versioned));
    CHECK(to_dlpack(legacy)->dl_tensor.data == address);
    CHECK(stats().launches == before.launches);
    CHECK(stats().bytes_to_device == before.bytes_to_device);
    CHECK(stats().bytes_to_host == before.bytes_to_host);
    CHECK(holds(legacy, type, {1, 0, 0, 1}));
  }
}

TEST_CASE("the halves have DLPack's codes") {
  for (const auto& [type, code] : {std::pair{DType::float16, 2}, {DType::bfloat16, 4}}) {
    const DLDataType given = to_dlpack(array_of(type, {1}))->dl_tensor.dtype;
    CHECK(given.code == code);
    CHECK(given.bits == 16);
  }
}

TEST_CASE("a view is exported with its strides, as read-only") {
  const Array<int> matrix{{1, 2, 3}, {4, 5, 6}};
  const DLPackPtr<> view = to_dlpack(matrix.transpose()(slice({}, {}, -1)));
  const DLTensor& tensor = view->dl_tensor;
  CHECK(view->version.major == 1);
  CHECK(view->flags == dlpack::read_only);
  CHECK(tensor.device.device_type ==
        (default_target() == Target::cuda ? dlpack::device::cuda : dlpack::device::cpu));
  REQUIRE(tensor.ndim == 2);
  CHECK(Shape{tensor.shape[0], tensor.shape[1]} == Shape{3, 2});
  CHECK(Shape{tensor.strides[0], tensor.strides[1]} == Shape{-1, 3});
  CHECK(tensor.data == matrix.span().data() + 2);
}

TEST_CASE("generated, 0-d and empty arrays are exported") {
  CHECK(holds(from_dlpack(to_dlpack(arange(3))), {0, 1, 2}));
  CHECK(holds(from_dlpack(to_dlpack(full({2}, 7))), {7, 7}));
  const Array<> total = from_dlpack(to_dlpack(sum(Array{1, 2})));
  CHECK(total.shape().empty());
  CHECK(holds(total, {3}));
  CHECK(to_dlpack(zeros<float>({0, 3}))->dl_tensor.data == nullptr);
  CHECK(from_dlpack(to_dlpack(zeros<float>({0, 3}))).shape() == Shape{0, 3});
}

TEST_CASE("an export never points into borrowed memory") {
  std::vector own{1, 2, 3};
  DLPackPtr<> tensor = to_dlpack(borrow(own)(slice(1, {})));
  own.assign(3, 0);
  CHECK(holds(from_dlpack(std::move(tensor)), {2, 3}));
}

/// Each would write to the array's memory, if that were its own.
const std::vector<std::function<void(Array<int>&)>>& updates() {
  static const std::vector<std::function<void(Array<int>&)>> all{
      [](Array<int>& a) { eval(a *= 0); },
      [](Array<int>& a) { a.assign({0}, 0); },
      [](Array<int>& a) { jit([](View<int, 1> v) { v[grid<1>()] = 0; }).over(4)(a); },
      [](Array<int>& a) {
        a = a.to(a.target() == Target::interpreter ? on_host() : Target::interpreter);
        a.assign({0}, 0);
      },
  };
  return all;
}

TEST_CASE("exported memory outlives its array, and is never written") {
  for (const auto& update : updates()) {
    Array<int> array = Array{0, 1, 2, 3} + 1;
    DLPackPtr<> tensor = to_dlpack(array);
    update(array);
    CHECK(array.item(0) == 0);
    array = {};
    CHECK(holds(from_dlpack(std::move(tensor)), {1, 2, 3, 4}));
  }
}

TEST_CASE("memory is reused in place again once the tensor is gone") {
  Array<int> array = Array{0, 1, 2, 3} + 1;
  const void* address = to_dlpack(array)->dl_tensor.data;
  array.assign({0}, 9);
  CHECK(array.span().data() == address);
}

TEST_CASE("imported memory is never written") {
  for (const auto& update : updates()) {
    std::vector values{1, 2, 3, 4};
    Producer producer(values.data(), {4});
    Array<int> array = producer.lend();
    update(array);
    CHECK(array.item(0) == 0);
    CHECK(values == std::vector{1, 2, 3, 4});
    CHECK(producer.returns == 1);
  }
}

TEST_CASE("the deleter runs when the last user goes") {
  std::vector values{1, 2, 3, 4};
  Producer producer(values.data(), {4});
  Array<int> view = producer.lend()(slice(1, {}));
  CHECK(view.target() == default_target());
  CHECK(host_address(view) == values.data() + 1);
  DLPackPtr<> passed_on = to_dlpack(view.to(on_host()));
  const Array<int> pending = view * 2;
  view = {};
  CHECK(holds(pending, {4, 6, 8}));
  CHECK(producer.returns == 0);
  passed_on.reset();
  CHECK(producer.returns == 1);
}

TEST_CASE("any layout is imported") {
  std::vector values{0, 1, 2, 3, 4, 5};
  const auto read = [&](const Shape& shape, const Shape& strides, std::size_t first) {
    Producer producer(values.data(), shape, strides);
    producer->byte_offset = first * sizeof(int);
    const Array<int> array = producer.lend();
    CHECK(array.shape() == shape);
    CHECK(host_address(array) == values.data() + first);
    CHECK((array + 0).to_vector() == array.to_vector());
    return array.to_vector();
  };
  CHECK(read({2, 2}, {}, 1) == std::vector{1, 2, 3, 4});
  CHECK(read({3, 2}, {1, 3}, 0) == std::vector{0, 3, 1, 4, 2, 5});
  CHECK(read({2, 2}, {-3, 2}, 3) == std::vector{3, 5, 0, 2});
  CHECK(read({2, 2}, {0, -1}, 5) == std::vector{5, 4, 5, 4});
  CHECK(read({2, 3}, {1, 1}, 0) == std::vector{0, 1, 2, 1, 2, 3});
  CHECK(read({1, 2}, {INT64_MIN, 1}, 0) == std::vector{0, 1});
  CHECK(read({}, {}, 4) == std::vector{4});
}

TEST_CASE("an empty or misaligned tensor is given back at once") {
  Producer empty(nullptr, {2, 0});
  const Array<int> nothing = empty.lend();
  CHECK(nothing.shape() == Shape{2, 0});
  CHECK(empty.returns == 1);

  alignas(int) std::array<char, 13> bytes{};
  std::memcpy(bytes.data() + 1, std::array{7, 8, 9}.data(), 12);
  Producer odd(bytes.data(), {3}, {-1});
  odd->byte_offset = 9;
  const Array<int> copied = odd.lend();
  CHECK(odd.returns == 1);
  CHECK(holds(copied + 1, {10, 9, 8}));
}

TEST_CASE("a tensor may lack a deleter") {
  int value = 5;
  Producer producer(&value, {1});
  producer.managed.deleter = nullptr;
  CHECK(holds(producer.lend(), {5}));
}

TEST_CASE("a tensor that is refused is given back, once") {
  int value = 0;
  const auto import_with = [&](const std::function<void(Producer&)>& change) {
    Producer producer(&value, {1});
    change(producer);
    try {
      static_cast<void>(producer.lend());
    } catch (const Error&) {
      CHECK(producer.returns == 1);
      throw;
    }
  };
  const auto import_as = [&](DLDataType type) {
    import_with([&](Producer& p) { p->dtype = type; });
  };
  CHECK_RAISES(TypeError, "no float8", import_as({dlpack::code::floating, 8, 1}));
  CHECK_RAISES(TypeError, "no bfloat32", import_as({4, 32, 1}));
  CHECK_RAISES(TypeError, "8-bit type of code 10", import_as({10, 8, 1}));
  CHECK_RAISES(TypeError, "4 lanes", import_as({dlpack::code::floating, 32, 4}));
  CHECK_RAISES(ValueError, "DLPack 2.1",
               import_with([](Producer& p) { p.managed.version.major = 2; }));
  CHECK_RAISES(DeviceError, "type 10", import_with([](Producer& p) { p->device = {10, 0}; }));
  CHECK_THROWS_AS(import_with([](Producer& p) { p->device = {dlpack::device::cuda, 99}; }),
                  DeviceError);
  CHECK_RAISES(ValueError, "null", import_with([](Producer& p) { p->data = nullptr; }));
  CHECK_RAISES(ValueError, "null", import_with([](Producer& p) { p->shape = nullptr; }));
  CHECK_RAISES(ShapeError, "negative", import_with([](Producer& p) { p.shape[0] = -1; }));
  CHECK_RAISES(ShapeError, "axes", import_with([](Producer& p) { p->ndim = -1; }));
  CHECK_RAISES(LimitError, "axes", import_with([](Producer& p) { p->ndim = 1000; }));
  CHECK_RAISES(LimitError, "overflow", import_with([](Producer& p) { p.shape[0] = INT64_MAX; }));
  CHECK_RAISES(ValueError, "null", from_dlpack(DLPackPtr<>()));
}

TEST_CASE("an export reports the errors of the work behind it") {
  CHECK_RAISES(IndexError, "index 5", to_dlpack(take(Array{1, 2}, Array{5})));
}

}  // namespace
}  // namespace onepass::test
