#include "data/formats/hdf5/row_reader.hpp"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <unordered_map>

#include "data/formats/hdf5/object.hpp"
#include "data/formats/hdf5/pickled_texts.hpp"
#include "data/formats/hdf5/values.hpp"
#include "data/formats/limits.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

/// Rows that need decoding are read in batches that stay in the cache.
constexpr std::int64_t batch_bytes = 256 << 10;
constexpr std::int64_t task_bytes = 4 << 20;

/// The rows in a batch: whole chunks if that is affordable, so that none is decompressed twice.
std::int64_t batch_rows(const StoredRows& rows) {
  const std::int64_t least = ceil_divide(batch_bytes, rows.row_bytes);
  if (rows.chunk_rows == 0 || rows.has_plain_chunks) return least;
  const std::int64_t most = std::max<std::int64_t>(rows.chunk_bytes, 16 << 20) / rows.row_bytes;
  return std::max(least, std::min(most, round_up(least, rows.chunk_rows)));
}

void* allocate_in(std::size_t bytes, void* arena) try {
  return static_cast<std::pmr::memory_resource*>(arena)->allocate(std::max<std::size_t>(1, bytes));
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace

/// A dataset, and the columns that are wanted of it.
struct RowReader::Source {
  const StoredRows* rows;
  /// The row that comes first in the result.
  std::int64_t origin;
  std::vector<ColumnDecoder*> columns{};
  bool has_text = false;
  /// The address of each chunk. Null or empty unless all chunks can be read directly.
  std::shared_ptr<const std::vector<std::int64_t>> chunks{};

  [[nodiscard]] bool is_direct() const {
    return rows->address >= 0 || (chunks != nullptr && !chunks->empty());
  }

  /// `fetch(first, count, to)` gets whole rows.
  template <class Fetch>
  void fill(std::int64_t begin, std::int64_t end, Fetch fetch) const {
    if (std::byte* place = columns.size() == 1 ? columns[0]->place_for_rows() : nullptr) {
      // Limit the chunks in one call, since libhdf5 allocates memory for each.
      const std::int64_t step = rows->chunk_rows > 0 ? 256 * rows->chunk_rows : end;
      for (std::int64_t first = begin; first < end; first += step)
        fetch(first, std::min(step, end - first), place + (first - origin) * rows->row_bytes);
      return;
    }
    const std::int64_t batch = batch_rows(*rows);
    std::vector<std::byte> buffer(std::min(batch, end - begin) * rows->row_bytes);
    for (std::int64_t first = begin; first < end;) {
      const std::int64_t count = std::min(batch - first % batch, end - first);
      fetch(first, count, buffer.data());
      for (ColumnDecoder* column : columns) column->decode(buffer.data(), first - origin, count);
      first += count;
    }
  }
};

hid_t RowReader::id() {
  if (id_ < 0) {
    Id opened = open_to_read(file_.path());
    stamp_ = stamp_of(file_.path()).value_or(FileStamp{});
    // libhdf5 opens the file by its name, which a writer may have given to a new file by now.
    if (!is_same_file(stamp_, file_.stamp()))
      throw Failure("it was replaced while it was being read; read it again");
    id_ = std::move(opened);
  }
  return id_;
}

Object RowReader::open_to_decode(const std::string& key) {
  Object dataset(id(), key);
  if (!blosc_ && std::ranges::count(filters_of(dataset), blosc_filter) > 0) blosc_.emplace();
  return dataset;
}

std::string RowReader::read_list(const std::string& key) {
  const Session session;
  const Object dataset = open_to_decode(key);
  const Id type(h5().H5Dget_type(dataset.id()));
  hvl_t list{};
  checked(h5().H5Dread(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &list));
  const std::unique_ptr<void, herr_t (*)(void*)> owner(list.p, h5().H5free_memory);
  return {static_cast<const char*>(list.p), list.len};
}

void RowReader::read_pickled(std::span<const StoredColumn* const> columns, std::int64_t begin,
                             std::int64_t end, std::span<HostColumn> results) {
  // One block at a time, since a parsed pickle is several times as large as its text.
  std::map<std::string_view, std::vector<std::size_t>> blocks;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->cell == Cell::pickled_text) blocks[columns[i]->rows->key].push_back(i);
  }
  for (const auto& [key, places] : blocks) {
    const StoredRows& rows = *columns[places[0]]->rows;
    PickledTexts block(read_list(rows.key));
    std::string problem = block.problem();
    if (problem.empty() && (block.rows() != rows.count || block.columns() != rows.row_bytes))
      problem = "its pickled array does not have the shape of the frame, so that is damaged";
    for (const std::size_t i : places) {
      PickledTexts::Cells cells = problem.empty() ? block.read(columns[i]->offset, begin, end)
                                                  : PickledTexts::Cells{problem};
      if (!cells.problem.empty()) {
        raise<Failure>(
            R"(column "{0}" cannot be read ({1}); leave it out with .exclude = {{"{0}"}})",
            columns[i]->name, cells.problem);
      }
      results[i] = std::move(cells.column);
      results[i].name = columns[i]->name;
    }
  }
}

