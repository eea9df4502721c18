// NumPy's format for one array: a line of Python that describes it, and then its elements.
#pragma once

#include <filesystem>
#include <memory>
#include <onepass/npy.hpp>

#include "data/formats/stored_number.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline data {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Only a structured type makes a longer header, and this much of it is enough to refuse it.
inline constexpr std::int64_t longest_npy_header = 1 << 16;

struct NpyArray {
  DType type = DType::float64;
  Shape shape{};
  bool is_column_major = false;
  /// On the host.
  std::shared_ptr<Memory> memory{};

  [[nodiscard]] std::string_view elements() const;
};

/// The bytes of one array: a file, or a member of an archive.
class NpySource {
 public:
  NpySource(std::string name, std::int64_t size) : name_(std::move(name)), size_(size) {}
  virtual ~NpySource() = default;

  /// As errors show it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Whether threads may read it at once. If not, it is read from its start onwards.
  [[nodiscard]] virtual bool has_random_access() const = 0;
  virtual void read(void* to, std::int64_t offset, std::int64_t bytes) = 0;

  /// Throws an `IoError` that names the source.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::string name_;
  std::int64_t size_;
};

struct NpyHeader {
  StoredNumber number{};
  Shape shape{};
  bool is_column_major = false;
  /// Where the elements start.
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t bytes_stored() const { return element_count(shape) * number.bytes(); }
  [[nodiscard]] std::int64_t bytes_in_memory() const {
    return element_count(shape) * size_of(number.type);
  }
};

/// Also checks that the source holds all the elements, and that they fit in memory.
NpyHeader read_npy_header(NpySource& source, const NpyOptions& options);
NpyArray read_npy_elements(NpySource& source, const NpyHeader& header);

/// All that comes before the elements.
std::string npy_header_for(const NpyArray& array);

NpyArray load_npy(const std::filesystem::path& path, const NpyOptions& options);
void save_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace onepass::detail::inline data
