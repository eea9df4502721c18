#include <algorithm>
#include <functional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "data/formats/hdf5/hdf5.hpp"
#include "data/formats/hdf5/layouts.hpp"
#include "data/formats/hdf5/values.hpp"
#include "data/formats/limits.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data {
namespace hdf5 {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

[[noreturn]] void throw_no_column(const std::string& name, const std::vector<std::string>& names) {
  if (names.empty()) raise<KeyError>("it has no column \"{}\", nor any other", name);
  raise<KeyError>("it has no column \"{}\"; the nearest is \"{}\"", name, nearest(name, names));
}

bool counts_from(const HostColumn& index, std::int64_t begin, std::int64_t end) {
  const auto* values = static_cast<const std::int64_t*>(index.memory->data);
  return std::ranges::equal(std::span(values, end - begin), std::views::iota(begin, end));
}

/// Whether the index is 0, 1, 2 and so on. Must not be called in a session.
bool counts_rows(RowReader& reader, const StoredColumn& index) {
  const auto counts = [&](std::int64_t begin, std::int64_t end) {
    return counts_from(reader.read(std::array{&index}, begin, end).columns[0], begin, end);
  };
  const std::int64_t rows = index.rows->count;
  // The last row settles it for most indexes that do not count.
  if (rows > 0 && !counts(rows - 1, rows)) return false;
  const std::int64_t step =
      round_up<std::int64_t>(1 << 19, std::max<std::int64_t>(1, index.rows->chunk_rows));
  for (std::int64_t begin = 0; begin < rows; begin += step) {
    if (!counts(begin, std::min(rows, begin + step))) return false;
  }
  return true;
}

/// The memory that one value takes while it is read, assuming that all texts are distinct.
std::int64_t value_bytes(RowReader& reader, const StoredColumn& column) {
  constexpr std::int64_t dictionary_entry = 128;
  if (!column.is_text()) return size_of(column.number.type);
  if (column.cell != Cell::variable_text) return dictionary_entry + column.bytes;
  std::int64_t longest_mean = 0;
  constexpr std::int64_t samples = 16;
  constexpr std::int64_t sample_rows = 16;
  const std::int64_t step = std::max(sample_rows, ceil_divide(column.rows->count, samples));
  for (std::int64_t end = column.rows->count; end > 0; end -= step) {
    const std::int64_t count = std::min(sample_rows, end);
    const HostColumn values = reader.read(column, end - count, end);
    std::int64_t bytes = 0;
    for (std::int64_t i = 0; i < count; ++i) bytes += std::ssize(text_at(values, i));
    longest_mean = std::max(longest_mean, bytes / count);
  }
  // libhdf5 holds a second copy of each text.
  return dictionary_entry + 2 * longest_mean;
}

/// Throws if the columns declare far more bytes than the file has, since a scan would never end.
void check_declared_size(const std::vector<StoredColumn>& columns, std::int64_t file_bytes) {
  double declared = 0;
  for (const StoredColumn& column : columns) {
    for (const StoredColumn* each = &column; each != nullptr; each = each->levels.get())
      declared += static_cast<double>(each->rows->count) * static_cast<double>(each->bytes);
  }
  if (declared <= std::max(max_declared_bytes, max_expansion * static_cast<double>(file_bytes)))
    return;
  raise<LimitError>(
      "its columns declare {:.0f} bytes, which is over the limit of {:.0f} GiB and {:.0f} times "
      "the file's {}; resize them to the rows that were written",
      declared, max_declared_bytes / 0x1p30, max_expansion, file_bytes);
}

class Hdf5File final : public TableFile {
 public:
  /// A file that is opened only for `read_all` leaves it to that to judge pandas' index, which
  /// spares a pass over the rows.
  Hdf5File(const std::filesystem::path& path, const Hdf5Options& options, bool is_for_read_all)
      : name_(path.string()), is_for_read_all_(is_for_read_all) {
    const Timed timed(Activity::parsing, "open HDF5");
    if (!options.encoding.empty() && !is_known_encoding(options.encoding)) {
      raise<ValueError>(
          "Hdf5Options: there is no encoding \"{}\"; `iconv --list` gives their names",
          options.encoding);
    }
    RowReader reader(path);
    path_ = std::filesystem::absolute(path);
    naming_the_file([&] {
      choose(reader, find_columns(reader, options), options);
      stamp_ = reader.stamp_when_opened();
    });
    for (const StoredColumn& column : columns_) by_name_.push_back(&column);
    std::ranges::sort(by_name_, {}, &StoredColumn::name);
  }

