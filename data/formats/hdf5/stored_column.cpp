#include "data/formats/hdf5/stored_column.hpp"

#include <bit>

#include "data/formats/hdf5/blosc.hpp"
#include "data/formats/hdf5/object.hpp"
#include "data/formats/hdf5/time_units.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

constexpr bool is_little_endian = std::endian::native == std::endian::little;

std::int64_t size_of_type(hid_t type) { return static_cast<std::int64_t>(h5().H5Tget_size(type)); }

std::string taken(char* text) {
  if (text == nullptr) throw_failure();
  const std::unique_ptr<char, herr_t (*)(void*)> owner(text, h5().H5free_memory);
  return text;
}

/// Other types of 16 bits may have the same bias.
bool has_bfloat16_fields(hid_t type) {
  std::array<std::size_t, 5> fields{};
  auto& [sign, exponent, exponent_bits, fraction, fraction_bits] = fields;
  checked(h5().H5Tget_fields(type, &sign, &exponent, &exponent_bits, &fraction, &fraction_bits));
  return fields == std::array<std::size_t, 5>{15, 7, 8, 0, 7};
}

std::optional<StoredNumber> real_number(hid_t type) {
  const H5T_class_t kind = h5().H5Tget_class(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_BITFIELD) return std::nullopt;
  const std::size_t size = h5().H5Tget_size(type);
  const H5T_order_t order = h5().H5Tget_order(type);
  if (!std::has_single_bit(size) || size > 8 || h5().H5Tget_precision(type) != 8 * size ||
      (order != H5T_ORDER_LE && order != H5T_ORDER_BE))
    return std::nullopt;
  const bool is_swapped = size > 1 && (order == H5T_ORDER_LE) != is_little_endian;

  if (kind == H5T_FLOAT) {
    const std::size_t bias = h5().H5Tget_ebias(type);
    if (size == 2 && bias == 15) return StoredNumber{DType::float32, is_swapped, true};
    if (size == 2 && bias == 127 && has_bfloat16_fields(type))
      return StoredNumber{DType::bfloat16, is_swapped};
    if (size == 4 && bias == 127) return StoredNumber{DType::float32, is_swapped};
    if (size == 8 && bias == 1023) return StoredNumber{DType::float64, is_swapped};
    return std::nullopt;
  }
  const bool has_sign = kind == H5T_INTEGER && h5().H5Tget_sign(type) == H5T_SGN_2;
  return StoredNumber{
      dtype_with(has_sign ? Kind::signed_integer : Kind::unsigned_integer, static_cast<int>(size)),
      is_swapped};
}

bool has_members(hid_t type, const char* first, const char* second) {
  return h5().H5Tget_nmembers(type) == 2 && h5().H5Tget_member_index(type, first) == 0 &&
         h5().H5Tget_member_index(type, second) == 1;
}

std::optional<StoredNumber> number_of(hid_t type) {
  const H5T_class_t kind = h5().H5Tget_class(type);
  if (kind == H5T_ENUM) {
    if (size_of_type(type) == 1 && has_members(type, "FALSE", "TRUE")) return {{DType::bool_}};
    return real_number(Id(h5().H5Tget_super(type)));
  }
  if (kind != H5T_COMPOUND) return real_number(type);

  if (!has_members(type, "r", "i") && !has_members(type, "real", "imag")) return std::nullopt;
  const auto real = real_number(Id(h5().H5Tget_member_type(type, 0)));
  const auto imag = real_number(Id(h5().H5Tget_member_type(type, 1)));
  if (!real || !imag || *real != *imag || !is_floating(real->type) || real->bytes() == 2 ||
      size_of_type(type) != std::int64_t{2} * real->bytes() ||
      h5().H5Tget_member_offset(type, 0) != 0)
    return std::nullopt;
  return StoredNumber{complex_of(real->type), real->is_swapped};
}

/// libhdf5's own tables have the same `CLASS` as those of PyTables, but no `NROWS`.
bool is_from_pytables(const Object& dataset) {
  const std::string kind = dataset.text("CLASS");
  return kind == "ARRAY" || kind == "CARRAY" || kind == "EARRAY" ||
         (kind == "TABLE" && dataset.has("NROWS"));
}

