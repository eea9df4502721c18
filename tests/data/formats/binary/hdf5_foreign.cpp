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
constexpr const char* details = FIXTURES "pandas_details.h5";
constexpr const char* pickled = FIXTURES "pandas_texts.h5";
constexpr const char* encodings = FIXTURES "encodings.h5";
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
  table.set_duration("span", Integers{second, 2 * second, 3 * second});
  table.set("flag", Array{true, false, true});
  return table;
}

/// Adds a dataset, which is left unwritten if there are no values.
void add_dataset(hid_t file, const char* name, hid_t type, hsize_t rows, const void* values,
                 hid_t creation = H5P_DEFAULT) {
  const hid_t space = H5Screate_simple(1, &rows, nullptr);
  const hid_t data = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  if (values != nullptr) REQUIRE(H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
  for (const hid_t id : {data, space}) H5Idec_ref(id);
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
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  add_dataset(file, "t", row, 1, std::array{1, 2, 3}.data());
  for (const hid_t id : {file, row, inner}) H5Idec_ref(id);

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
  CHECK(holds(read_hdf5(h5py, {.key = "types", .keep_float16 = true})["half"], DType::float16,
              {0.5, -65504, 0x1p-24}));
}

TEST_CASE_FIXTURE(EmptyFolder, "libhdf5 converts the halves that we write") {
  const std::array expected{1.5F, -0x1p-20F, 57344.0F};
  for (const DType type : half_types) {
    Table table;
    table.set("x", array_of(type, {expected.begin(), expected.end()}));
    write_hdf5("a.h5", table);
    const hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "table/x", H5P_DEFAULT);
    std::array<float, 3> read{};
    H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, read.data());
    CHECK(H5Dget_storage_size(dataset) == 6);
    CHECK(read == expected);
    for (const hid_t id : {dataset, file}) H5Idec_ref(id);
  }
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

TEST_CASE("pandas' text, in both layouts") {
  for (const char* key : {"table/frame", "fixed/frame"})
    CHECK(read_hdf5(pandas, {.key = key}).text("text").to_vector() == Names{"x", "", "zz"});
  CHECK(read_hdf5(FIXTURES "pandas_one.h5").text("kind").to_vector() == Names{"v", "", "u"});
}

TEST_CASE("pickled text of each dtype, and each way to miss it") {
  Table expected;
  expected.set("key", Text{"w", "x", "y", "z"});
  for (const char* name : {"str", "string"}) expected.set(name, Text{"é", "", "nan", "é"});
  expected.set("n", Integers{1, 2, 3, 4});
  expected.set("first", Text(Names{std::string("a\0b", 3), "", "", std::string(300, 'x')}));
  expected.set("second", Text{"é", "", "", "z"});
  const Table table = read_hdf5(pickled, {.key = "frame"});
  CHECK(same(table, expected));
  CHECK(table.text("second").dictionary() == Names{"é", "", "z"});
  CHECK(same(read_hdf5(pickled, {.key = "frame", .columns = {"second", "n"}}),
             expected.select({"second", "n"})));

  const Table gaps = read_hdf5(pickled, {.key = "gaps"});
  CHECK(gaps.text("index").to_vector() == Names{"x", ""});
  CHECK(gaps.text("values").to_vector() == Names{"a", "b"});
}

TEST_CASE("pickled text is scanned in parts, but in none far smaller than a pickle") {
  Names many(1200);
  for (int i = 0; i < 1200; ++i) many[i] = fmt::format("t{}", i % 300);
  std::int64_t parts = 0;
  const Table table = scan_hdf5(pickled, {.key = "many"})
                          .with_memory_budget(16 << 10)
                          .with_progress([&](const Progress& now) { parts = now.partitions; })
                          .collect();
  CHECK(table.text("a").to_vector() == many);
  CHECK(table.text("b").to_vector() == Names(many.rbegin(), many.rend()));
  CHECK(parts == 2);
}

TEST_CASE("a pickled object that is not text is named, and spares the other columns") {
  const auto odd = [](const char* name) {
    return read_hdf5(pickled, {.key = "odd", .columns = {name}});
  };
  CHECK(odd("good").text("good").to_vector() == Names{"a", "b"});
  CHECK_RAISES(IoError, "row 1 has the value 1;", odd("number"));
  CHECK_RAISES(IoError, "row 1 has bytes", odd("bytes"));
  CHECK_RAISES(IoError, "row 1 has a list, a tuple or a set", odd("set"));
  CHECK_RAISES(IoError, "row 0 has an object of decimal.Decimal", odd("decimal"));
  CHECK_RAISES(IoError, "not valid Unicode", odd("surrogate"));
  CHECK_RAISES(IoError, R"(.exclude = {"number"})", read_hdf5(pickled, {.key = "odd"}));
}

