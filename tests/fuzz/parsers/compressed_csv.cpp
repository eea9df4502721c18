// An input is a CSV file, which may be compressed already. A plain one is also compressed here, in
// two members or frames, and must then give the same table whether it is read whole or streamed.
#include "data/formats/compression.hpp"
#include "data/formats/csv/csv.hpp"
#include "harness.hpp"

namespace onepass::fuzz {
namespace {

using namespace detail;

std::string packed(Compression compression, std::string_view text) {
  std::string bytes;
  const auto compressor =
      Compressor::make(compression, [&](std::string_view piece) { bytes += piece; });
  compressor->write(text);
  compressor->finish();
  return bytes;
}

/// A table that long would only slow the fuzzer down.
bool expands_far(Compression compression, std::string_view bytes) try {
  constexpr std::size_t most = 256 << 10;
  const StoredBytes file{std::ssize(bytes), [&](std::int64_t begin, std::int64_t end, char* to) {
                           bytes.copy(to, end - begin, begin);
                         }};
  std::string text;
  return Decompressor(compression, "input").append(file, most, text) == most;
} catch (const Error&) {
  return false;
}

/// The names, and then the cells of each part as they are spelled. Nothing if the file is refused.
std::optional<std::vector<std::string>> cells_of(std::string_view bytes, bool is_streamed) try {
  const File file(bytes);
  const auto table = is_streamed ? csv_opener({})(file.path(), 0) : open_csv(file.path(), {});
  std::vector<std::string> cells = table->names();
  std::vector<WantedColumn> columns;
  columns.reserve(cells.size());
  for (const std::string& name : cells)
    columns.push_back({name, ColumnType{ColumnKind::text, DType::int32}});
  const std::int64_t memory = is_streamed ? 20 * std::ssize(bytes) : INT64_MAX;
  for (const FilePartition& part : table->partitions(columns, memory)) {
    const HostColumns rows = table->read(part, columns);
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      for (const HostColumn& column : rows.columns)
        cells.push_back(column.texts->at(static_cast<std::int32_t*>(column.memory->data)[row]));
    }
  }
  return cells;
} catch (const Error& error) {
  check_refusal(error);
  return std::nullopt;
}

}  // namespace

void check(std::string_view input) {
  const Compression given = compression_of(input, "");
  if (expands_far(given, input)) return;
  const auto whole = cells_of(input, false);
  if (given != Compression::none) return require(cells_of(input, true) == whole);
  const std::size_t cut =
      input.empty() ? 0 : static_cast<std::uint8_t>(input.back()) % input.size();
  const Compression compression = input.size() % 2 == 0 ? Compression::gzip : Compression::zstd;
  const std::string bytes =
      packed(compression, input.substr(0, cut)) + packed(compression, input.substr(cut));
  require(cells_of(bytes, false) == whole);
  require(cells_of(bytes, true) == whole);
  require(!cells_of(std::string_view(bytes).substr(0, bytes.size() - 1), true));
}

}  // namespace onepass::fuzz
