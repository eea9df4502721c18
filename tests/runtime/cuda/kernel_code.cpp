// Array kernels: that they are right in every form, and what predicts their speed on a card.
#include <regex>

#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

constexpr int channels = 8;
using Columns = std::vector<Array<std::int64_t>>;

/// Column c holds c, c + 1, ...
Columns stored_columns(int count, std::int64_t rows, Target target) {
  Columns columns;
  for (std::int64_t c = 0; c < count; ++c) columns.push_back(Array(counting(rows, c)).to(target));
  return columns;
}

/// For each eight columns: the sums of the first four, of the last four, and of all.
Columns channel_sums(const Columns& columns) {
  Columns sums;
  for (auto tile = columns.begin(); tile != columns.end(); tile += channels) {
    for (const auto& [first, end] : {std::pair{0, 4}, {4, 8}, {0, 8}})
      sums.push_back(std::accumulate(tile + first + 1, tile + end, tile[first]));
  }
  return sums;
}

void check_channel_sums(const Columns& sums) {
  const auto rows = static_cast<std::size_t>(sums[0].size());
  for (std::int64_t tile = 0; 3 * tile < std::ssize(sums); ++tile) {
    REQUIRE(sums[3 * tile].to_vector() == counting<std::int64_t>(rows, 32 * tile + 6, 4));
    REQUIRE(sums[3 * tile + 1].to_vector() == counting<std::int64_t>(rows, 32 * tile + 22, 4));
    REQUIRE(sums[3 * tile + 2].to_vector() == counting<std::int64_t>(rows, 64 * tile + 28, 8));
  }
}

bool last_ptx_has(const char* text) {
  return stand_in().last_module().ptx.find(text) != std::string::npos;
}

/// Its parameters hold only 4 KiB, so larger tables are read from memory, at a cost in registers.
bool is_from_nvrtc_12_0() { return last_ptx_has(".version 8.0"); }

/// The work is one launch that reads and writes just these bytes, in whole sectors.
void check_traffic(const std::function<void()>& work, std::uint64_t loaded, std::uint64_t stored) {
  constexpr std::uint64_t sector_bytes = 32;
  synchronize();
  stand_in().reset_counters();
  work();
  CHECK(stand_in().counters().host_waits == 0);
  synchronize();
  const cuda_sim::Counters counted = stand_in().counters();
  CHECK(counted.launches == 1);
  CHECK(counted.global_bytes_stored == stored);
  CHECK(counted.store_sectors * sector_bytes == stored);
  CHECK(counted.local_accesses == 0);
  if (is_from_nvrtc_12_0()) return;
  CHECK(counted.global_bytes_loaded == loaded);
  CHECK(counted.load_sectors * sector_bytes == loaded);
}

/// The most 16-byte read-only loads that the last kernel makes with no store between them.
int wide_loads_in_flight() {
  const std::regex wide_load(R"(ld\.global\.nc\.(v4\..32|v2\..64))");
  std::istringstream ptx(stand_in().last_module().ptx);
  int most = 0;
  int run = 0;
  for (std::string line; std::getline(ptx, line);) {
    if (line.find("st.") != std::string::npos) run = 0;
    if (std::regex_search(line, wide_load)) most = std::max(most, ++run);
  }
  return most;
}

void check_no_stack() {
  const cuda_sim::LoadedModule module = stand_in().last_module();
  CHECK(module.is_cubin);
  if (is_from_nvrtc_12_0()) return;
  CHECK(module.stack_bytes == 0);
  // So at least half of a multiprocessor's threads are resident.
  CHECK((module.registers > 0 && module.registers <= 64));
}

void check_multiply(Target target) {
  constexpr std::uint64_t count = 10'000;
  const Array<float> a = Array(counting<float>(count)).to(target);
  const Array<float> b = Array(std::vector<float>(count, 3)).to(target);
  const Array<float> product = a * b;
  check_traffic([&] { eval(product); }, 2 * count * sizeof(float), count * sizeof(float));
  CHECK(wide_loads_in_flight() >= 4);
  CHECK(last_ptx_has("st.global.v4"));
  CHECK(product.to_vector() == counting<float>(count, 0, 3));
}

void check_counters(Target target) {
  constexpr std::uint64_t rows = 600;
  constexpr std::uint64_t column_bytes = rows * sizeof(std::int64_t);
  const Columns columns = stored_columns(640, rows, target);
  const Columns sums = channel_sums(columns);
  check_traffic([&] { eval(sums); }, 640 * column_bytes, 240 * column_bytes);
  CHECK(wide_loads_in_flight() >= channels);
  CHECK(last_ptx_has("st.global.v4"));
  check_channel_sums(sums);
}

TEST_CASE("halves move in packs of 16 bytes") {
  on_stand_in({as_h100}, [] {
    constexpr std::uint64_t count = 10'000;
    for (const DType type : half_types) {
      const Array<> a = array_of(type, Values(count, 3)).to(Target::cuda);
      const Array<> b = array_of(type, Values(count, 5)).to(Target::cuda);
      const Array<> product = (a * b).astype(type);
      check_traffic([&] { eval(product); }, 4 * count, 2 * count);
      check_no_stack();
      CHECK(wide_loads_in_flight() >= 4);
      CHECK(last_ptx_has("st.global.v4"));
      CHECK(holds(product, Values(count, 15)));
    }
  });
}

