#pragma once

#include "data/formats/compression.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline data::csv {

/// A `NewFile` that is compressed as its extension asks.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  /// Whether it is a pipe or a device, which cannot be read back.
  [[nodiscard]] bool is_stream() const { return file_.temporary_path().empty(); }
  void write(std::string_view bytes) { compressor_->write(bytes); }
  void commit();
  /// Ends the file in place of `commit`, and hands over all that was written, piece by piece.
  void read_back(const std::function<void(std::string_view)>& take);

 private:
  NewFile file_;
  Compression compression_;
  std::unique_ptr<Compressor> compressor_;
};

}  // namespace onepass::detail::inline data::csv