TEST_CASE_FIXTURE(EmptyFolder, "a pickle of another form is refused") {
  const auto read_with = [](const std::string& from, const std::string& to) {
    std::string bytes = bytes_of(pickled);
    REQUIRE(bytes.find(from) != std::string::npos);
    for (std::size_t at = 0; (at = bytes.find(from, at)) != std::string::npos;)
      bytes.replace(at, from.size(), to);
    std::ofstream("a.h5") << bytes;
    return read_hdf5("a.h5", {.key = "frame"});
  };
  CHECK_RAISES(IoError, "pickles are never run", read_with("_reconstruct", "_reconstrict"));
  CHECK_RAISES(IoError, "pickle is damaged",
               read_with("t\x94"
                         "b.",
                         "t\x94"
                         "bb"));
  // The shape (4, 2).
  CHECK_RAISES(IoError, "shape of its pickled array", read_with("K\4K\2\x86", "K\5K\2\x86"));
  CHECK_RAISES(IoError, "shape of the frame", read_with("K\4K\2\x86", "K\2K\4\x86"));
}

TEST_CASE("the text nan is missing only where pandas says so") {
  Table expected;
  expected.set("whole", Text{"nan", "Győr"});
  expected.set("gaps", Text{"nan", ""});
  CHECK(same(read_hdf5(details, {.key = "table/dashes"}), expected));
  // This one is in Windows-1250, which the file states.
  CHECK(same(read_hdf5(details, {.key = "table/texts"}), expected));
  CHECK(same(read_hdf5(details, {.key = "table/texts", .encoding = "windows-1252"}), expected));
}

TEST_CASE("pandas' indexes of durations, categories and periods") {
  const Integers spans{second, INT64_MIN, -2 * second};
  Table durations;
  durations.set_duration("index", spans);
  durations.set_duration("ms", spans);
  for (const std::string layout : {"fixed/", "table/"}) {
    CAPTURE(layout);
    CHECK(same(read_hdf5(details, {.key = layout + "spans"}), durations));
    CHECK(read_hdf5(details, {.key = layout + "kinds"}).text("kind").to_vector() ==
          Names{"v", "", "nan"});
    CHECK(holds(read_hdf5(details, {.key = layout + "months"})["index"], {0, 1}));
  }
}

TEST_CASE("labels that are objects of Python, NumPy or pandas") {
  for (const std::string layout : {"fixed/", "table/"}) {
    CAPTURE(layout);
    const Table table = read_hdf5(details, {.key = layout + "labels"});
    CHECK(table.names() == Names{"2021-01-01", "é", "2020-01-02", "2020-01-02 00:30:00", "00:01:30",
                                 "2020-01-03", "-7", "2020-01-04", "2.5", "(0, 10]",
                                 layout == "fixed/" ? "block0_values_9" : "values_block_0_9"});
    CHECK(holds(table["-7"], {5}));
  }
}

TEST_CASE("an empty frame keeps its columns") {
  const Integers none(std::vector<std::int64_t>{});
  Table expected;
  for (const char* name : {"start", "end", "zoned"}) expected.set_time(name, none);
  expected.set_duration("span", none);
  expected.set("text", Text(Names{}));
  CHECK(same(read_hdf5(details, {.key = "fixed/empty"}), expected));
}

TEST_CASE_FIXTURE(EmptyFolder, "a missing bool selects no row after a trip through a file") {
  const Table table = read_hdf5(FIXTURES "pandas_bools.h5");
  write_hdf5("a.h5", table);
  for (const Table& each : {table, read_hdf5("a.h5"), scan_hdf5("a.h5").collect()}) {
    CHECK(holds(evaluate("where(b, 1, 0)", each), {1, 0, 0}));
    CHECK(each.filter(!each["b"]).rows() == 1);
  }
  write_csv("a.csv", table);
  CHECK(bytes_of("a.csv") == "b\ntrue\nfalse\n\"\"\n");
  CHECK_RAISES(TypeError, "not text", evaluate("where(b, 1, 0)", read_csv("a.csv")));
}

TEST_CASE_FIXTURE(EmptyFolder, "an index that only some files leave out names exclude") {
  std::filesystem::copy_file(pandas, "a.h5");
  const hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT);
  REQUIRE(H5Ldelete(file, "table/frame", H5P_DEFAULT) >= 0);
  REQUIRE(H5Lmove(file, "table/filtered", file, "table/frame", H5P_DEFAULT, H5P_DEFAULT) >= 0);
  H5Fclose(file);
  const Dataset both = scan_hdf5(Names{pandas, "a.h5"}, {.key = "table/frame"});
  CHECK_RAISES(KeyError, R"(.exclude = {"index"})", both.select({"index"}));
}

