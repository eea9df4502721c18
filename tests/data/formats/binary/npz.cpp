#include <unistd.h>

#include <thread>

#include "data/formats/binary/files.hpp"
#include "support/process.hpp"

using namespace onepass;
using namespace onepass::test;
using namespace std::string_literals;

namespace {

using Arrays = std::map<std::string, Array<>>;

/// Where ZIP keeps these in an entry of its directory.
enum class EntryField : std::uint8_t { flags = 8, method = 10, compressed_size = 20, size = 24 };

/// Sets a field of the last entry.
template <class T>
std::string with_field(std::string archive, EntryField field, T value) {
  const std::size_t at = archive.rfind("PK\1\2") + static_cast<std::size_t>(field);
  for (std::size_t i = 0; i < sizeof value; ++i)
    archive[at + i] = static_cast<char>(value >> (8 * i));
  return archive;
}

std::string with_text(std::string archive, std::string_view old, std::string_view text) {
  REQUIRE(archive.find(old) != std::string::npos);
  for (auto at = archive.find(old); at != std::string::npos; at = archive.find(old, at + 1))
    archive.replace(at, text.size(), text);
  return archive;
}

/// An archive of `a` = [1, 2, 3] and `b` = [0x41414141, 5].
std::string two_arrays(bool compressed = false) {
  write_npz("two.npz", {{"a", Array{1, 2, 3}}, {"b", Array{0x41414141, 5}}},
            {.compressed = compressed});
  return bytes_of("two.npz");
}

std::string as_file(const std::string& archive) {
  std::ofstream("given.npz") << archive;
  return "given.npz";
}

TEST_CASE_FIXTURE(EmptyFolder, "NPZ keeps float16 if asked") {
  const Array<> halves = edges(DType::float16, {30});
  const Values values = values_of(halves);
  write_npz("a.npz", {{"h", halves}, {"b", Array<bfloat16>{1e30}}});
  CHECK(holds(read_npz("a.npz", "h"), DType::float32, values));
  CHECK(holds(read_npz("a.npz", {"h"}), DType::float32, values));
  CHECK(holds(read_npz("a.npz", "h", {.keep_float16 = true}), DType::float16, values));
  CHECK(holds(read_npz("a.npz", {.keep_float16 = true}).at("h"), DType::float16, values));
  CHECK(holds(read_npz("a.npz", "b"), DType::float32, {bfloat16(1e30)}));
}

}  // namespace

