// A file that other processes write too, and a libhdf5 that the application uses too.
#include <fcntl.h>
#include <hdf5.h>
#include <sys/file.h>
#include <unistd.h>

#include <future>

#include "data/formats/binary/files.hpp"
#include "support/process.hpp"

using namespace onepass;
using namespace onepass::test;

namespace {

constexpr int keys_of_each_process = 15;

Table one_row() {
  Table table;
  table.set("x", Array{1.5});
  return table;
}

/// Every way of writing must refuse, and must not advise to discard the file.
void check_is_refused() {
  for (const bool replace_file : {false, true}) {
    CHECK_THROWS_WITH_AS(write_hdf5("a.h5", one_row(), {.key = "b", .replace_file = replace_file}),
                         "cannot write a.h5: this or another program has it open for writing; "
                         "close it there first",
                         IoError);
  }
}

}  // namespace

TEST_CASE("one of several processes that write a file" * doctest::skip()) {
  const std::string name = std::getenv("WRITER");
  for (int i = 0; i < keys_of_each_process; ++i)
    write_hdf5(name == "link" ? "link.h5" : "a.h5", one_row(), {.key = name + std::to_string(i)});
}

TEST_CASE_FIXTURE(EmptyFolder, "processes may add tables to one file") {
  std::filesystem::create_symlink("a.h5", "link.h5");
  const std::array<std::string, 3> names{"one", "two", "link"};
  std::vector<std::future<Finished>> writers;
  writers.reserve(names.size());
  for (const std::string& name : names) {
    writers.push_back(std::async(std::launch::async, [&] {
      return run_skipped_case("one of several processes that write a file", {"WRITER=" + name});
    }));
  }
  for (std::future<Finished>& writer : writers) writer.get();
  for (const std::string& name : names) {
    for (int i = 0; i < keys_of_each_process; ++i)
      CHECK(same(read_hdf5("a.h5", {.key = name + std::to_string(i)}), one_row()));
  }
  CHECK(files() == 2);
}

TEST_CASE_FIXTURE(EmptyFolder, "libhdf5's lock for writing is respected, and readers may stay") {
  write_hdf5("a.h5", one_row());
  const int other = open("a.h5", O_RDWR);
  REQUIRE(flock(other, LOCK_EX) == 0);
  check_is_refused();
  CHECK_RAISES(IoError, "open for writing", read_hdf5("a.h5"));
  CHECK(files() == 1);

  REQUIRE(flock(other, LOCK_SH) == 0);
  write_hdf5("a.h5", one_row(), {.key = "b"});
  close(other);
}

TEST_CASE_FIXTURE(EmptyFolder, "a file that the application is writing is not replaced") {
  write_hdf5("a.h5", one_row());
  const hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT);
  check_is_refused();

  // As where locking is turned off.
  void* descriptor = nullptr;
  REQUIRE(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) >= 0);
  REQUIRE(flock(*static_cast<int*>(descriptor), LOCK_UN) == 0);
  check_is_refused();

  // An open dataset keeps its file open.
  const hid_t data = H5Dopen2(file, "table/x", H5P_DEFAULT);
  H5Fclose(file);
  check_is_refused();
  const double later = 7;
  REQUIRE(H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &later) >= 0);
  H5Dclose(data);

  write_hdf5("a.h5", one_row(), {.key = "b"});
  CHECK(holds(read_hdf5("a.h5", {.key = "table"})["x"], {7}));
}

TEST_CASE_FIXTURE(EmptyFolder, "a file that is opened while a dataset is written is not replaced") {
  write_csv("in.csv", one_row());
  hid_t file = -1;
  const Dataset opening = scan_csv("in.csv").map_partitions([&](const Table& part) {
    if (file < 0 && files() > 1) file = H5Fcreate("a.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    return part;
  });
  CHECK_RAISES(IoError, "open for writing", write_hdf5("a.h5", opening, {.replace_file = true}));
  H5Fclose(file);
}

TEST_CASE_FIXTURE(EmptyFolder, "the application may name libhdf5's constants, and close it") {
  const auto restart = [] {
    H5close();
    // The linker copies these constants into this program. The drivers take the numbers that were
    // in use before.
    CHECK(H5Tget_size(H5T_NATIVE_DOUBLE) == sizeof(double));
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1024, false);
    H5Pset_fapl_stdio(access);
    H5Pclose(access);
  };
  for (int i = 0; i < 3; ++i) {
    H5close();
    write_hdf5("a.h5", one_row());
    restart();
    write_hdf5("a.h5", one_row());
    CHECK(same(read_hdf5("a.h5"), one_row()));
  }

  // From CSV, since a scan of HDF5 would be reading ahead on another thread.
  write_csv("a.csv", one_row());
  int interruptions = 0;
  const Dataset rows = scan_csv({"a.csv", "a.csv", "a.csv"}).map_partitions([&](const Table& part) {
    if (H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_DATASET) > 0) ++interruptions;
    restart();
    return part;
  });
  write_hdf5("b.h5", rows);
  CHECK(interruptions > 0);
  CHECK(holds(read_hdf5("b.h5")["x"], {1.5, 1.5, 1.5}));
}

TEST_CASE_FIXTURE(EmptyFolder, "only a table with durations has format 2") {
  Table spans;
  spans.set_duration("span", Array<std::int64_t>{1});
  write_hdf5("spans.h5", spans);
  write_hdf5("a.h5", one_row(), {.key = "spans"});
  write_hdf5("a.h5", scan_hdf5("spans.h5"), {.key = "spans"});
  write_hdf5("a.h5", spans, {.key = "plain"});
  write_hdf5("a.h5", one_row(), {.key = "plain"});
  CHECK(same(read_hdf5("a.h5", {.key = "spans"}), spans));

  const hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
  for (const auto& [key, expected] : {std::pair{"plain", 1}, {"spans", 2}}) {
    const hid_t attribute = H5Aopen_by_name(file, key, "onepass_format", H5P_DEFAULT, H5P_DEFAULT);
    int version = 0;
    H5Aread(attribute, H5T_NATIVE_INT, &version);
    H5Aclose(attribute);
    CHECK(version == expected);
  }
  H5Fclose(file);
}