  [[nodiscard]] std::vector<std::string> names() const override { return names_of(columns_); }

  [[nodiscard]] bool leaves_out_index(const std::string& name) const override {
    return contains(left_out_, name);
  }

  [[nodiscard]] std::vector<FilePartition> partitions(std::span<const WantedColumn> columns,
                                                      std::int64_t memory) const override {
    std::int64_t row_memory = 0;
    std::int64_t row_bytes = 0;
    std::int64_t levels = 0;
    std::int64_t scratch = 0;
    std::int64_t chunk_rows = 1;
    double pickle = 0;
    naming_the_file([&] {
      RowReader reader(path_);
      require_unchanged(reader);
      for (const WantedColumn& wanted : columns) {
        const StoredColumn& column = find(wanted.name);
        row_memory += value_bytes(reader, column);
        if (wanted.type && !column.is_text() && wanted.type->kind == ColumnKind::text) {
          row_memory += 160;
        } else if (wanted.type && !column.is_text() && wanted.type->type != column.number.type) {
          row_memory += size_of(wanted.type->type);
        }
        if (column.levels != nullptr) {
          row_memory += 16;
          levels += column.levels->rows->count * value_bytes(reader, *column.levels);
        }
        if (column.cell == Cell::pickled_text) {
          pickle = std::max(pickle, static_cast<double>(column.rows->count) *
                                        static_cast<double>(column.rows->row_bytes) *
                                        static_cast<double>(value_bytes(reader, column)));
        }
        row_bytes += column.bytes;
        scratch = std::max(scratch, RowReader::scratch_bytes(column));
        if (!column.rows->has_plain_chunks)
          chunk_rows = std::max(chunk_rows, column.rows->chunk_rows);
      }
    });
    // Smaller parts do not reduce the fixed costs, so keep at least a quarter of the memory for
    // rows.
    const std::int64_t fixed = levels + scratch * RowReader::most_scratch_users;
    // Each part parses a pickle whole, so parts that are smaller than that would only cost time.
    const std::int64_t room =
        std::max({memory - fixed, memory / 4, static_cast<std::int64_t>(std::min(pickle, 1e18))});
    std::int64_t step = std::max<std::int64_t>(1, room / std::max<std::int64_t>(1, row_memory));
    if (columns.empty()) step = std::max<std::int64_t>(1, rows_);
    if (step > chunk_rows && step < rows_) step -= step % chunk_rows;

    std::vector<FilePartition> all;
    for (std::int64_t begin = 0; begin < rows_ || all.empty(); begin += step) {
      const std::int64_t count = std::min(step, rows_ - begin);
      all.push_back({begin, begin + count, count * std::max<std::int64_t>(1, row_bytes)});
    }
    return all;
  }