void describe_cell(const Object& dataset, hid_t type, StoredColumn& column) {
  const H5T_class_t kind = h5().H5Tget_class(type);
  column.bytes = size_of_type(type);
  // The other mark, ASCII, is the default, so it says nothing about bytes beyond ASCII.
  if (kind == H5T_STRING && h5().H5Tget_cset(type) == H5T_CSET_UTF8)
    column.encoding = Encoding::stated_utf8();
  if (kind == H5T_BITFIELD && column.bytes == 1 && is_from_pytables(dataset)) {
    // That is how PyTables writes a bool. For other programs it is eight flags.
    column.number = {DType::bool_};
  } else if (const auto number = number_of(type)) {
    column.number = *number;
  } else if (h5().H5Tis_variable_str(type) > 0) {
    column.cell = Cell::variable_text;
  } else if (kind == H5T_STRING) {
    const H5T_str_t padding = h5().H5Tget_strpad(type);
    column.cell = padding == H5T_STR_SPACEPAD  ? Cell::space_padded_text
                  : padding == H5T_STR_NULLPAD ? Cell::null_padded_text
                                               : Cell::null_ended_text;
  } else if (kind == H5T_OPAQUE) {
    // h5py notes the type of NumPy's times, as in "NUMPY:<M8[ns]".
    const std::string tag = taken(h5().H5Tget_tag(type));
    if (column.bytes == 8 && tag.starts_with("NUMPY:") && tag.find("8[") == 8) {
      column.number = {DType::int64, (tag[6] == '<') != is_little_endian};
      column.interpret_as((tag[7] == 'M' ? "datetime64" : "timedelta64") + tag.substr(9));
    } else {
      column.problem = "it holds opaque bytes";
    }
  } else if (kind == H5T_TIME && (column.bytes == 4 || column.bytes == 8)) {
    column.number = {column.bytes == 4 ? DType::int32 : DType::int64,
                     (h5().H5Tget_order(type) == H5T_ORDER_LE) != is_little_endian};
    column.cell = column.bytes == 4 ? Cell::time : Cell::seconds_and_microseconds;
    column.unit = nanoseconds_in(column.bytes == 4 ? "s" : "us");
  } else if (kind == H5T_INTEGER || kind == H5T_FLOAT) {
    column.problem =
        fmt::format("no element type has its {}-bit numbers", h5().H5Tget_precision(type));
  } else {
    column.problem = kind == H5T_VLEN ? "its cells are lists" : "it holds neither numbers nor text";
  }
}

/// Appends the type's fields to `fields`. Gives whether the bytes in the file are those that
/// libhdf5 would read.
bool add_fields(const Object& dataset, const Id& type, Field field, std::vector<Field>& fields,
                int depth = 0) {
  if (depth > 32) throw Failure("its types are nested too deeply");
  const H5T_class_t kind = h5().H5Tget_class(type);
  if (kind == H5T_ARRAY) {
    const Id element(h5().H5Tget_super(type));
    field.count *= size_of_type(type) / std::max<std::int64_t>(1, size_of_type(element));
    return add_fields(dataset, element, field, fields, depth + 1);
  }
  if (kind != H5T_COMPOUND || number_of(type)) {
    describe_cell(dataset, type, field.first);
    if (field.first.offset < 0 || field.first.bytes <= 0 ||
        field.count > (field.first.rows->row_bytes - field.first.offset) / field.first.bytes)
      throw Failure("its type is damaged");
    fields.push_back(field);
    return kind != H5T_VLEN && kind != H5T_REFERENCE && field.first.cell != Cell::variable_text;
  }

  bool is_plain = true;
  const int members = checked(h5().H5Tget_nmembers(type));
  for (int i = 0; i < members; ++i) {
    Field member = field;
    if (!member.first.name.empty()) member.first.name += '.';
    member.first.name += taken(h5().H5Tget_member_name(type, i));
    member.first.offset += static_cast<std::int64_t>(h5().H5Tget_member_offset(type, i));
    if (field.count != 1) member.first.problem = "each row has several records of it";
    is_plain &=
        add_fields(dataset, Id(h5().H5Tget_member_type(type, i)), member, fields, depth + 1);
  }
  return is_plain;
}

/// Why the dataset's filters cannot be used, or "". Checked first, since libhdf5 would otherwise
/// look for a missing filter among the plug-ins, and load them.
std::string filter_problem(hid_t creation, bool allows_plugins) {
  for (int i = 0; i < h5().H5Pget_nfilters(creation); ++i) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter = checked(h5().H5Pget_filter2(creation, i, nullptr, nullptr, nullptr,
                                                            name.size(), name.data(), nullptr));
    if (allows_plugins ? h5().H5Zfilter_avail(filter) > 0 : is_registered(filter)) continue;
    if (filter == blosc_filter) {
      if (blosc_problem().empty()) continue;
      return blosc_problem();
    }
    return fmt::format("it is compressed with {} (filter {}), whose plug-in {}", name.data(),
                       filter,
                       allows_plugins ? "is not installed or not in HDF5_PLUGIN_PATH"
                                      : "is loaded only with .plugins = true");
  }
  return "";
}

}  // namespace

