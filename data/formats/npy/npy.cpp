#include "data/formats/npy/npy.hpp"

#include <bit>
#include <charconv>

#include "data/formats/binary_file.hpp"
#include "data/formats/limits.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/new_file.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data {
namespace {

/// In the order of `Kind`.
constexpr std::string_view kind_letters = "biufc";
constexpr char own_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char other_order = own_order == '<' ? '>' : '<';

class NpyFile final : public NpySource {
 public:
  explicit NpyFile(const BinaryFile& file)
      : NpySource(file.path().string(), file.size()), file_(file) {}

  [[nodiscard]] bool has_random_access() const override { return true; }
  void read(void* to, std::int64_t offset, std::int64_t bytes) override {
    file_.read(to, offset, bytes);
  }

 private:
  const BinaryFile& file_;
};

StoredNumber number_of(const NpySource& file, std::string_view description) {
  std::string_view code = description;
  const bool is_swapped = code.starts_with(other_order);
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code == "f2") return {DType::float32, is_swapped, true};
  if (code == "?") return {DType::bool_};
  for (const DTypeInfo& info : dtype_table) {
    if (code == kind_letters[static_cast<int>(info.kind)] + std::to_string(info.size))
      return {dtype_with(info.kind, info.size), is_swapped};
  }
  if (code.starts_with('O'))
    file.fail("it holds pickled Python objects, which are never loaded; save an array of numbers");
  std::string_view remedy = "convert it with astype before saving";
  if (code.find_first_of("Mm") == 0) remedy = "save its times with view('int64')";
  if (code.find_first_of("SU") == 0) remedy = "save text as a column of a CSV or HDF5 file";
  file.fail(
      fmt::format("an array cannot hold its element type, '{:.20}'; {}", description, remedy));
}

/// Reads `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(const NpySource& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    unsigned seen = 0;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        seen |= 1;
        if (take("[") || take("("))
          file_.fail("it has a structured type; save each field by itself, or all with h5py");
        header.number = number_of(file_, quoted());
      } else if (key == "fortran_order") {
        seen |= 2;
        header.is_column_major = take("True");
        if (!header.is_column_major) expect("False");
      } else if (key == "shape") {
        seen |= 4;
        header.shape = shape();
      } else {
        fail();
      }
      take(",");
    }
    if (seen != 7) fail();
    return header;
  }

 private:
  [[noreturn]] void fail() const { file_.fail("its header is damaged; copy or write it again"); }

  bool take(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) fail();
  }

  std::string_view quoted() {
    const bool is_single = take("'");
    if (!is_single) expect("\"");
    const std::size_t end = rest_.find(is_single ? '\'' : '"');
    if (end == std::string_view::npos) fail();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape shape() {
    Shape extents;
    expect("(");
    while (!take(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0 || extents.size() == max_rank) fail();
      rest_.remove_prefix(end - rest_.data());
      extents.push_back(extent);
      take("L");  // Python 2's long integers
      if (!take(",") && !rest_.starts_with(')')) fail();
    }
    return extents;
  }

  const NpySource& file_;
  std::string_view rest_;
};

NpyHeader parse_header(NpySource& file) {
  std::string start(12, '\0');
  file.read(start.data(), 0, std::min<std::int64_t>(10, file.size()));
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6"))
    file.fail("it is an .npz archive; use read_npz");
  if (start.starts_with('\x80'))
    file.fail("it is a pickle, which is never loaded; write it with numpy.save");
  if (!start.starts_with(npy_magic)) file.fail("it is not an NPY file; write it with numpy.save");

  const auto byte = [&](int i) { return std::int64_t{static_cast<std::uint8_t>(start[i])}; };
  if (file.size() >= 8 && (byte(6) < 1 || byte(6) > 3 || byte(7) != 0)) {
    file.fail(fmt::format("its format version is {}.{}; save it in one from 1.0 to 3.0", byte(6),
                          byte(7)));
  }
  const int offset = byte(6) == 1 ? 10 : 12;
  if (offset <= file.size()) file.read(&start[10], 10, offset - 10);
  std::int64_t length = 0;
  for (int i = 8; i < offset; ++i) length |= byte(i) << (8 * (i - 8));
  if (offset + length > file.size())
    file.fail("it ends within its header, so it was cut short; copy or write it again");

  std::string text(std::min(length, longest_npy_header), '\0');
  file.read(text.data(), offset, std::ssize(text));
  NpyHeader header = HeaderParser(file, text).parse();
  header.end = offset + length;
  return header;
}

