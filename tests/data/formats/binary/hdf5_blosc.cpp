// What pandas wrote with each of Blosc's codecs. fixtures/make.py says what is in the file.
#include <hdf5.h>

#include "data/formats/binary/files.hpp"

namespace onepass::test {
namespace {

constexpr const char* blosc_file = FIXTURES "pandas_blosc.h5";
constexpr H5Z_filter_t blosc = 32001;

Table blosc_frame() {
  std::vector<std::int64_t> numbers;
  std::vector<std::string> texts;
  for (int i = 0; i < 300; ++i) {
    numbers.push_back(std::int64_t{i} * i);
    texts.push_back(fmt::format("t{}", i % 7));
  }
  Table table;
  table.set("n", Array<std::int64_t>(numbers));
  table.set("text", Text(texts));
  return table;
}

TEST_CASE("both layouts of pandas, with Blosc") {
  for (const char* key : {"fixed/blosc", "fixed/zstd", "table/blosc", "table/lz4", "table/lz4hc",
                          "table/zlib", "table/zstd"}) {
    CAPTURE(key);
    CHECK(same(read_hdf5(blosc_file, {.key = key}), blosc_frame()));
    CHECK(same(scan_hdf5(blosc_file, {.key = key}).with_memory_budget(20'000).collect(),
               blosc_frame()));
  }
  CHECK(same(read_hdf5(blosc_file, {.key = "table/lz4", .plugins = true}), blosc_frame()));
  CHECK(same(read_hdf5(blosc_file, {.key = "checked"}), blosc_frame().select({"n"})));
}

TEST_CASE_FIXTURE(EmptyFolder, "a damaged Blosc chunk is named") {
  const hid_t file = H5Fopen(blosc_file, H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, "table/zstd/table", H5P_DEFAULT);
  const hsize_t origin = 0;
  unsigned skipped = 0;
  haddr_t address = 0;
  hsize_t size = 0;
  REQUIRE(H5Dget_chunk_info_by_coord(dataset, &origin, &skipped, &address, &size) >= 0);
  for (const hid_t id : {dataset, file}) H5Idec_ref(id);

  // The unpacked size, made smaller and far larger; the packed size; and where a block starts.
  for (const int place : {5, 7, 12, 18}) {
    std::string bytes = bytes_of(blosc_file);
    bytes[address + place] ^= 0x40;
    std::ofstream("a.h5") << bytes;
    CHECK_RAISES(IoError, "a.h5: one of its Blosc chunks is damaged",
                 read_hdf5("a.h5", {.key = "table/zstd"}));
  }
}

TEST_CASE("the application's libhdf5 keeps the filters that it had") {
  const auto abilities = [] {
    unsigned flags = 0;
    H5E_BEGIN_TRY { H5Zget_filter_info(blosc, &flags); }
    H5E_END_TRY
    return flags;
  };
  H5E_BEGIN_TRY { H5Zunregister(blosc); }
  H5E_END_TRY
  CHECK(read_hdf5(blosc_file, {.key = "table/lz4"}).rows() == 300);
  CHECK(abilities() == 0);

  const auto fail = [](unsigned, std::size_t, const unsigned*, std::size_t, std::size_t*,
                       void**) -> std::size_t { return 0; };
  const H5Z_class2_t own{H5Z_CLASS_T_VERS, blosc, 1, 1, "own", nullptr, nullptr, fail};
  REQUIRE(H5Zregister(&own) >= 0);
  CHECK_RAISES(IoError, "filter returned failure", read_hdf5(blosc_file, {.key = "table/lz4"}));
  CHECK((abilities() & H5Z_FILTER_CONFIG_ENCODE_ENABLED) != 0);
  H5Zunregister(blosc);
}

}  // namespace
}  // namespace onepass::test
