#include "data/formats/binary/files.hpp"

using namespace onepass;
using namespace onepass::test;
using namespace std::string_literals;

namespace {

std::string header_of(std::string_view type, std::string_view shape, bool is_fortran = false) {
  return fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type,
                     is_fortran ? "True" : "False", shape);
}

Array<> read_bytes(const std::string& bytes) {
  std::ofstream("given.npy") << bytes;
  return read_npy("given.npy");
}

Array<> read_parts(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return read_bytes("\x93NUMPY"s + version + '\0' + length + header + data);
}

}  // namespace

TEST_CASE_FIXTURE(EmptyFolder, "NPY in either byte order, either layout and any version") {
  for (const char version : {'\1', '\2', '\3'}) {
    const Array<> matrix = read_parts(header_of("'>i4'", "(2, 3)", true),
                                      "\0\0\0\1\0\0\0\4\0\0\0\2\0\0\0\5\0\0\0\3\0\0\0\6"s, version);
    CHECK(matrix.shape() == Shape{2, 3});
    CHECK(matrix.target() == default_target());
    CHECK(holds(matrix, DType::int32, {1, 2, 3, 4, 5, 6}));
  }
  const Array<> one = read_parts(header_of("'<f8'", "()"), "\0\0\0\0\0\0\4\x40"s);
  CHECK(one.shape().empty());
  CHECK(holds(one, DType::float64, {2.5}));

  CHECK(holds(read_parts(header_of("'>c8'", "(1,)"), "\x3F\x80\0\0\xC0\0\0\0"s), DType::complex64,
              {1, -2}));
  CHECK(holds(read_parts(header_of("'|b1'", "(3,)"), "\0\1\xFF"s), DType::bool_, {0, 1, 1}));
  CHECK(holds(read_parts(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "\1\2"),
              DType::uint8, {1, 2}));
}

TEST_CASE_FIXTURE(EmptyFolder, "float16 is widened exactly") {
  const Array<> halves =
      read_parts(header_of("'>f2'", "(7,)"), "\x3C\0\x80\0\0\1\4\0\xFB\xFF\x7C\0\x7E\0"s);
  CHECK(holds(halves, DType::float32, {1, -0.0, 0x1p-24, 0x1p-14, -65504, inf, not_a_number}));
}

TEST_CASE_FIXTURE(EmptyFolder, "NPY keeps float16 if asked, and holds bfloat16 as float32") {
  write_npy("a.npy", Array<float16>{1, -2});
  CHECK(bytes_of("a.npy").find("'<f2'") != std::string::npos);
  CHECK(bytes_of("a.npy").ends_with("\0\x3C\0\xC0"s));
  CHECK(holds(read_npy("a.npy"), DType::float32, {1, -2}));
  CHECK(holds(read_npy("a.npy", {.keep_float16 = true}), DType::float16, {1, -2}));

  const Array<> brain = edges(DType::bfloat16, {5, 7}).transpose();
  write_npy("a.npy", brain);
  CHECK(holds(read_npy("a.npy", {.keep_float16 = true}), DType::float32, values_of(brain)));
}

TEST_CASE_FIXTURE(EmptyFolder, "a long swapped array is read whole") {
  std::string data;
  Values expected;
  for (std::int64_t i = 0; i < large_length; ++i) {
    data += {'\0', static_cast<char>(i >> 16), static_cast<char>(i >> 8), static_cast<char>(i)};
    expected.push_back(i);
  }
  CHECK(holds(read_parts(header_of("'>u4'", fmt::format("({},)", large_length)), data), expected));

  constexpr std::int64_t rows = 3, columns = large_length / rows;
  data.resize(4 * rows * columns);
  expected.resize(rows * columns);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const std::int64_t stored_at = i % columns * rows + i / columns;
    expected[i] = stored_at;
  }
  const std::string shape = fmt::format("({}, {})", rows, columns);
  CHECK(holds(read_parts(header_of("'>i4'", shape, true), data), DType::int32, expected));
}

