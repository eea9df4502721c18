// The stand-in runs work as late as it may, so a missing wait gives a wrong result there.
#include "data/exchange/producer.hpp"
#include "runtime/cuda/application.hpp"

namespace onepass::test {
namespace {

using detail::cuda::Address;

constexpr std::size_t count = 1000;
constexpr std::size_t bytes = count * sizeof(int);

Address address_of(const void* data) { return reinterpret_cast<Address>(data); }

TEST_SUITE("device tensors" * doctest::skip(default_target() != Target::cuda)) {
  TEST_CASE("an import is read after the producer's stream, which may then go") {
    Application application;
    for (const int kind : {dlpack::device::cuda, dlpack::device::cuda_managed}) {
      const Target target = application.new_stream();
      const Span<int> memory = application.upload(counting(count), target);
      Producer producer(memory.data(), {count});
      producer->device = {kind, 0};
      const Stats before = stats();
      const Array<int> array = producer.lend(target.stream());
      CHECK(array.target() == target);
      application.destroy_stream(target);

      const Array<int> moved = array.to(application.new_stream());
      const Array<int> result = moved + 1;
      CHECK(Application::download(result.span()) == counting(count, 1));
      CHECK(moved.span().data() == memory.data());
      CHECK(stats().bytes_to_device == before.bytes_to_device);
      CHECK(stats().bytes_to_host == before.bytes_to_host);
    }
  }

  TEST_CASE("the producer gets its memory back only when queued work has read it") {
    Application application;
    for (const Target target : {Target::cuda, application.new_stream()}) {
      const Span<int> memory = application.upload(counting(count), target);
      synchronize(target);
      Producer producer(memory.data(), {count});
      producer->device = {dlpack::device::cuda, 0};
      const Target other = application.new_stream();
      const std::span<int> zeros = application.pinned(std::vector(count, 0));
      producer.on_return = [&] {
        driver().cuMemcpyHtoDAsync_v2(address_of(memory.data()), zeros.data(), bytes,
                                      other.stream());
        driver().cuStreamSynchronize(other.stream());
      };
      const Array<int> result = producer.lend(target.stream()) + 1;
      eval(result);
      CHECK(producer.returns == 1);
      CHECK(result.to_vector() == counting(count, 1));
    }
  }

  TEST_CASE("an export is ready on the consumer's stream, and reused only after its work") {
    Application application;
    for (const Target consumer : {Target::cuda, application.new_stream()}) {
      Array<int> array = Array(counting(count)).to(application.new_stream()) + 1;
      DLPackPtr<> tensor = to_dlpack(array.to(consumer));
      const void* data = tensor->dl_tensor.data;
      auto* copy = static_cast<int*>(application.allocate(bytes));
      REQUIRE(driver().cuMemcpyDtoDAsync_v2(address_of(copy), address_of(data), bytes,
                                            consumer.stream()) == 0);
      tensor.reset();
      array.assign({slice({}, 10)}, 0);
      CHECK(array.span().data() == data);
      CHECK(array.item(0) == 0);
      CHECK(Application::download(Span(copy, {count}, consumer)) == counting(count, 1));
    }
  }

  TEST_CASE("misaligned device memory is copied on the device") {
    Application application;
    const Target target = application.new_stream();
    Producer producer(application.upload({0x100, 0x200, 0}, target).data(), {2});
    producer->device = {dlpack::device::cuda, 0};
    producer->byte_offset = 1;
    CHECK(holds(producer.lend(target.stream()) * 2, {2, 4}));
  }

  TEST_CASE("pinned memory is host memory") {
    Application application;
    const std::span<int> memory = application.pinned({1, 2});
    Producer producer(memory.data(), {2});
    producer->device = {dlpack::device::cuda_pinned, 0};
    const Array<int> array = producer.lend();
    CHECK(host_address(array) == memory.data());
    CHECK(holds(array * 2, {2, 4}));
  }

  TEST_CASE("a tensor names its device") {
    const Target last = Target::cuda.device(available(Target::cuda.device(1)) ? 1 : 0);
    DLPackPtr<> tensor = to_dlpack(Array{1, 2}.to(last));
    CHECK(tensor->dl_tensor.device.device_id == last.device());
    const Array<> back = from_dlpack(std::move(tensor));
    CHECK(back.target() == last);
    CHECK(holds(back * 2, {2, 4}));
  }
}

}  // namespace
}  // namespace onepass::test