std::int64_t RowReader::scratch_bytes(const StoredColumn& column) {
  if (column.cell == Cell::pickled_text) return 0;
  const StoredRows& rows = *column.rows;
  const std::int64_t batch = column.is_whole_row() ? 0 : std::min(batch_rows(rows), rows.count);
  // A compressed chunk is held in memory both before and after each filter.
  return batch * rows.row_bytes + (rows.has_plain_chunks ? 0 : 3 * rows.chunk_bytes);
}

std::shared_ptr<const std::vector<std::int64_t>> RowReader::chunk_addresses(const StoredRows& rows,
                                                                            bool is_last_use) {
  // libhdf5 scans all chunks to find one address, which is too slow for many small chunks.
  if (!rows.has_plain_chunks || rows.count / rows.chunk_rows > rows.chunk_bytes / 256)
    return nullptr;
  static Mutex mutex;
  std::unique_lock lock(mutex);
  auto addresses = rows.chunk_addresses;
  if (addresses == nullptr) {
    lock.unlock();
    const Session session;
    const Object dataset(id(), rows.key);
    std::vector<std::int64_t> found;
    // Releases differ on whether these addresses count a user block.
    bool is_whole = user_block(id()) == 0;
    for (hsize_t row = 0; is_whole && std::cmp_less(row, rows.count); row += rows.chunk_rows) {
      unsigned skipped_filters = 0;
      haddr_t address = HADDR_UNDEF;
      hsize_t bytes = 0;
      checked(
          h5().H5Dget_chunk_info_by_coord(dataset.id(), &row, &skipped_filters, &address, &bytes));
      is_whole = std::cmp_less(address, file_.size()) && std::cmp_equal(bytes, rows.chunk_bytes);
      found.push_back(static_cast<std::int64_t>(address));
    }
    if (!is_whole) found.clear();
    addresses = std::make_shared<const std::vector<std::int64_t>>(std::move(found));
    lock.lock();
  }
  rows.chunk_addresses = is_last_use ? nullptr : addresses;
  return addresses;
}

void RowReader::read_directly(const Source& source, std::int64_t begin, std::int64_t end) const {
  const StoredRows& rows = *source.rows;
  source.fill(begin, end, [&](std::int64_t first, std::int64_t count, std::byte* to) {
    if (rows.address >= 0)
      return file_.read(to, rows.address + first * rows.row_bytes, count * rows.row_bytes);
    for (std::int64_t row = first; row < first + count;) {
      const std::int64_t within = row % rows.chunk_rows;
      const std::int64_t size = std::min(rows.chunk_rows - within, first + count - row);
      file_.read(to + (row - first) * rows.row_bytes,
                 (*source.chunks)[row / rows.chunk_rows] + within * rows.row_bytes,
                 size * rows.row_bytes);
      row += size;
    }
  });
}

void RowReader::read_with_library(const Source& source, std::int64_t begin, std::int64_t end) {
  // Holds the variable-length strings of one batch.
  std::pmr::monotonic_buffer_resource arena;
  std::optional<Session> session(std::in_place);
  const Object dataset = open_to_decode(source.rows->key);
  const Id type(h5().H5Dget_type(dataset.id()));
  const Id space(h5().H5Dget_space(dataset.id()));
  const Id transfer = properties("DATASET_XFER");
  checked(h5().H5Pset_vlen_mem_manager(
      transfer, allocate_in, static_cast<std::pmr::memory_resource*>(&arena), [](void*, void*) {},
      nullptr));
  std::array<hsize_t, H5S_MAX_RANK> shape{};
  const int rank = checked(h5().H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  // Let other threads use libhdf5 while this one decodes.
  session.reset();

  source.fill(begin, end, [&](std::int64_t first, std::int64_t count, std::byte* to) {
    arena.release();
    const Session fetching;
    const std::array<hsize_t, H5S_MAX_RANK> start{static_cast<hsize_t>(first)};
    shape[0] = count;
    checked(h5().H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, shape.data(),
                                     nullptr));
    const Id batch(h5().H5Screate_simple(rank, shape.data(), nullptr));
    // Rows that were never written may be left untouched.
    std::fill_n(to, count * source.rows->row_bytes, std::byte{});
    checked(h5().H5Dread(dataset.id(), type, batch, space, transfer, to));
  });
}