TEST_CASE_FIXTURE(EmptyFolder, "NPY round-trips every type and shape") {
  for (const DType type : all_types()) {
    for (const Shape& shape :
         {Shape{}, Shape{0}, Shape{2, 0, 3}, Shape{67}, Shape{2, 3, 1, 2, 2}}) {
      CAPTURE(type);
      const Array<> array = edges(type, shape);
      write_npy("a.npy", array);
      const Array<> back = read_npy("a.npy");
      CHECK(back.shape() == shape);
      CHECK(holds(back, type, values_of(array)));
    }
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "write_npy writes what NumPy does, and a transpose as it lies") {
  const Array<std::int16_t> rows{{1, 2, 3}, {4, 5, 6}};
  const Work work;
  write_npy("a.npy", rows.transpose());
  const Array<> back = read_npy("a.npy");
  CHECK(work.launches() == 0);
  std::string header = "{'descr': '<i2', 'fortran_order': True, 'shape': (3, 2), }";
  header.resize(117, ' ');
  CHECK(bytes_of("a.npy") == "\x93NUMPY\1\0\x76\0"s + header + "\n\1\0\2\0\3\0\4\0\5\0\6\0"s);
  CHECK(holds(back, {1, 4, 2, 5, 3, 6}));

  write_npy("a.npy", rows(1));
  CHECK(holds(read_npy("a.npy"), {4, 5, 6}));
  write_npy("a.npy", read_npy("a.npy") * 2);
  CHECK(holds(read_npy("a.npy"), {8, 10, 12}));
}

TEST_CASE_FIXTURE(EmptyFolder, "NPY files that cannot be read say why") {
  CHECK_RAISES(IoError, "missing.npy: No such file", read_npy("missing.npy"));
  CHECK_RAISES(IoError, "folder", read_npy("."));
  CHECK_RAISES(IoError, "no/a.npy", write_npy("no/a.npy", Array{1}));
  CHECK_RAISES(IoError, "not an NPY file", read_bytes(""));
  CHECK_RAISES(IoError, ".npz", read_bytes("PK\3\4"));
  CHECK_RAISES(IoError, "pickle", read_bytes("\x80\4]."));
  CHECK_RAISES(IoError, "version is 4.0", read_parts(header_of("'u1'", "()"), "a", 4));
  CHECK_RAISES(IoError, "pickled", read_parts(header_of("'|O'", "(1,)"), "\x80\4]."));
  CHECK_RAISES(IoError, "structured", read_parts(header_of("[('a', '<i4')]", "(1,)"), "abcd"));
  CHECK_RAISES(IoError, "'<M8[ns]'", read_parts(header_of("'<M8[ns]'", "(0,)"), ""));
  CHECK_RAISES(IoError, "'<f16'", read_parts(header_of("'<f16'", "(0,)"), ""));
  CHECK_RAISES(IoError, "takes 8000000000000 bytes but only 2 follow",
               read_parts(header_of("'<f8'", "(1000000, 1000000)"), "ab"));
  for (const char* shape :
       {"(-1,)", "(4294967296, 4294967296)", "(99999999999999999999,)", "(1 2)"})
    CHECK_RAISES(IoError, "damaged", read_parts(header_of("'u1'", shape), "ab"));
  CHECK_RAISES(IoError, "damaged", read_parts("{'descr': 'u1', 'shape': ()}", "a"));

  write_npy("whole.npy", Array{1, 2});
  const std::string whole = bytes_of("whole.npy");
  for (std::size_t size = 6; size < whole.size(); ++size)
    CHECK_RAISES(IoError, "cut short", read_bytes(whole.substr(0, size)));
}

TEST_CASE_FIXTURE(EmptyFolder,
                  "a write to an open descriptor, as /dev/stdout is, keeps what else goes there") {
  write_npy("alone.npy", Array<int>{1, 2});
  std::FILE* log = std::fopen("log", "w");
  REQUIRE(log != nullptr);
  std::fputs("before", log);
  std::fflush(log);
  write_npy(fmt::format("/dev/fd/{}", fileno(log)), Array<int>{1, 2});
  std::fputs("after", log);
  std::fclose(log);
  CHECK(bytes_of("log") == "before" + bytes_of("alone.npy") + "after");
}

TEST_CASE_FIXTURE(EmptyFolder, "a write goes through a link, whether or not its file is there") {
  std::filesystem::create_directory("links");
  std::filesystem::create_symlink("../real.npy", "links/latest.npy");
  for (const int value : {1, 2}) {
    write_npy("links/latest.npy", Array<int>{value, value});
    CHECK(std::filesystem::is_symlink("links/latest.npy"));
    CHECK(read_npy("real.npy").item<int>(0) == value);
  }
  std::filesystem::create_symlink("loop.npy", "loop.npy");
  CHECK_RAISES(IoError, "loop.npy", write_npy("loop.npy", Array<int>{1, 2}));
}
