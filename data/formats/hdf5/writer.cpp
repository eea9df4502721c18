#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "data/formats/binary_file.hpp"
#include "data/formats/hdf5/format.hpp"
#include "data/formats/hdf5/hdf5.hpp"
#include "data/formats/hdf5/object.hpp"
#include "data/formats/hdf5/output_driver.hpp"
#include "data/formats/hdf5/write_lock.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline data {
namespace hdf5 {
namespace {

Id text_type() {
  Id type(h5().H5Tcopy(h5().constant("H5T_C_S1_g")));
  checked(h5().H5Tset_size(type, H5T_VARIABLE));
  checked(h5().H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

/// Bools and complex numbers are stored as h5py stores them.
Id number_type(DType type) {
  if (type == DType::bool_) {
    Id truth(h5().H5Tenum_create(number_type(DType::int8)));
    for (const bool value : {false, true})
      checked(h5().H5Tenum_insert(truth, value ? "TRUE" : "FALSE", &value));
    return truth;
  }
  if (is_complex(type)) {
    Id pair(h5().H5Tcreate(H5T_COMPOUND, size_of(type)));
    const Id part = number_type(part_of(type));
    checked(h5().H5Tinsert(pair, "r", 0, part));
    checked(h5().H5Tinsert(pair, "i", size_of(type) / 2, part));
    return pair;
  }
  if (is_half(type)) {
    // Older releases of libhdf5 have no name for either, but any release can describe them.
    const std::size_t exponent_bits = type == DType::float16 ? 5 : 8;
    const std::size_t fraction_bits = 15 - exponent_bits;
    Id half = number_type(DType::float32);
    checked(h5().H5Tset_fields(half, 15, fraction_bits, exponent_bits, 0, fraction_bits));
    checked(h5().H5Tset_size(half, 2));
    checked(h5().H5Tset_ebias(half, (std::size_t{1} << (exponent_bits - 1)) - 1));
    return half;
  }
  std::string name = fmt::format("{}INT{}", is_signed(type) ? "" : "U", bit_width(type));
  if (is_floating(type)) name = type == DType::float32 ? "FLOAT" : "DOUBLE";
  return Id(h5().H5Tcopy(h5().constant(fmt::format("H5T_NATIVE_{}_g", name).c_str())));
}

Id space_of(hsize_t rows, bool may_grow = false) {
  const hsize_t most = may_grow ? H5S_UNLIMITED : rows;
  return Id(h5().H5Screate_simple(1, &rows, &most));
}

Id one_value() { return Id(h5().H5Screate_simple(0, nullptr, nullptr)); }

void set_attribute(hid_t object, const char* name, const Id& type, const Id& space,
                   const void* values) {
  const Id attribute(h5().H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  if (values != nullptr) checked(h5().H5Awrite(attribute, type, values));
}

void set_text(hid_t object, const char* name, const char* text) {
  set_attribute(object, name, text_type(), one_value(), static_cast<const void*>(&text));
}

/// A dataset name for each column: the column's own name, unless HDF5 would not accept that.
std::vector<std::string> dataset_names(const HostColumns& table) {
  std::set<std::string> taken;
  for (const HostColumn& column : table.columns) taken.insert(column.name);
  std::vector<std::string> names;
  for (const HostColumn& column : table.columns) {
    std::string name = column.name;
    if (name.empty() || name == "." || name.size() > 1000 ||
        name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      name = fmt::format("column_{}", names.size());
      while (taken.contains(name)) name += '_';
    }
    names.push_back(name);
  }
  return names;
}

/// Whether an existing file holds anything but the table to replace. Throws if some of that is in
/// the way.
bool holds_more(const std::filesystem::path& path, const std::string& key) {
  const Id file = open_to_read(path);
  bool more = user_block(file) != 0;
  Object object(file, "");
  for (std::size_t start = 0; start < key.size();) {
    const std::string step = key.substr(start, key.find('/', start) - start);
    start += step.size() + 1;
    if (!object.is_group() || object.has(version_attribute))
      raise<Failure>("/{} is a table or a dataset, so nothing can go below it", object.key());
    if (!object.contains(step)) return true;
    more = more || object.has_attributes() || object.members().size() > 1;
    object = object / step;
  }
  if (!object.is_group() || !object.has(version_attribute))
    raise<Failure>("it has /{} already, which onepass did not write", key);
  if (known_version(object.text(version_attribute)) == 0)
    raise<Failure>("it has /{} already, in a newer format", key);
  const std::vector<std::string> names = object.texts(order_attribute);
  const std::set<std::string> columns(names.begin(), names.end());
  for (const std::string& member : object.members()) {
    if (!columns.contains(member))
      raise<Failure>("it has /{}/{}, which onepass did not write", key, member);
  }
  return more;
}

/// Throws `InUse` if libhdf5 knows of a writer. That finds those that hold no lock: this process
/// where locking is turned off, and any that has marked the file.
void require_no_writer(const std::filesystem::path& path) {
  try {
    if (is_being_written(open_to_read(path))) throw InUse(open_for_writing);
  } catch (const InUse&) {
    throw;
  } catch (const Failure&) {
    return;  // It is missing, or libhdf5 cannot open it.
  }
}

int version_for(const HostColumns& table) {
  const bool has_durations = std::ranges::any_of(table.columns, [](const HostColumn& column) {
    return column.type.kind == ColumnKind::duration;
  });
  return has_durations ? version_with_durations : first_version;
}

/// Whether the numbers would be misread without their tag.
bool needs_tag(const HostColumn& column, std::int64_t rows) {
  if (column.number_tag != Tag::integer) return column.number_tag == Tag::condition;
  const std::span values(static_cast<const std::int64_t*>(column.memory->data), rows);
  return std::ranges::find(values, missing_time) != values.end();
}

/// The application runs between the pieces of a dataset. It may then write the same file, or wait
/// for a process that does, so the lock is not held meanwhile. It may also close libhdf5.
class Writer final : public TableWriter {
 public:
  Writer(const std::filesystem::path& path, const Hdf5WriteOptions& options, bool is_one_piece)
      : path_(path), key_(normal_key(options.key)), options_(options), is_one_piece_(is_one_piece) {
    if (key_.empty())
      raise<ValueError>("write_hdf5: the key \"{}\" names no group; use one like \"table\"",
                        options.key);
    if (options.compression < 0 || options.compression > 9)
      raise<ValueError>("write_hdf5: compression goes from 0 to 9, not {}", options.compression);
    naming_the_file([&] {
      if (NewFile::is_stream(path_)) throw Failure("it is not a regular file");
      output_ = std::make_unique<NewFile>(path_);
      lock();
      copy_the_rest();
      if (!is_one_piece_) lock_.reset();
    });
  }

  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() override { forget_if_closed(); }

  void append(const HostColumns& rows) override {
    const Timed timed(Activity::writing, "write HDF5");
    naming_the_file([&] {
      const Session session;
      forget_if_closed();
      if (file_ < 0) open_output();
      if (rows_ < 0) create(rows);
      for (std::size_t i = 0; i < datasets_.size(); ++i) {
        write(datasets_[i], rows.columns[i], rows.rows);
        if (needs_tag(rows.columns[i], rows.rows)) mark_nullable(i, rows.columns[i].number_tag);
        require_written();
      }
      rows_ += rows.rows;
      // Within the session, so that no forked child has the file open and flushes it as it exits.
      if (is_one_piece_) close_output();
    });
  }

  void commit() override {
    naming_the_file([&] {
      close_output();
      if (!lock_) lock();
      if (!options_.replace_file && stamp_of(path_) != stamp_)
        throw Failure("something else wrote to it meanwhile, which would be lost; write again");
      output_->commit();
      lock_.reset();
    });
  }

 private:
  void naming_the_file(const std::function<void()>& work) const try {
    work();
  } catch (const Failure& failure) {
    raise<IoError>(
        "cannot write {}: {}", path_.string(),
        state_.error != 0 ? std::generic_category().message(state_.error) : failure.what());
  }

  void require_written() const {
    if (state_.error != 0) throw Failure("");
  }

  void lock() {
    lock_.emplace(output_->final_path());
    const Session session;
    require_no_writer(path_);
  }

  /// Copies the old file, if it holds anything that is to be kept.
  void copy_the_rest() {
    std::error_code error;
    stamp_ = stamp_of(path_);
    try {
      const Session session;
      keeps_contents_ = stamp_ && !options_.replace_file && file_size(path_, error) > 0 &&
                        holds_more(path_, key_);
    } catch (const InUse&) {
      throw;
    } catch (const Failure& failure) {
      raise<Failure>(
          "{}; choose another path or .key, or discard all that the file holds with "
          ".replace_file = true",
          failure.what());
    }
    if (!keeps_contents_) return;
    copy_file(path_, output_->temporary_path(), std::filesystem::copy_options::overwrite_existing,
              error);
    if (error) throw Failure(error.message());
  }

  void open_output() {
    Id driver = output_driver();
    const Id access = properties("FILE_ACCESS");
    use_output_driver(access, driver, state_);
    // The oldest format in which an attribute can list any number of columns.
    checked(h5().H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
    // Turn the chunk cache off. Otherwise each column would hold a megabyte of chunks.
    checked(h5().H5Pset_cache(access, 0, 0, 0, 0));
    const char* temporary = output_->temporary_path().c_str();
    file_ = Id(keeps_contents_ || rows_ >= 0
                   ? h5().H5Fopen(temporary, read_write, access)
                   : h5().H5Fcreate(temporary, truncate, H5P_DEFAULT, access));
    driver_ = std::move(driver);
    if (rows_ < 0) return;
    const Object group(file_, key_);
    for (const std::string& name : names_)
      datasets_.emplace_back(h5().H5Dopen2(group.id(), name.c_str(), H5P_DEFAULT));
  }

  /// If the application has called `H5close`, that has saved and closed all that was open.
  void forget_if_closed() {
    if (state_.is_open) return;
    for (Id& dataset : datasets_) dataset.release();
    datasets_.clear();
    file_.release();
    driver_.release();
  }

  void close_output() {
    const Session session;
    forget_if_closed();
    datasets_.clear();
    const Id driver = std::move(driver_);
    if (file_ >= 0) checked(h5().H5Fclose(file_.release()));
    require_written();
  }

  /// A creation property list that records no timestamps, so that the same table gives the same
  /// file.
  static Id creation_of(const char* kind) {
    Id creation = properties(kind);
    checked(h5().H5Pset_obj_track_times(creation, false));
    return creation;
  }

  [[nodiscard]] Id create_group(hid_t links) const {
    const Id creation = creation_of("GROUP_CREATE");
    // Track the creation order, so that h5py lists the columns in order too.
    checked(
        h5().H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    const Object root(file_, "");
    if (root.contains(key_)) checked(h5().H5Ldelete(file_, key_.c_str(), H5P_DEFAULT));
    for (std::size_t end = key_.find('/'); end != std::string::npos;
         end = key_.find('/', end + 1)) {
      if (const std::string above = key_.substr(0, end); !root.contains(above))
        const Id made(h5().H5Gcreate2(file_, above.c_str(), links, creation, H5P_DEFAULT));
    }
    return Id(h5().H5Gcreate2(file_, key_.c_str(), links, creation, H5P_DEFAULT));
  }

  void create(const HostColumns& first) {
    rows_ = 0;
    const Id links = properties("LINK_CREATE");
    checked(h5().H5Pset_char_encoding(links, H5T_CSET_UTF8));
    const Id group = create_group(links);
    names_ = dataset_names(first);
    std::vector<const char*> order;
    order.reserve(names_.size());
    for (const std::string& name : names_) order.push_back(name.c_str());
    const int version = version_for(first);
    set_attribute(group, version_attribute, number_type(DType::int32), one_value(), &version);
    set_attribute(group, order_attribute, text_type(), space_of(order.size()),
                  static_cast<const void*>(order.data()));

    const bool is_chunked = !is_one_piece_ || options_.compression > 0;
    const hsize_t chunk_rows =
        std::clamp<hsize_t>(std::bit_floor<hsize_t>(first.rows), 1024, 65536);
    for (const HostColumn& column : first.columns) {
      const bool is_text = column.type.kind == ColumnKind::text;
      const Id creation = creation_of("DATASET_CREATE");
      if (is_chunked) checked(h5().H5Pset_chunk(creation, 1, &chunk_rows));
      if (!is_text) checked(h5().H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
      if (!is_text && options_.compression > 0) {
        checked(h5().H5Pset_shuffle(creation));
        checked(h5().H5Pset_deflate(creation, options_.compression));
      }
      const std::string& name = names_[datasets_.size()];
      const Id& dataset = datasets_.emplace_back(h5().H5Dcreate2(
          group, name.c_str(), is_text ? text_type() : number_type(column.type.type),
          space_of(first.rows, is_chunked), links, creation, H5P_DEFAULT));
      if (name != column.name) set_text(dataset, name_attribute, escaped(column.name).c_str());
      if (column.type.type == DType::float16) set_text(dataset, dtype_attribute, "float16");
      if (column.type.kind == ColumnKind::time) set_text(dataset, units_attribute, time_units);
      if (column.type.kind == ColumnKind::duration)
        set_text(dataset, units_attribute, duration_units);
    }
  }

  /// The first missing value may come in any piece, so this raises the table's version too.
  void mark_nullable(std::size_t column, Tag tag) const {
    const Object group(file_, key_);
    if ((group / names_[column]).has(nullable_attribute)) return;
    set_text(datasets_[column], nullable_attribute,
             tag == Tag::condition ? nullable_bool : nullable_integer);
    const int version =
        std::max(known_version(group.text(version_attribute)), version_with_missing_numbers);
    const Id attribute(h5().H5Aopen(group.id(), version_attribute, H5P_DEFAULT));
    checked(h5().H5Awrite(attribute, number_type(DType::int32), &version));
  }

  void write(hid_t dataset, const HostColumn& column, std::int64_t count) const {
    if (count == 0) return;
    const hsize_t total = rows_ + count;
    if (!is_one_piece_) checked(h5().H5Dset_extent(dataset, &total));
    const Id type(h5().H5Dget_type(dataset));
    const Id space(h5().H5Dget_space(dataset));
    const auto put = [&](hsize_t first, hsize_t size, const void* values) {
      const hsize_t start = rows_ + first;
      checked(h5().H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &size, nullptr));
      checked(h5().H5Dwrite(dataset, type, space_of(size), space, H5P_DEFAULT, values));
    };
    if (column.texts == nullptr) return put(0, count, column.memory->data);

    constexpr std::int64_t batch = 1 << 14;
    const auto* codes = static_cast<const std::int32_t*>(column.memory->data);
    for (std::int64_t first = 0; first < count; first += batch) {
      std::vector<const char*> texts(std::min(batch, count - first));
      std::set<std::string> rewritten;
      for (std::size_t i = 0; i < texts.size(); ++i) {
        const std::string& text = (*column.texts)[codes[first + i]];
        texts[i] =
            needs_escapes(text) ? rewritten.insert(escaped(text)).first->c_str() : text.c_str();
      }
      put(first, texts.size(), static_cast<const void*>(texts.data()));
    }
  }

  std::filesystem::path path_;
  std::string key_;
  Hdf5WriteOptions options_;
  bool is_one_piece_;
  std::optional<FileStamp> stamp_;
  std::unique_ptr<NewFile> output_;
  std::optional<WriteLock> lock_;
  bool keeps_contents_ = false;
  OutputState state_;
  Id driver_;
  Id file_;
  std::vector<Id> datasets_;
  /// The name of each column's dataset.
  std::vector<std::string> names_;
  /// Negative before the first piece.
  std::int64_t rows_ = -1;
};

}  // namespace
}  // namespace hdf5

std::unique_ptr<TableWriter> hdf5_writer(const std::filesystem::path& path,
                                         const Hdf5WriteOptions& options) {
  return std::make_unique<hdf5::Writer>(path, options, false);
}

void save_hdf5(const std::filesystem::path& path, const HostColumns& table,
               const Hdf5WriteOptions& options) {
  hdf5::Writer writer(path, options, true);
  writer.append(table);
  writer.commit();
}

}  // namespace onepass::detail::inline data