TEST_CASE_FIXTURE(EmptyFolder, "NPZ round-trips every type and shape, stored and compressed") {
  Arrays arrays;
  for (const DType type : all_types()) {
    for (const Shape& shape : {Shape{}, Shape{0}, Shape{2, 0, 3}, Shape{67}, Shape{2, 3, 1, 2, 2}})
      arrays.emplace(std::to_string(arrays.size()), edges(type, shape));
  }
  for (const bool compressed : {false, true}) {
    write_npz("a.npz", arrays, {.compressed = compressed});
    const Arrays back = read_npz("a.npz");
    REQUIRE(back.size() == arrays.size());
    for (const auto& [name, array] : arrays) {
      CHECK(back.at(name).shape() == array.shape());
      CHECK(back.at(name).target() == default_target());
      CHECK(holds(back.at(name), array.dtype(), values_of(array)));
    }
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "write_npz takes typed arrays, maps of them, and none") {
  const Array<float> a{1, 2};
  const Array<std::int16_t> b{{1, 2, 3}, {4, 5, 6}};
  write_npz("a.npz", {{"a", a}, {"b", b}});
  CHECK(holds(read_npz("a.npz", "a"), DType::float32, {1, 2}));
  write_npz("a.npz", {{"b", b}});
  CHECK(read_npz("a.npz").size() == 1);
  write_npz("a.npz", std::map<std::string, Array<float>>{{"c", a}}, {.compressed = true});
  CHECK(holds(read_npz("a.npz", "c"), DType::float32, {1, 2}));
  write_npz("a.npz", {});
  CHECK(read_npz("a.npz").empty());
  CHECK_RAISES(KeyError, "none at all", read_npz("a.npz", "a"));

  const Work work;
  write_npz("a.npz", {{"t", b.transpose()}});
  const Array<> back = read_npz("a.npz", "t");
  CHECK(work.launches() == 0);
  CHECK(holds(back, {1, 4, 2, 5, 3, 6}));
}

TEST_CASE_FIXTURE(EmptyFolder, "write_npz evaluates its arrays together") {
  const Array<int> x{1, 2, 3};
  const Work work;
  write_npz("a.npz", {{"double", x * 2}, {"next", x + 1}, {"square", x * x}});
  CHECK(work.is_one_launch());
  CHECK(holds(read_npz("a.npz", "square"), {1, 4, 9}));
  write_npz("a.npz", {{"part", x(slice(1, 3))}});
  CHECK(holds(read_npz("a.npz", "part"), {2, 3}));
}

TEST_CASE_FIXTURE(EmptyFolder, "the same arrays give the same NPZ file, also through a pipe") {
  std::vector<std::uint32_t> numbers(150'000);
  for (std::uint32_t i = 0; i < numbers.size(); ++i) numbers[i] = i * i % 100'003;
  const Array<std::uint32_t> a(numbers);
  const Array<int> b{1, 2};
  for (const bool compressed : {false, true}) {
    write_npz("a.npz", {{"a", a}, {"b", b}, {"c", a}}, {.compressed = compressed});
    const std::string archive = bytes_of("a.npz");
    CHECK((archive.size() < 8 * numbers.size()) == compressed);
    // The first member's time and date.
    CHECK(archive.substr(10, 4) == "\0\0\x21\0"s);
    CHECK((read_npz("a.npz", "c").as<std::uint32_t>().to_vector() == numbers));

    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    std::string piped;
    std::thread reader([&] {
      std::array<char, 4096> some{};
      for (ssize_t got = 0; (got = read(ends[0], some.data(), some.size())) > 0;)
        piped.append(some.data(), got);
    });
    CHECK_NOTHROW(write_npz(fmt::format("/dev/fd/{}", ends[1]), {{"c", a}, {"b", b}, {"a", a}},
                            {.compressed = compressed}));
    close(ends[1]);
    reader.join();
    close(ends[0]);
    CHECK((piped == archive));
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "a name in an NPZ file round-trips or is refused") {
  const Array<int> x{1};
  for (const std::string& name : {""s, "größe 温度 😀"s, "a/b"s, "a/"s, "a\\b"s, "a.npy"s,
                                  "a\tb\n"s, "__MACOSX/a"s, "._a"s, std::string(65'531, 'n')}) {
    write_npz("a.npz", {{name, x}});
    CHECK(read_npz("a.npz").contains(name));
  }
  const std::string old = bytes_of("a.npz");
  CHECK_RAISES(ValueError, R"("a\x00b" has a null)", write_npz("a.npz", {{"a\0b"s, x}}));
  CHECK_RAISES(ValueError, "control character", write_npz("a.npz", {{"\1", x}}));
  CHECK_RAISES(ValueError, R"("gr\xF6" is not UTF-8)", write_npz("a.npz", {{"gr\xF6", x}}));
  CHECK_RAISES(ValueError, "limit of 65531", write_npz("a.npz", {{std::string(65'532, 'n'), x}}));
  CHECK_RAISES(ValueError, R"("a" comes twice)",
               write_npz("a.npz", {{"a", x}, {"b", x}, {"a", x}}));
  CHECK_RAISES(ValueError, R"("a.npy" would give the array "a" in NumPy)",
               write_npz("a.npz", {{"a.npy", x}, {"a", x}}));
  CHECK((bytes_of("a.npz") == old));
  CHECK(files() == 1);
}

TEST_CASE_FIXTURE(EmptyFolder, "one array of an NPZ file is read without the others") {
  const std::string path = as_file(with_text(two_arrays(), "AAAA", "AAAB"));
  CHECK(holds(read_npz(path, "a"), {1, 2, 3}));
  CHECK_RAISES(IoError, R"(given.npz, member "b.npy": its CRC)", read_npz(path, "b"));
  CHECK_RAISES(IoError, R"(given.npz, member "b.npy": its CRC)", read_npz(path));
  CHECK_RAISES(KeyError, R"(given.npz: it has no array "c"; it has "a", "b")", read_npz(path, "c"));

  Arrays many;
  for (int i = 100; i < 150; ++i) many.emplace(fmt::format("x{}", i), Array{i});
  write_npz("many.npz", many);
  CHECK_RAISES(KeyError, R"("x119" and 30 more; the nearest is "x147")",
               read_npz("many.npz", "y147"));
}

TEST_CASE_FIXTURE(EmptyFolder, "NPZ files that cannot be read say why") {
  const std::string stored = two_arrays();
  const std::string deflated = two_arrays(true);
  const std::ptrdiff_t descriptors = open_descriptors();
  const auto read = [](const std::string& archive) { return read_npz(as_file(archive)); };

  CHECK_RAISES(IoError, "missing.npz: No such file", read_npz("missing.npz"));
  CHECK_RAISES(IoError, "folder", read_npz("."));
  CHECK_RAISES(IoError, "no/a.npz", write_npz("no/a.npz", {{"a", Array{1}}}));
  CHECK_RAISES(IoError, "not an NPZ file", read("a,b\n1,2\n"));
  write_npy("a.npy", Array{1});
  CHECK_RAISES(IoError, "use read_npy", read_npz("a.npy"));
  CHECK_RAISES(IoError, "use read_npz", read_npy("two.npz"));
  write_npz("none.npz", {});
  CHECK_RAISES(IoError, "use read_npz", read_npy("none.npz"));

  CHECK_RAISES(IoError, R"("b.npy": it is encrypted)",
               read(with_field(stored, EntryField::flags, std::uint16_t{1})));
  CHECK_RAISES(IoError, R"("b.npy": libzip lacks its compression method)",
               read(with_field(stored, EntryField::method, std::uint16_t{6})));
  CHECK_RAISES(IoError, R"(second array named "a")", read(with_text(stored, "b.npy", "a.npy")));
  CHECK_RAISES(IoError, R"("a.npy": it holds pickled)", read(with_text(stored, "'<i4'", "'|O' ")));
  CHECK_RAISES(IoError, R"("a.npy": it is not an NPY)", read(with_text(stored, "NUMPY", "NUMPI")));
  CHECK_RAISES(IoError, R"("b.npy": 4 bytes follow its array)",
               read(with_text(stored, "(2,)", "(1,)")));
  CHECK_RAISES(IoError, "takes 4000000000000 bytes but only 8 follow",
               read(with_text(stored, "(2,), }", "(1000000000000,)}")));
  for (const std::string& archive : {stored, deflated}) {
    CHECK_RAISES(IoError, R"("b.npy": it claims to hold 4000000000 bytes)",
                 read(with_field(archive, EntryField::size, 4'000'000'000U)));
    CHECK_RAISES(IoError, "damaged",
                 read(with_field(archive, EntryField::compressed_size, 4'000'000'000U)));
    for (std::size_t size = 2; size < archive.size(); ++size)
      CHECK_RAISES(IoError, "cut short", read(archive.substr(0, size)));
  }
  CHECK_RAISES(IoError, "cut short", read(""));
  CHECK(open_descriptors() == descriptors);
}

TEST_CASE_FIXTURE(EmptyFolder, "no damaged byte of an NPZ file gives wrong values") {
  for (const bool compressed : {false, true}) {
    const std::string whole = two_arrays(compressed);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      for (const int bits : {0x01, 0xFF}) {
        INFO("byte ", at, " of ", whole.size(), ", bits ", bits);
        std::string archive = whole;
        archive[at] = static_cast<char>(archive[at] ^ bits);
        try {
          const Arrays arrays = read_npz(as_file(archive));
          CHECK(arrays.size() == 2);
          for (const auto& [name, array] : arrays)
            CHECK(holds(array, array.size() == 3 ? Values{1, 2, 3} : Values{0x41414141, 5}));
        } catch (const IoError& error) {
          CHECK(std::string_view(error.what()).starts_with("cannot read given.npz"));
        }
      }
    }
  }
}
