#include <hdf5.h>

#include <filesystem>

#include "capped.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// None of its chunks is written.
void add_doubles(hid_t file, const char* name, const std::vector<hsize_t>& shape) {
  const auto rank = static_cast<int>(shape.size());
  const std::vector<hsize_t> chunk(shape.size(), 1000);
  const hid_t space = H5Screate_simple(rank, shape.data(), nullptr);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(creation, rank, chunk.data());
  H5Dclose(H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  H5Pclose(creation);
  H5Sclose(space);
}

void write_unwritten(const char* name, hsize_t rows) {
  const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  add_doubles(file, name, {rows});
  H5Fclose(file);
}

TEST_CASE("an HDF5 file that declares terabytes is refused") {
  capped({}, [] {
    write_unwritten("x", hsize_t{1} << 40);
    CHECK_RAISES(LimitError, "a.h5: its columns declare 8796093022208 bytes", read_hdf5("a.h5"));
    CHECK_RAISES(LimitError, "256 GiB and 65536 times", scan_hdf5("a.h5"));

    // A file of this size might really hold them.
    std::filesystem::resize_file("a.h5", 1 << 30);
    CHECK(scan_hdf5("a.h5").names() == std::vector<std::string>{"x"});
    CHECK_RAISES(LimitError, "use scan_hdf5", read_hdf5("a.h5"));

    write_unwritten("x", 1'000'000);
    CHECK(read_hdf5("a.h5").rows() == 1'000'000);
  });
}

TEST_CASE("types that are nested too deeply are refused") {
  capped({}, [] {
    hid_t type = H5Tcopy(H5T_NATIVE_INT);
    for (int depth = 0; depth < 40; ++depth) {
      const hid_t outer = H5Tcreate(H5T_COMPOUND, sizeof(int));
      H5Tinsert(outer, "x", 0, type);
      H5Tclose(std::exchange(type, outer));
    }
    const hsize_t rows = 1;
    const hid_t space = H5Screate_simple(1, &rows, nullptr);
    const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t data = H5Dcreate2(file, "t", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (const hid_t id : {data, file, space, type}) H5Idec_ref(id);
    CHECK_RAISES(IoError, "nested too deeply", read_hdf5("a.h5", {.key = "t"}));
  });
}

TEST_CASE("a frame that declares a billion columns is refused") {
  capped({}, [] {
    std::filesystem::copy_file(FIXTURES "pandas.h5", "a.h5");
    const hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    REQUIRE(H5Ldelete(file, "fixed/frame/block0_items", H5P_DEFAULT) >= 0);
    add_doubles(file, "fixed/frame/block0_items", {1'000'000'000});
    H5Fclose(file);
    CHECK_RAISES(LimitError, "1000000000 columns are over the limit of 4194304",
                 read_hdf5("a.h5", {.key = "fixed/frame"}));
  });
}

}  // namespace
}  // namespace onepass::test
