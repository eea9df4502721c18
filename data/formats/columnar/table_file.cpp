// A partition's `begin` and `end` count the rows of the row groups that pruning has left.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <onepass/arrow.hpp>
#include <unordered_map>

#include "data/exchange/arrow_chunk.hpp"
#include "data/formats/binary_file.hpp"
#include "data/formats/columnar/files.hpp"
#include "data/formats/columnar/pruning.hpp"
#include "data/formats/limits.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/allowance.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

struct FileColumn {
  enum class Nulls : std::uint8_t { unknown, none, some };

  std::string name;
  /// Nothing for a column of the null type, or one that cannot be read.
  std::optional<ColumnType> type;
  /// Why it cannot be read.
  std::string problem;
  bool only_counts_rows = false;
  mutable std::atomic<Nulls> nulls = Nulls::unknown;
};

std::optional<ColumnType> type_of(const arrow::Field& field) {
  using Cell = arrow::Field::Cell;
  switch (field.cell) {
    case Cell::null: return std::nullopt;
    case Cell::number: return ColumnType{ColumnKind::number, field.stored};
    case Cell::time: return ColumnType{ColumnKind::time, DType::int64};
    case Cell::duration: return ColumnType{ColumnKind::duration, DType::int64};
    default: return ColumnType{ColumnKind::text, DType::int32};
  }
}

/// The reason in an error about a column, with the remedy that a file has.
std::string with_remedy(const Error& error, const std::string& column) {
  const std::string_view reason = reason_of(error);
  return fmt::format(R"({}; leave it out with .exclude = {{"{}"}}, or name the others in .columns)",
                     reason.substr(0, reason.rfind("; ")), printable(column));
}

/// What all prunings of a file share.
struct Catalogue {
  std::string name;
  std::filesystem::path path;
  FileStamp stamp{};
  OpenReader open = nullptr;
  std::shared_ptr<StoredTypes> types;
  std::vector<FileColumn> columns;
  std::unordered_map<std::string, std::size_t> places;
  int groups = 0;

  void describe(const Reader& reader) {
    arrow::Held<ArrowSchema> schema;
    reader.export_schema(schema.get());
    const std::span fields(schema->children, schema->n_children);
    columns = std::vector<FileColumn>(fields.size());
    // Reserve the file's own names first, so that renaming a repeated column takes none of them.
    for (std::size_t i = 0; i < fields.size(); ++i) places.emplace(fields[i]->name, i);
    std::unordered_map<std::string, int> copies;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      FileColumn& column = columns[i];
      column.name = fields[i]->name;
      while (places.emplace(column.name, i).first->second != i)
        column.name = fmt::format("{}.{}", fields[i]->name, ++copies[fields[i]->name]);
      column.only_counts_rows = reader.only_counts_rows(i);
      try {
        column.type = type_of(arrow::Field(*fields[i]));
      } catch (const TypeError& error) {
        column.problem = with_remedy(error, column.name);
      }
      if (column.type) types->add(column.name, *column.type);
    }
    groups = static_cast<int>(reader.group_rows().size());
  }

  /// Opens the file for as long as `work` takes, and names it in the errors.
  void with_reader(const std::function<void(const Reader&)>& work) const try {
    const auto require_unchanged = [&] {
      if (stamp_of(path) != stamp) throw IoError("it changed after it was opened; scan it again");
    };
    require_unchanged();
    const double memory = std::min(allowance().memory + allowance().swap, 0x1p62);
    work(*open(path, static_cast<std::int64_t>(memory)));
    require_unchanged();
  } catch (const IoError& error) {
    raise<IoError>("cannot read {}: {}", name, reason_of(error));
  } catch (const ValueError& error) {
    raise<IoError>("cannot read {}: {}", name, reason_of(error));
  } catch (const TypeError& error) {
    raise<TypeError>("cannot read {}: {}", name, reason_of(error));
  } catch (const LimitError& error) {
    raise<LimitError>("cannot read {}: {}", name, reason_of(error));
  }

  [[nodiscard]] std::vector<std::size_t> readable(std::span<const WantedColumn> wanted) const {
    std::vector<std::size_t> found;
    for (const WantedColumn& each : wanted) {
      const auto place = places.find(each.name);
      if (place == places.end())
        raise<KeyError>("cannot read {}: it has no column \"{}\"", name, printable(each.name));
      if (const std::string& problem = columns[place->second].problem; !problem.empty())
        raise<TypeError>("cannot read {}: {}", name, problem);
      found.push_back(place->second);
    }
    return found;
  }

  /// The type that holds all rows of the file, also the pruned ones.
  [[nodiscard]] ColumnType whole_type(const Reader& reader, std::size_t place) const {
    using enum FileColumn::Nulls;
    const FileColumn& column = columns[place];
    if (!column.type) return null_column(column.name, types->common(column.name), 0).type;
    if (!widens_for_nulls(*column.type)) return *column.type;
    if (column.nulls == unknown) column.nulls = reader.has_nulls(place) ? some : none;
    return column.nulls == some ? ColumnType{} : *column.type;
  }
};