HostColumns RowReader::read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                            std::int64_t end, bool uses_threads) {
  double scratch = 0;
  double result_bytes = 0;
  for (const StoredColumn* column : columns) {
    const StoredRows& rows = *column->rows;
    if (rows.address >= 0 && rows.count > (file_.size() - rows.address) / rows.row_bytes)
      raise<Failure>("column \"{}\" ends beyond the file, so that is damaged", column->name);
    scratch = std::max(scratch, static_cast<double>(scratch_bytes(*column)));
    result_bytes += static_cast<double>(end - begin) *
                    size_of(column->is_text() ? DType::int32 : column->number.type);
  }
  require_memory(result_bytes + scratch, "its columns", "use scan_hdf5, or choose fewer .columns");

  std::vector<ColumnDecoder> decoders;
  decoders.reserve(columns.size());
  std::vector<Source> sources;
  std::unordered_map<const StoredRows*, std::size_t> source_of;
  // Without rows, a pickle need not be parsed.
  const auto is_unpickled = [&](const StoredColumn* column) {
    return column->cell == Cell::pickled_text && begin < end;
  };
  for (const StoredColumn* column : columns) {
    if (is_unpickled(column)) continue;
    const StoredRows& rows = *column->rows;
    const auto [entry, is_new] = source_of.try_emplace(&rows, sources.size());
    if (is_new) sources.push_back({&rows, begin});
    sources[entry->second].columns.push_back(&decoders.emplace_back(*column, end - begin));
    sources[entry->second].has_text |= column->is_text();
  }

  struct Task {
    const Source* source;
    std::int64_t begin;
    std::int64_t end;
  };
  std::vector<Task> tasks;
  double bytes = 0;
  for (Source& source : sources) {
    if (begin == end) break;
    source.chunks = chunk_addresses(*source.rows, end == source.rows->count);
    const std::int64_t step = source.has_text || !source.is_direct()
                                  ? end - begin
                                  : ceil_divide(task_bytes, source.rows->row_bytes);
    for (std::int64_t first = begin; first < end; first += step)
      tasks.push_back({&source, first, std::min(end, first + step)});
    bytes += static_cast<double>((end - begin) * source.rows->row_bytes);
  }
  const auto run = [&](std::int64_t first, std::int64_t last, int /*worker*/) {
    for (const Task& task : std::span(tasks).subspan(first, last - first)) {
      if (task.source->is_direct()) {
        read_directly(*task.source, task.begin, task.end);
      } else {
        read_with_library(*task.source, task.begin, task.end);
      }
    }
  };
  int threads = uses_threads ? threads_for(bytes) : 1;
  // Unless it is small beside the rows, scratch memory limits the threads.
  if (scratch * threads > bytes / 16) threads = std::min(threads, most_scratch_users);
  parallel_for(std::ssize(tasks), threads, run);

  HostColumns result{end - begin, std::vector<HostColumn>(columns.size())};
  if (begin < end) read_pickled(columns, begin, end, result.columns);
  auto decoder = decoders.begin();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    HostColumn& column = result.columns[i];
    if (!is_unpickled(columns[i])) column = decoder++->finish(begin);
    if (const StoredColumn* levels = columns[i]->levels.get())
      column = looked_up(column, read(*levels, 0, levels->rows->count));
  }
  return result;
}

HostColumns RowReader::read(std::span<const StoredColumn* const> columns, std::int64_t begin,
                            std::int64_t end) {
  return read(columns, begin, end, true);
}

HostColumn RowReader::read(const StoredColumn& column, std::int64_t begin, std::int64_t end) {
  return read(std::array{&column}, begin, end, false).columns[0];
}

}  // namespace onepass::detail::inline data::hdf5