void check_size(const NpySource& file, const NpyHeader& header) {
  try {
    check_shape("its shape", header.shape, header.number.type);
  } catch (const Error&) {
    file.fail(fmt::format("no array can have its shape, {}, so its header is damaged",
                          to_string(header.shape)));
  }
  const std::int64_t count = element_count(header.shape);
  if (count > (file.size() - header.end) / header.number.bytes()) {
    file.fail(fmt::format(
        "its shape {} takes {} bytes but only {} follow, so it was cut short; copy or write it "
        "again",
        to_string(header.shape), count * header.number.bytes(), file.size() - header.end));
  }
}

}  // namespace

std::string_view NpyArray::elements() const {
  return {static_cast<const char*>(memory->data),
          static_cast<std::size_t>(element_count(shape) * size_of(type))};
}

void NpySource::fail(std::string_view reason) const {
  raise<IoError>("cannot read {}: {}", name_, reason);
}

NpyHeader read_npy_header(NpySource& source, const NpyOptions& options) {
  NpyHeader header = parse_header(source);
  if (options.keep_float16) header.number = header.number.keeping_float16();
  check_size(source, header);
  require_memory(static_cast<double>(header.bytes_in_memory()),
                 fmt::format("cannot read {}: its array", source.name()), "save it in parts");
  return header;
}

NpyArray read_npy_elements(NpySource& source, const NpyHeader& header) {
  const StoredNumber number = header.number;
  const std::int64_t count = element_count(header.shape);
  const std::shared_ptr<Memory> memory = allocate_host(header.bytes_in_memory());

  const std::int64_t batch = (256 << 10) / number.bytes();
  const auto read_batches = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    std::vector<std::byte> stored;
    for (std::int64_t first = begin * batch; first < end * batch; first += batch) {
      const std::int64_t size = std::min(batch, count - first);
      std::byte* to = static_cast<std::byte*>(memory->data) + first * size_of(number.type);
      if (!number.is_native()) stored.resize(size * number.bytes());
      source.read(number.is_native() ? to : stored.data(), header.end + first * number.bytes(),
                  size * number.bytes());
      if (!number.is_native()) number.decode(stored.data(), number.bytes(), size, to);
    }
  };
  const int threads =
      source.has_random_access() ? threads_for(static_cast<double>(memory->bytes)) : 1;
  parallel_for(ceil_divide(count, batch), threads, read_batches);
  return {number.type, header.shape, header.is_column_major, memory};
}

std::string npy_header_for(const NpyArray& array) {
  std::string extents;
  for (const std::int64_t extent : array.shape)
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                   size_of(array.type) == 1 ? '|' : own_order,
                                   kind_letters[static_cast<int>(kind_of(array.type))],
                                   size_of(array.type), array.is_column_major ? "True" : "False",
                                   extents, array.shape.size() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes. Version 1 has room for any shape.
  constexpr std::size_t prefix = 10;
  header.resize(round_up<std::size_t>(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(header.size() & 0xFF) +
         static_cast<char>(header.size() >> 8) + header;
}

NpyArray load_npy(const std::filesystem::path& path, const NpyOptions& options) {
  const BinaryFile file(path);
  const Timed timed(Activity::parsing, "read NPY", {}, file.size());
  NpyFile source(file);
  return read_npy_elements(source, read_npy_header(source, options));
}

void save_npy(const std::filesystem::path& path, const NpyArray& array) {
  const Timed timed(Activity::writing, "write NPY");
  NewFile file(path);
  file.write(npy_header_for(array));
  file.write(array.elements());
  file.commit();
}

}  // namespace onepass::detail::inline data