TEST_CASE("multiply and the 240 sums move each byte once, as cubin without spills") {
  on_stand_in({as_h100}, [] {
    check_multiply(Target::cuda);
    check_no_stack();
    check_counters(Target::cuda);
    check_no_stack();
  });
}

TEST_CASE("multiply and the 240 sums move each byte once, in both dialects of PTX") {
  on_stand_in([] {
    for (const int device : {0, 1}) {
      check_multiply(Target::cuda.device(device));
      check_counters(Target::cuda.device(device));
      CHECK(!stand_in().last_module().is_cubin);
    }
  });
}

TEST_CASE("the 240 sums are one launch") {
  const Columns sums = channel_sums(stored_columns(640, 1001, Target::cuda));
  const Work work;
  eval(sums);
  CHECK(work.launches() == 1);
  check_channel_sums(sums);
}

TEST_CASE("kernels with the same body and other stages are not confused") {
  for (const int tiles : {2, 3, 1}) {
    const Columns sums = channel_sums(stored_columns(tiles * channels, 10, Target::cuda));
    eval(sums);
    check_channel_sums(sums);
  }
}

TEST_CASE("a table beyond the parameter limit") {
  Application application;
  for (const Target target : {Target::cuda, application.new_stream()}) {
    const Columns sums = channel_sums(stored_columns(400 * channels, 3, target));
    const Work work;
    eval(sums);
    CHECK(work.launches() == 1);
    check_channel_sums(sums);
  }
}

void check_total_of_sums(Target target) {
  constexpr std::int64_t tiles = 20;
  constexpr std::int64_t rows = 600;
  const Columns columns = stored_columns(tiles * channels, rows, target);
  const Columns sums = channel_sums(columns);
  Array<std::int64_t> total = sums[2];
  for (std::int64_t tile = 1; tile < tiles; ++tile) total += sums[3 * tile + 2];
  const Work work;
  eval(sums, total);
  CHECK(work.launches() == 1);
  check_channel_sums(sums);
  constexpr std::int64_t count = tiles * channels;
  CHECK(total.to_vector() == counting(rows, count * (count - 1) / 2, count));
}

TEST_CASE("a total that ties all the sums together") { check_total_of_sums(Target::cuda); }

TEST_CASE("tied stages hand their values on through shared memory") {
  on_stand_in({as_h100}, [] {
    for (const int device : {1, 0}) {
      stand_in().reset_counters();
      check_total_of_sums(Target::cuda.device(device));
      CHECK((last_ptx_has("st.shared.v") && last_ptx_has("ld.shared.v")));
      CHECK(stand_in().counters().global_bytes_stored == sizeof(std::int64_t) * 61 * 600);
    }
    check_no_stack();
  });
}

TEST_CASE("spans at every alignment and length") {
  Application application;
  const Span<int> from = application.upload(counting(2100), Target::cuda);
  for (const int offset : {0, 1, 2, 3}) {
    for (const int count : {1, 2047, 2048, 2049}) {
      const Span<int> to = application.upload(std::vector(2100, -1), Target::cuda);
      (borrow(Span(from.data() + offset, {count}, Target::cuda)) * 2)
          .copy_to(Span(to.data() + offset / 2, {count}, Target::cuda));
      std::vector expected(2100, -1);
      std::ranges::copy(counting(count, 2 * offset, 2), expected.begin() + offset / 2);
      CHECK(Application::download(to) == expected);
    }
  }
}

TEST_CASE("offsets beyond 31 bits") {
  constexpr std::int64_t stride = std::int64_t{1} << 30;
  Application application;
  auto* bytes = static_cast<std::uint8_t*>(application.allocate(2 * stride + 1));
  const Span sparse(bytes, {3}, {stride}, Target::cuda);
  arange<std::uint8_t>(1, 4).copy_to(sparse);
  jit([](View<std::uint8_t> view) { view[grid<1>()] += 10; }).over(3)(sparse);
  CHECK(holds(borrow(sparse) + 0, {11, 12, 13}));
  CHECK(holds(borrow(Span(bytes + 2 * stride, {1}, Target::cuda)), {13}));
}

TEST_CASE("blocks stride over more tiles than the grid has") {
  on_stand_in([] {
    // The stand-in's grids stop at 2,048 blocks, and a tile of this kernel has 1,024 elements.
    constexpr std::int64_t count = std::int64_t{2048} * 1024 + 1025;
    const Array<std::int64_t> indices = arange(count).to(Target::cuda);
    CHECK(indices.to_vector() == counting<std::int64_t>(count));
  });
}

TEST_CASE("products and sums are fused only for fast_math") {
  on_stand_in([] {
    const auto body = [](auto x) { return x * x - 1.0F; };
    const float x = 1 + 0x1p-13F;
    const Array<float> input = Array<float>{x}.to(Target::cuda);
    CHECK(vectorize<float(float)>(body)(input).item() == 0x1p-12F);
    CHECK(last_ptx_has("mul.rn.f32"));
    eval(vectorize<float(float)>(body, {.fast_math = true})(input));
    CHECK(!last_ptx_has("mul.rn.f32"));
  });
}

}  // namespace
}  // namespace onepass::test