  [[nodiscard]] HostColumns read(const FilePartition& part,
                                 std::span<const WantedColumn> columns) const override {
    const StrictFloats strict;
    const Timed timed(Activity::parsing, "read HDF5");
    HostColumns result;
    naming_the_file([&] {
      std::vector<const StoredColumn*> stored;
      for (const WantedColumn& wanted : columns) stored.push_back(&find(wanted.name));
      RowReader reader(path_);
      require_unchanged(reader);
      result = reader.read(stored, part.begin, part.end);
    });
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto& type = columns[i].type)
        result.columns[i] = converted(std::move(result.columns[i]), *type);
    }
    return result;
  }

  [[nodiscard]] HostColumns read_all() const {
    std::vector<WantedColumn> wanted;
    for (std::string& name : names()) wanted.push_back({std::move(name)});
    HostColumns all = read({0, rows_}, wanted);
    std::erase_if(all.columns, [&](const HostColumn& column) {
      return find(column.name).may_count_rows && counts_from(column, 0, rows_);
    });
    return all;
  }

 private:
  static std::vector<std::string> names_of(const std::vector<StoredColumn>& columns) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const StoredColumn& column : columns) names.push_back(column.name);
    return names;
  }

  void naming_the_file(const std::function<void()>& work) const try {
    work();
  } catch (const Failure& failure) {
    raise<IoError>("cannot read {}: {}", name_, failure.what());
  } catch (const KeyError& error) {
    raise<KeyError>("cannot read {}: {}", name_, error.what());
  } catch (const LimitError& error) {
    raise<LimitError>("cannot read {}: {}", name_, error.what());
  }

  void require_unchanged(const RowReader& reader) const {
    if (reader.file().stamp() != stamp_)
      throw Failure("it changed after it was opened; scan it again");
  }

  [[nodiscard]] const StoredColumn& find(const std::string& name) const {
    const auto found = std::ranges::lower_bound(by_name_, name, {}, &StoredColumn::name);
    if (found == by_name_.end() || (*found)->name != name) throw_no_column(name, names());
    return **found;
  }

  void choose(RowReader& reader, std::vector<StoredColumn> all, const Hdf5Options& options) {
    std::unordered_map<std::string, const StoredColumn*> named;
    std::unordered_map<std::string, int> copies;
    // Reserve the file's own names first, so that renaming a repeated column takes none of them.
    for (const StoredColumn& column : all) named.emplace(column.name, &column);
    for (StoredColumn& column : all) {
      const std::string name = column.name;
      while (named.emplace(column.name, &column).first->second != &column)
        column.name = fmt::format("{}.{}", name, ++copies[name]);
    }
    std::unordered_set<std::string> seen;
    for (const std::string& name : options.columns.empty() ? names_of(all) : options.columns) {
      if (!named.contains(name)) throw_no_column(name, names_of(all));
      if (!seen.insert(name).second)
        raise<ValueError>("Hdf5Options: \"{}\" is in `columns` twice; name it once", name);
      if (contains(options.exclude, name)) continue;
      StoredColumn column = *named[name];
      if (!options.columns.empty()) column.may_count_rows = false;
      if (column.may_count_rows && !is_for_read_all_ && counts_rows(reader, column)) {
        left_out_.push_back(name);
        continue;
      }
      columns_.push_back(std::move(column));
    }
    columns_.shrink_to_fit();
    require_readable();
    check_declared_size(columns_, reader.file().size());
    if (!columns_.empty()) rows_ = columns_[0].rows->count;
    for (const StoredColumn& column : columns_) {
      if (column.rows->count == rows_) continue;
      raise<Failure>(
          "column \"{}\" has {} rows, but \"{}\" has {}; choose those of one length with .columns "
          "or .exclude",
          columns_[0].name, rows_, column.name, column.rows->count);
    }
  }

  void require_readable() const {
    std::vector<std::string> unreadable;
    std::string reasons;
    for (const StoredColumn& column : columns_) {
      if (column.problem.empty()) continue;
      unreadable.push_back(column.name);
      if (unreadable.size() <= 3)
        reasons += fmt::format("column \"{}\" cannot be read ({}); ", column.name, column.problem);
    }
    if (unreadable.empty()) return;
    raise<Failure>("{}leave {} out with .exclude = {{{}}}, or name the others in .columns", reasons,
                   unreadable.size() == 1 ? "it" : "all such", listed(unreadable));
  }

  std::string name_;
  bool is_for_read_all_;
  std::filesystem::path path_;
  FileStamp stamp_{};
  std::int64_t rows_ = 0;
  std::vector<StoredColumn> columns_;
  /// The indexes that only count the rows.
  std::vector<std::string> left_out_;
  std::vector<const StoredColumn*> by_name_;
};

}  // namespace
}  // namespace hdf5

std::shared_ptr<const TableFile> open_hdf5(const std::filesystem::path& path,
                                           const Hdf5Options& options) {
  return std::make_shared<hdf5::Hdf5File>(path, options, false);
}

HostColumns load_hdf5(const std::filesystem::path& path, const Hdf5Options& options) {
  return hdf5::Hdf5File(path, options, true).read_all();
}

}  // namespace onepass::detail::inline data
