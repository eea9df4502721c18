#include "data/formats/csv/output_file.hpp"

#include "data/formats/binary_file.hpp"

namespace onepass::detail::inline data::csv {

OutputFile::OutputFile(const std::filesystem::path& path)
    : file_(path),
      compression_(compression_named_by(path)),
      compressor_(
          Compressor::make(compression_, [this](std::string_view bytes) { file_.write(bytes); })) {}

void OutputFile::commit() {
  compressor_->finish();
  file_.commit();
}

void OutputFile::read_back(const std::function<void(std::string_view)>& take) {
  compressor_->finish();
  const BinaryFile written(file_.temporary_path());
  const StoredBytes bytes{written.size(), [&](std::int64_t begin, std::int64_t end, char* to) {
                            written.read(to, begin, end - begin);
                          }};
  Decompressor decompressor(compression_, file_.final_path().string());
  for (std::string piece; decompressor.append(bytes, 64 << 10, piece) > 0; piece.clear())
    take(piece);
}

}  // namespace onepass::detail::inline data::csv