TEST_CASE_FIXTURE(EmptyFolder, "an index is left out only if every row counts") {
  std::vector<std::int64_t> index(4'500'000);
  std::iota(index.begin(), index.end(), 0);
  std::swap(index[10'000], index[10'001]);
  std::filesystem::copy_file(pandas, "a.h5");
  const hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT);
  for (const char* name : {"fixed/series/index", "fixed/series/values"})
    REQUIRE(H5Ldelete(file, name, H5P_DEFAULT) >= 0);
  add_dataset(file, "fixed/series/index", H5T_NATIVE_INT64, index.size(), index.data());
  add_dataset(file, "fixed/series/values", H5T_NATIVE_INT8, index.size(), nullptr);
  H5Fclose(file);
  CHECK(scan_hdf5("a.h5", {.key = "fixed/series"}).names() == Names{"index", "a"});
  CHECK(read_hdf5("a.h5", {.key = "fixed/series"}).names() == Names{"index", "a"});
  CHECK(scan_hdf5(pandas, {.key = "table/frame"}).names()[0] == "a");
}

TEST_CASE("PyTables' bools and Time64") {
  Table expected;
  expected.set("flag", Array{true, false, true});
  expected.set_time("when", Integers{1'577'836'800 * second + second / 4, -3 * second / 2, 1000});
  for (const char* key : {"little", "big"})
    CHECK(same(read_hdf5(FIXTURES "pytables.h5", {.key = key}), expected));
  CHECK(same(read_hdf5(FIXTURES "pytables.h5", {.key = "flag"}), expected.select({"flag"})));
}

TEST_CASE_FIXTURE(EmptyFolder, "a bit field of another program keeps its bits") {
  const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  add_dataset(file, "bits", H5T_NATIVE_B8, 3, std::array<std::uint8_t, 3>{0, 6, 255}.data());
  H5Fclose(file);
  CHECK(holds(read_hdf5("a.h5")["bits"], DType::uint8, {0, 6, 255}));
}

TEST_CASE_FIXTURE(EmptyFolder, "after a user block, an unwritten dataset gives its fill value") {
  const hid_t with_block = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_userblock(with_block, 512);
  const hid_t with_fill = H5Pcreate(H5P_DATASET_CREATE);
  const double fill = 2.5;
  H5Pset_fill_value(with_fill, H5T_NATIVE_DOUBLE, &fill);
  const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, with_block, H5P_DEFAULT);
  add_dataset(file, "unwritten", H5T_NATIVE_DOUBLE, 2, nullptr, with_fill);
  add_dataset(file, "written", H5T_NATIVE_DOUBLE, 2, std::array{1.0, 2.0}.data(), with_fill);
  for (const hid_t id : {file, with_fill, with_block}) H5Idec_ref(id);
  const Table table = read_hdf5("a.h5");
  CHECK(holds(table["unwritten"], {2.5, 2.5}));
  CHECK(holds(table["written"], {1, 2}));
}

TEST_CASE("no code page is guessed") {
  CHECK_RAISES(IoError,
               R"(in row 1 of column "fixed", "Gy\xF5r" is not UTF-8; name the file's encoding, )"
               R"(as in {.encoding = "windows-1252"})",
               read_hdf5(encodings, {.key = "cities"}));
  Table cities;
  for (const char* name : {"fixed", "variable", "stated é"}) cities.set(name, Text{"Pest", "Győr"});
  CHECK(same(read_hdf5(encodings, {.key = "cities", .encoding = "windows-1250"}), cities));
  CHECK_RAISES(IoError, "is not ascii",
               read_hdf5(encodings, {.key = "cities", .encoding = "ascii"}));

  CHECK_RAISES(IoError, R"(its name "f\xF5" is not UTF-8)", read_hdf5(encodings, {.key = "names"}));
  CHECK(read_hdf5(encodings, {.key = "names", .encoding = "cp1250"}).names() == Names{"fő"});
  CHECK(read_hdf5(encodings, {.key = "shifts", .encoding = "ISO-2022-JP"}).text("x").to_vector() ==
        Names{"東京", "a"});
  CHECK_RAISES(IoError, "which the file says it is", read_hdf5(encodings, {.key = "false"}));
  CHECK_RAISES(ValueError, "no encoding \"western\"",
               read_hdf5(encodings, {.encoding = "western"}));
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
  CHECK_RAISES(IoError, "row 0 of column \"far\" has the time 9999-01-01", odd({"far"}));
  CHECK_RAISES(IoError, "\"good\" has 2 rows, but \"longer\" has 3", odd({"good", "longer"}));
  CHECK_RAISES(KeyError, "no column \"god\"; the nearest is \"good\"", odd({"god"}));
  CHECK_RAISES(ValueError, "twice", odd({"good", "good"}));
}

TEST_CASE_FIXTURE(EmptyFolder, "files and keys that hold no table") {
  CHECK_RAISES(IoError, R"(tables: "/future", "/odd", "/records", "/types")", read_hdf5(h5py));
  CHECK_RAISES(KeyError, "no key \"a/b\"", read_hdf5(h5py, {.key = "a/b"}));
  CHECK_RAISES(KeyError, "\"/fixed/frame\"", read_hdf5(pandas, {.key = "fixed"}));
  CHECK_RAISES(IoError, "format version 1000", read_hdf5(h5py, {.key = "future"}));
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