/// The sizes of some columns in one row group.
struct GroupSize {
  /// The least that the rows take in memory.
  double bytes = 0;
  /// The most that reading them takes, assuming that all texts are distinct.
  double peak = 0;
};

class ColumnarFile final : public TableFile {
 public:
  ColumnarFile(std::shared_ptr<const Catalogue> file, std::vector<int> groups)
      : file_(std::move(file)), groups_(std::move(groups)) {}

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    all.reserve(file_->columns.size());
    for (const FileColumn& column : file_->columns) all.push_back(column.name);
    return all;
  }

  [[nodiscard]] bool leaves_out_index(const std::string& name) const override {
    const auto place = file_->places.find(name);
    return place != file_->places.end() && file_->columns[place->second].only_counts_rows;
  }

  [[nodiscard]] bool can_read(const std::string& name) const override {
    const auto place = file_->places.find(name);
    return place != file_->places.end() && file_->columns[place->second].problem.empty();
  }

  [[nodiscard]] std::shared_ptr<const TableFile> pruned(
      std::span<const Conjunct> conjuncts) const override {
    if (conjuncts.empty()) return nullptr;
    std::vector<int> kept = groups_;
    file_->with_reader([&](const Reader& reader) {
      for (const Conjunct& conjunct : conjuncts) {
        const std::string& name = conjunct.column.name;
        if (!can_read(name)) continue;
        const std::size_t place = file_->places.at(name);
        const std::optional<ColumnType>& stored = file_->columns[place].type;
        if (!stored) continue;
        const ColumnType seen = conjunct.column.type.value_or(file_->whole_type(reader, place));
        const std::vector<bool> is_out = ruled_out(reader, place, *stored, seen, conjunct);
        std::erase_if(kept, [&](int group) { return is_out[group]; });
      }
    });
    if (kept.size() == groups_.size()) return nullptr;
    return std::make_shared<ColumnarFile>(file_, std::move(kept));
  }

  [[nodiscard]] std::vector<FilePartition> partitions(std::span<const WantedColumn> columns,
                                                      std::int64_t memory) const override {
    const std::vector<std::size_t> places = file_->readable(columns);
    // Each thread holds a page and a dictionary. Smaller parts do not reduce that, so keep at least
    // a quarter of the memory for rows.
    constexpr double thread_bytes = 4 << 20;
    const int threads = std::min(threads_for(HUGE_VAL), static_cast<int>(places.size()));
    const auto given = static_cast<double>(memory);
    const double room = std::max(given - threads * thread_bytes, given / 4);

    std::vector<FilePartition> parts(1);
    file_->with_reader([&](const Reader& reader) {
      check_declared_size(reader, places);
      double used = 0;
      for (const int group : groups_) {
        const std::int64_t rows = reader.group_rows()[group];
        if (rows == 0) continue;
        const GroupSize size = size_of_group(reader, group, places);
        // A row group is cut only if it does not fit by itself.
        const double pieces = std::max(1.0, std::ceil(size.peak / room));
        const auto step = static_cast<std::int64_t>(std::ceil(static_cast<double>(rows) / pieces));
        for (std::int64_t done = 0; done < rows; done += step) {
          const std::int64_t count = std::min(step, rows - done);
          const double share = static_cast<double>(count) / static_cast<double>(rows);
          if (used > 0 && used + share * size.peak > room) {
            parts.push_back({parts.back().end, parts.back().end});
            used = 0;
          }
          used += share * size.peak;
          parts.back().end += count;
          // Uncompressed, since a traversal takes a part of few bytes to be small in memory.
          parts.back().bytes += static_cast<std::int64_t>(share * size.bytes);
        }
      }
    });
    return parts;
  }

  [[nodiscard]] HostColumns read(const FilePartition& part,
                                 std::span<const WantedColumn> columns) const override {
    const StrictFloats strict;
    const Timed timed(Activity::parsing, "read row groups");
    const std::vector<std::size_t> places = file_->readable(columns);
    HostColumns result{part.end - part.begin, std::vector<HostColumn>(columns.size())};
    file_->with_reader([&](const Reader& reader) {
      const RowRange rows = locate(reader, part);
      check_memory(reader, rows, places);
      const Reader::Decoder decode = reader.decoder(rows, places);
      for_each_in_parallel(places.size(), [&](std::size_t i) {
        result.columns[i] = read_column(reader, decode, rows.count, places[i], columns[i].type);
      });
    });
    return result;
  }

 private:
  [[nodiscard]] GroupSize size_of_group(const Reader& reader, int group,
                                        std::span<const std::size_t> places) const {
    constexpr double dictionary_entry = 128;
    const auto rows = static_cast<double>(reader.group_rows()[group]);
    GroupSize size;
    for (const std::size_t place : places) {
      const ColumnType type = file_->columns[place].type.value_or(ColumnType{});
      const auto uncompressed = static_cast<double>(reader.chunk(group, place).uncompressed_bytes);
      size.bytes += std::max(rows * size_of(type.type), uncompressed);
      // A number may be decoded into a batch that overhangs the part, and then be widened.
      size.peak += type.kind == ColumnKind::text ? rows * dictionary_entry + 3 * uncompressed
                                                 : rows * (2 * size_of(type.type) + 12);
    }
    return size;
  }

  /// Throws if the columns declare far more bytes than the file has, since a scan would never end.
  void check_declared_size(const Reader& reader, std::span<const std::size_t> places) const {
    double declared = 0;
    for (const int group : groups_) declared += size_of_group(reader, group, places).bytes;
    const std::int64_t file_bytes = file_->stamp[2];
    if (declared <= std::max(max_declared_bytes, max_expansion * static_cast<double>(file_bytes)))
      return;
    raise<LimitError>(
        "its columns declare {:.0f} bytes, which is over the limit of {:.0f} GiB and {:.0f} times "
        "the file's {}; choose fewer with .columns",
        declared, max_declared_bytes / 0x1p30, max_expansion, file_bytes);
  }

  void check_memory(const Reader& reader, const RowRange& rows,
                    std::span<const std::size_t> places) const {
    if (rows.count == 0) return;
    double bytes = 0;
    double all_rows = 0;
    for (const int group : rows.groups) {
      bytes += size_of_group(reader, group, places).bytes;
      all_rows += static_cast<double>(reader.group_rows()[group]);
    }
    require_memory(bytes * static_cast<double>(rows.count) / all_rows, "its rows",
                   "scan it, or choose fewer with .columns or .filter");
  }

  [[nodiscard]] RowRange locate(const Reader& reader, const FilePartition& part) const {
    RowRange range{.count = part.end - part.begin};
    std::int64_t end = 0;
    for (const int group : groups_) {
      const std::int64_t begin = std::exchange(end, end + reader.group_rows()[group]);
      if (std::max(begin, part.begin) >= std::min(end, part.end)) continue;
      if (range.groups.empty()) range.skip = part.begin - begin;
      range.groups.push_back(group);
    }
    return range;
  }

  [[nodiscard]] HostColumn read_column(const Reader& reader, const Reader::Decoder& decode,
                                       std::int64_t rows, std::size_t place,
                                       std::optional<ColumnType> wanted) const {
    const FileColumn& own = file_->columns[place];
    const std::optional<ColumnType> stored = file_->types->common(own.name);
    const ColumnType whole = file_->whole_type(reader, place);
    if (!own.type)
      return conformed(null_column(own.name, stored, rows), rows, wanted.value_or(whole), stored);

    try {
      arrow::Held<ArrowArrayStream> stream;
      decode(place, stream.get());
      HostColumn column = host_columns(from_arrow(stream.get())).columns[0];
      column.name = own.name;
      if (column.type != *own.type && column.type != whole) {
        raise<IoError>("it is damaged: column \"{}\" has nulls, and declares none",
                       printable(own.name));
      }
      return conformed(std::move(column), rows, wanted.value_or(whole), stored);
    } catch (const TypeError& error) {
      throw TypeError(with_remedy(error, own.name));
    } catch (const LimitError& error) {
      throw LimitError(with_remedy(error, own.name));
    }
  }

  std::shared_ptr<const Catalogue> file_;
  std::vector<int> groups_;
};

}  // namespace

std::shared_ptr<const TableFile> open_file(const std::filesystem::path& path, OpenReader open,
                                           std::shared_ptr<StoredTypes> types) {
  const Timed timed(Activity::parsing, "read a footer");
  const auto file = std::make_shared<Catalogue>();
  file->name = path.string();
  file->stamp = BinaryFile(path).stamp();
  file->path = std::filesystem::absolute(path);
  file->open = open;
  file->types = std::move(types);
  file->with_reader([&](const Reader& reader) { file->describe(reader); });
  std::vector<int> groups(file->groups);
  std::iota(groups.begin(), groups.end(), 0);
  return std::make_shared<ColumnarFile>(file, std::move(groups));
}

}  // namespace onepass::detail::inline data::columnar