void StoredColumn::interpret_as(std::string_view numpy_type) {
  const bool is_time = numpy_type.starts_with("datetime64");
  const bool is_date = numpy_type == "date";
  if (!problem.empty() || (!is_time && !is_date && !numpy_type.starts_with("timedelta64"))) return;

  std::string_view unit_name = is_date ? "D" : "ns";
  if (const std::size_t open = numpy_type.find('['); open != std::string_view::npos)
    unit_name = numpy_type.substr(open + 1, numpy_type.find_first_of(",]") - open - 1);
  unit = nanoseconds_in(unit_name);
  if (unit == 0 || is_text() || !is_signed(number.type)) {
    problem = fmt::format("its times, {}, cannot be counted in nanoseconds", numpy_type);
    return;
  }
  cell = is_date ? Cell::day_since_year_one : is_time ? Cell::time : Cell::duration;
}

StoredColumn Field::at(std::int64_t i) const {
  StoredColumn column = first;
  column.offset += i * first.bytes;
  return column;
}

StoredColumn Field::only() const {
  StoredColumn column = first;
  if (count != 1) column.problem = fmt::format("it has {} values in each row", count);
  return column;
}

DatasetFields fields_of(const Object& dataset, const Hdf5Options& options) {
  const Id creation(h5().H5Dget_create_plist(dataset.id()));
  const H5D_layout_t layout = h5().H5Pget_layout(creation);
  // Check this first: even asking for the shape could open the other files.
  if (layout == H5D_VIRTUAL || h5().H5Pget_external_count(creation) != 0)
    return {.fields = {{{.problem = "its data lies in other files, and those are not opened"}}}};

  std::array<hsize_t, H5S_MAX_RANK> shape{};
  const int rank = checked(
      h5().H5Sget_simple_extent_dims(Id(h5().H5Dget_space(dataset.id())), shape.data(), nullptr));
  if (rank == 0) return {.rank = 0, .fields = {{{.problem = "it is a single value"}}}};

  const Id type(h5().H5Dget_type(dataset.id()));
  const auto bytes_of = [&](const std::array<hsize_t, H5S_MAX_RANK>& extents, int first_axis) {
    std::int64_t bytes = size_of_type(type);
    for (int axis = first_axis; axis < rank; ++axis) {
      if (extents[axis] >> 56 != 0 || __builtin_mul_overflow(bytes, extents[axis], &bytes))
        throw Failure("its shape is damaged");
    }
    return bytes;
  };
  const bool is_empty = bytes_of(shape, 0) == 0;
  const auto rows = std::make_shared<StoredRows>(
      StoredRows{dataset.key(), static_cast<std::int64_t>(shape[0]), bytes_of(shape, 1)});

  DatasetFields result{rank, h5().H5Tget_class(type) == H5T_COMPOUND && !number_of(type)};
  Field whole;
  whole.count = rows->row_bytes / std::max<std::int64_t>(1, size_of_type(type));
  whole.first.problem = filter_problem(creation, options.plugins);
  whole.first.rows = rows;
  whole.first.encoding.name = options.encoding;
  const bool is_plain = add_fields(dataset, type, whole, result.fields) && !is_empty;
  if (options.keep_float16) {
    for (Field& field : result.fields) field.first.number = field.first.number.keeping_float16();
  }
  if (layout == H5D_CHUNKED) {
    checked(h5().H5Pget_chunk(creation, rank, shape.data()));
    rows->chunk_rows = static_cast<std::int64_t>(shape[0]);
    rows->chunk_bytes = bytes_of(shape, 0);
    rows->has_plain_chunks = is_plain && rank == 1 && h5().H5Pget_nfilters(creation) == 0;
  } else if (layout == H5D_CONTIGUOUS && is_plain && h5().H5Dget_storage_size(dataset.id()) > 0) {
    // A dataset that was never written has no storage. libhdf5 may then add the size of the user
    // block to the undefined address, which makes it look like a real one.
    rows->address = static_cast<std::int64_t>(h5().H5Dget_offset(dataset.id()));
  }
  return result;
}

std::string list_problem(const Object& dataset, const Hdf5Options& options) {
  const DatasetFields stored = fields_of(dataset, options);
  const Id type(h5().H5Dget_type(dataset.id()));
  if (stored.rank != 1 || stored.has_records || stored.fields[0].first.rows->count != 1 ||
      h5().H5Tget_class(type) != H5T_VLEN || size_of_type(Id(h5().H5Tget_super(type))) != 1)
    return "it is not the one pickle that pandas writes";
  return filter_problem(Id(h5().H5Dget_create_plist(dataset.id())), options.plugins);
}

std::vector<int> filters_of(const Object& dataset) {
  const Id creation(h5().H5Dget_create_plist(dataset.id()));
  std::vector<int> filters(checked(h5().H5Pget_nfilters(creation)));
  for (unsigned i = 0; i < filters.size(); ++i)
    filters[i] = h5().H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  return filters;
}

}  // namespace onepass::detail::inline data::hdf5
