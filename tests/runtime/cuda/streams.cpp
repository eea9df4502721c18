// The application's own streams and device memory. The stand-in runs work as late as it may, so a
// missing wait gives a wrong result there.
#include <thread>

#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

constexpr std::size_t count = 1000;

Array<int> queued_on(Target target, const Array<int>& values) {
  Array<int> result = vectorize<int(int)>([](auto x) { return x + 1; }, target)(values);
  eval(result);
  return result;
}

TEST_CASE("an array goes from stream to stream") {
  Application application;
  const Target legacy = Target::cuda.stream(reinterpret_cast<void*>(1));
  const Target per_thread = Target::cuda.stream(reinterpret_cast<void*>(2));
  const std::array targets{Target::cuda, legacy, per_thread, application.new_stream(),
                           application.new_stream(0)};
  Array<int> values(counting(count));
  for (const Target from : targets) {
    for (const Target to : targets) values = queued_on(to, queued_on(from, values));
  }
  CHECK(values.to_vector() == counting(count, 50));
  CHECK(driver().cuCtxSynchronize() == 0);
}

TEST_CASE("memory is overwritten only after another stream has read it") {
  Application application;
  Array<int> values = queued_on(application.new_stream(), Array(counting(count)));
  const Array<int> read = queued_on(application.new_stream(), values);
  values *= 0;
  CHECK(values.to_vector() == std::vector(count, 0));
  CHECK(read.to_vector() == counting(count, 2));
}

TEST_CASE("also if two threads have raced to read it") {
  on_stand_in([] {
    Application application;
    const std::array targets{Target::cuda, application.new_stream(), application.new_stream()};
    const Target of_writer = application.new_stream();
    for (const Target of_last_use : targets) {
      for (const Target of_winner : targets) {
        for (const Target of_loser : targets) {
          Array<int> values = queued_on(of_writer, Array(counting(count)));
          const void* const address = values.span().data();
          static_cast<void>(queued_on(of_last_use, values).item(0));
          Array<int> of_thread;
          stand_in().before_call("cuLaunchKernel", [&] {
            const std::jthread winner([&] { of_thread = queued_on(of_winner, values); });
          });
          const Array<int> own = queued_on(of_loser, values);
          values *= 0;
          CHECK(values.span().data() == address);
          CHECK(values.item(0) == 0);
          CHECK(of_thread.item(0) == 2);
          CHECK(own.item(0) == 2);
        }
      }
    }
  });
}

TEST_CASE("a kernel works on the application's memory in its stream, and is timed there") {
  Application application;
  const Target gpu = application.new_stream();
  const auto quantise = jit(
      [](View<const int, 2> in, View<int, 2> out) {
        auto [x, y] = grid<2>();
        out(y, x) = cast<std::uint8_t>(85 * in(y, x));
      },
      gpu);
  const Span<int> pixels = application.upload({0, 1, 2, 3}, gpu);
  const Span<int> out = application.upload({9, 9, 9, 9}, gpu);
  const Stats before = stats();
  const Profile profile;
  quantise.over(2, 2)(Span(pixels.data(), {2, 2}, gpu), Span(out.data(), {2, 2}, gpu));
  CHECK(Application::download(out) == std::vector{0, 85, 170, 255});
  CHECK(stats().bytes_to_device == before.bytes_to_device);
  CHECK(stats().bytes_to_host == before.bytes_to_host);
  application.destroy_stream(gpu);
  CHECK(profile.report().find("GPU ms") != std::string::npos);
}

TEST_CASE("an array outlives its stream") {
  Application application;
  for (const std::size_t length : {count, 100 * count}) {
    const Target target = application.new_stream();
    const Array<int> read = queued_on(target, Array(counting(length)));
    const Array<int> used = queued_on(target, read);
    const Array<int> dropped = queued_on(target, used);
    application.destroy_stream(target);
    CHECK(read.item(-1) == length);
    CHECK(read.to_vector() == counting(length, 1));
    CHECK((used.to(Target::cuda) + 1).to_vector() == counting(length, 3));
  }
  CHECK(driver().cuCtxSynchronize() == 0);
}

TEST_CASE("a new stream with the handle of a destroyed one waits for that one's work") {
  Application application;
  const Target first = application.new_stream();
  const Array<int> made = queued_on(first, Array(counting(count)));
  application.destroy_stream(first);
  const Target second = application.new_stream();
  CHECK(queued_on(second, made).to_vector() == counting(count, 2));
}

TEST_CASE("streams that share no array do not wait for each other") {
  on_stand_in([] {
    Application application;
    // Work on the default stream would tie streams of the second kind together.
    for (const unsigned flags : {detail::cuda::stream_non_blocking, 0U}) {
      const Target slow = application.new_stream(flags);
      const Target quick = application.new_stream(flags);
      stand_in().reset_counters();
      static_cast<void>(queued_on(slow, Array(counting(7 * count))));
      CHECK(queued_on(quick, Array(counting(count))).item(0) == 1);
      CHECK(stand_in().counters().global_bytes_stored == count * sizeof(int));
      synchronize(slow);
      CHECK(stand_in().counters().global_bytes_stored == 8 * count * sizeof(int));
    }
  });
}

TEST_CASE("device spans are read and written in the order of their own streams") {
  Application application;
  const std::array targets{Target::cuda, application.new_stream(), application.new_stream()};
  const Stats before = stats();
  for (const Target of_input : targets) {
    for (const Target of_output : targets) {
      for (const Target of_kernel : targets) {
        const auto twice = vectorize<int(int)>([](auto x) { return 2 * x; }, of_kernel);
        const Span<int> input = application.upload(counting(count), of_input);
        const Span<int> output = application.upload(std::vector(count, -1), of_output);
        twice(borrow(input)).copy_to(output);
        CHECK(Application::download(output) == counting(count, 0, 2));
      }
    }
  }
  CHECK(stats().bytes_to_device == before.bytes_to_device);
  CHECK(stats().bytes_to_host == before.bytes_to_host);
}

TEST_CASE("a device span is updated in place") {
  Application application;
  const Span<int> own = application.upload(counting(5 * count), application.new_stream());
  (borrow(own) * 3).copy_to(own);
  CHECK(borrow(own).to_vector() == counting(5 * count, 0, 3));
}

TEST_CASE("an array's span is ready in the order of its stream") {
  Application application;
  const Array<int> values = Array(counting(count)).to(application.new_stream()) + 1;
  CHECK(Application::download(values.span()) == counting(count, 1));
  const Array<int> moved = (values + 1).to(application.new_stream());
  CHECK(Application::download(moved.span()) == counting(count, 2));
}

}  // namespace
}  // namespace onepass::test
