// Files from other programs. fixtures/make.py says what is in them.
#include <hdf5.h>

#include "data/formats/binary/files.hpp"

using namespace onepass;
using namespace onepass::test;

namespace {

using Integers = Array<std::int64_t>;
using Names = std::vector<std::string>;

constexpr const char* h5py = FIXTURES "h5py.h5";
constexpr const char* pandas = FIXTURES "pandas.h5";
constexpr std::int64_t second = 1'000'000'000;

Integers times(std::int64_t shift = 0) {
  return {1'577'836'800 * second + shift, INT64_MIN, shift - second};
}

Table frame() {
  Table table;
  table.set("a", Integers{1, 2, 3});
  table.set("é €", Array{0.5, 1.5, 2.5});
  table.set("b", Integers{4, 5, 6});
  table.set_time("when", times());
  table.set_time("zoned", times(-3600 * second));
  table.set("span", Integers{second, 2 * second, 3 * second});
  table.set("flag", Array{true, false, true});
  return table;
}

}  // namespace

TEST_CASE("a repeated name does not take that of a later column") {
  const EmptyFolder folder;
  const std::string path = "names.h5";
  const hid_t inner = H5Tcreate(H5T_COMPOUND, sizeof(int));
  H5Tinsert(inner, "x", 0, H5T_NATIVE_INT);
  const hid_t row = H5Tcreate(H5T_COMPOUND, 3 * sizeof(int));
  H5Tinsert(row, "at.x", 0, H5T_NATIVE_INT);
  H5Tinsert(row, "at", sizeof(int), inner);
  H5Tinsert(row, "at.x.1", 2 * sizeof(int), H5T_NATIVE_INT);
  const hsize_t rows = 1;
  const hid_t space = H5Screate_simple(1, &rows, nullptr);
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t data = H5Dcreate2(file, "t", row, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const std::array values{1, 2, 3};
  REQUIRE(H5Dwrite(data, row, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
  for (const hid_t id : {data, file, space, row, inner}) H5Idec_ref(id);

  const Table table = read_hdf5(path);
  CHECK(table.names() == Names{"at.x", "at.x.2", "at.x.1"});
  CHECK(holds(table["at.x.1"], {3}));
}

TEST_CASE("a group of datasets, in the order in which they were made") {
  Table expected;
  expected.set("swapped", Array{1, -2, 70000});
  expected.set("half", Array{0.5F, -65504.0F, 0x1p-24F});
  expected.set("flag", Array{true, false, true});
  expected.set("wave", array_of(DType::complex64, {1, 2, 3, 0, -0.0, -4}));
  expected.set("fixed", Text{"ab", "café", "café"});
  expected.set("variable", Text{"x", "", "ünï"});
  expected.set_time("when", times());
  expected.set("packed", Integers{7, 8, 9});
  expected.set("unwritten", Array<std::int16_t>{-1, -1, -1});
  expected.set("alias", expected["swapped"]);
  const Table types = read_hdf5(h5py, {.key = "types"});
  CHECK(same(types, expected));
  CHECK(types.text("fixed").dictionary().size() == 2);

  CHECK(same(read_hdf5(h5py, {.key = "/types/", .columns = {"when", "half"}}),
             expected.select({"when", "half"})));
  CHECK(same(read_hdf5(h5py, {.key = "types/half"}), expected.select({"half"})));
}

TEST_CASE("a compound dataset") {
  Table expected;
  expected.set("id", Array<std::uint8_t>{1, 2});
  expected.set("name", Text{"one", "two"});
  expected.set("at.x", Array{0.5F, 2.5F});
  expected.set("at.y", Array{1.5, 3.5});
  CHECK(same(read_hdf5(h5py, {.key = "records"}), expected));
}

TEST_CASE("both layouts of pandas") {
  for (const std::string layout : {"fixed/", "table/"}) {
    CAPTURE(layout);
    CHECK(same(read_hdf5(pandas, {.key = layout + "frame", .exclude = {"text"}}), frame()));
    CHECK(same(read_hdf5(pandas, {.key = layout + "levels"}), frame().select({"when", "a", "b"})));
    CHECK(same(read_hdf5(pandas, {.key = layout + "series"}), frame().select({"when", "a"})));

    const Table days = read_hdf5(pandas, {.key = layout + "days"});
    CHECK(days.names() == Names{"index", "0", "1"});
    CHECK(days.kind("index") == ColumnKind::time);
    CHECK(holds(days["index"], {0, 86'400 * second, 172'800 * second}));

    // An index that only counts the rows comes if it is asked for.
    CHECK(holds(read_hdf5(pandas, {.key = layout + "filtered"})["index"], {0, 2}));
    CHECK(holds(read_hdf5(pandas, {.key = layout + "frame", .columns = {"index"}})["index"],
                {0, 1, 2}));
  }
  CHECK(
      same(read_hdf5(pandas, {.key = "fixed/empty"}), frame().select({"when", "a", "b"}).head(0)));
}

TEST_CASE("pandas' text is read unless it is pickled") {
  CHECK(read_hdf5(pandas, {.key = "table/frame"}).text("text").to_vector() == Names{"x", "", "zz"});
  CHECK(read_hdf5(FIXTURES "pandas_one.h5").text("kind").to_vector() == Names{"v", "", "u"});
  CHECK_RAISES(IoError, "column \"text\" cannot be read (pandas pickled it",
               read_hdf5(pandas, {.key = "fixed/frame"}));
  CHECK_RAISES(IoError, ".exclude = {\"text\"}", read_hdf5(pandas, {.key = "fixed/frame"}));
}

TEST_CASE_FIXTURE(EmptyFolder, "what cannot be read is named, and no other file is opened") {
  std::filesystem::copy_file(h5py, "h5py.h5");
  Table other;
  other.set("x", Array{1, 2});
  write_hdf5("other.h5", other);
  std::ofstream("other.bin") << "ab";

  const auto odd = [](const Names& columns) {
    return read_hdf5("h5py.h5", {.key = "odd", .columns = columns});
  };
  CHECK(holds(odd({"good"})["good"], {1, 2}));
  CHECK_RAISES(IoError, R"(.exclude = {"external", "linked", "lzf", "matrix", "via", "virtual"})",
               odd({}));
  CHECK_RAISES(IoError, "link to another file", odd({"linked"}));
  CHECK_RAISES(IoError, "link to another file", odd({"via"}));
  CHECK_RAISES(IoError, "link to another file", read_hdf5("h5py.h5", {.key = "odd/linked"}));
  CHECK_RAISES(IoError, "in other files", odd({"external"}));
  CHECK_RAISES(IoError, "in other files", odd({"virtual"}));
  CHECK_RAISES(IoError, ".plugins = true", odd({"lzf"}));
  CHECK_RAISES(IoError, "2 values in each row", odd({"matrix"}));
  CHECK_RAISES(IoError, "\"far\" has a time", odd({"far"}));
  CHECK_RAISES(IoError, "\"good\" has 2 rows, but \"longer\" has 3", odd({"good", "longer"}));
  CHECK_RAISES(KeyError, "no column \"god\"; the nearest is \"good\"", odd({"god"}));
  CHECK_RAISES(ValueError, "twice", odd({"good", "good"}));
}

TEST_CASE_FIXTURE(EmptyFolder, "files and keys that hold no table") {
  CHECK_RAISES(IoError, R"(tables: "/future", "/odd", "/records", "/types")", read_hdf5(h5py));
  CHECK_RAISES(KeyError, "no key \"a/b\"", read_hdf5(h5py, {.key = "a/b"}));
  CHECK_RAISES(KeyError, "\"/fixed/frame\"", read_hdf5(pandas, {.key = "fixed"}));
  CHECK_RAISES(IoError, "format version 2", read_hdf5(h5py, {.key = "future"}));
  CHECK_RAISES(IoError, "missing.h5: No such file", read_hdf5("missing.h5"));
  std::ofstream("text.h5") << "a,b\n";
  CHECK_RAISES(IoError, "text.h5: it is not an HDF5 file", read_hdf5("text.h5"));
  std::ofstream("short.h5") << bytes_of(h5py).substr(0, 5000);
  CHECK_RAISES(IoError, "cut short", read_hdf5("short.h5"));
}

TEST_CASE("the application's handler of libhdf5's errors sees only its own") {
  int calls = 0;
  H5Eset_auto2(H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &calls);
  CHECK_RAISES(IoError, "link", read_hdf5(h5py, {.key = "odd/linked"}));
  CHECK(calls == 0);
  CHECK(H5Fclose(-1) < 0);
  CHECK(calls == 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  CHECK(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_GROUP | H5F_OBJ_DATASET) == 0);
}

TEST_CASE_FIXTURE(EmptyFolder, "the application may close libhdf5 in between") {
  for (int i = 0; i < 2; ++i) {
    write_hdf5("a.h5", frame());
    CHECK(same(read_hdf5("a.h5"), frame()));
    H5close();
  }
}
