#include "data/formats/hdf5/object.hpp"

#include <cstring>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

Id within_the_file() {
  Id access = properties("LINK_ACCESS");
  const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                         void*) -> herr_t { return -1; };
  checked(h5().H5Pset_elink_cb(access, refuse, nullptr));
  return access;
}

template <bool only_hard_links>
herr_t add_name(hid_t /*group*/, const char* name, const H5L_info_t* link, void* names) try {
  if (!only_hard_links || link->type == H5L_TYPE_HARD)
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}

template <class T>
std::vector<std::string> numbers_in(hid_t attribute, hid_t memory_type, std::size_t count) {
  std::vector<T> numbers(count);
  checked(h5().H5Aread(attribute, memory_type, numbers.data()));
  std::vector<std::string> texts;
  texts.reserve(count);
  for (const T number : numbers) texts.push_back(fmt::format("{}", number));
  return texts;
}

}  // namespace

Id open_to_read(const std::filesystem::path& path) {
  if (h5().H5Fis_hdf5(path.c_str()) == 0) throw Failure("it is not an HDF5 file");
  // Keep the metadata cache small: a chunk index takes ten times the memory that the cache counts.
  const Id access = properties("FILE_ACCESS");
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  checked(h5().H5Pget_mdc_config(access, &cache));
  cache.initial_size = cache.min_size = 256 << 10;
  checked(h5().H5Pset_mdc_config(access, &cache));
  Id file(h5().H5Fopen(path.c_str(), read_only, access));
  // If the application is writing to the file, libhdf5 may buffer bytes that we read directly.
  if (is_being_written(file)) checked(h5().H5Fflush(file, H5F_SCOPE_LOCAL));
  return file;
}

bool is_being_written(hid_t file) {
  // libhdf5 opens a file only once in a process, so this gives the intent of the first to open it.
  unsigned intent = read_only;
  checked(h5().H5Fget_intent(file, &intent));
  return (intent & read_write) != 0;
}

hsize_t user_block(hid_t file) {
  hsize_t bytes = 0;
  checked(h5().H5Pget_userblock(Id(h5().H5Fget_create_plist(file)), &bytes));
  return bytes;
}

std::string normal_key(std::string_view key) {
  if (key.find('\0') != std::string_view::npos)
    throw ValueError("an HDF5 key cannot hold a null character");
  std::string normal;
  while (!key.empty()) {
    const std::string_view step = key.substr(0, key.find('/'));
    if (!step.empty() && step != ".") normal.append(normal.empty() ? "" : "/").append(step);
    key.remove_prefix(std::min(key.size(), step.size() + 1));
  }
  return normal;
}

Object::Object(hid_t file, const std::string& key)
    : file_(file), key_(key), id_(h5().H5Oopen(file, ('/' + key).c_str(), within_the_file())) {}

bool Object::contains(const std::string& name) const {
  return h5().H5Lexists(id_, name.c_str(), within_the_file()) > 0;
}

Object Object::operator/(const std::string& name) const {
  return {file_, key_.empty() ? name : key_ + '/' + name};
}

bool Object::has_utf8_name(const std::string& name) const {
  H5L_info_t link{};
  return h5().H5Lget_info(id_, name.c_str(), &link, within_the_file()) >= 0 &&
         link.cset == H5T_CSET_UTF8;
}

std::vector<std::string> Object::members() const {
  std::vector<std::string> names;
  if (h5().H5Literate(id_, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, add_name<false>, &names) < 0) {
    names.clear();
    checked(h5().H5Literate(id_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name<false>, &names));
  }
  return names;
}

std::vector<std::string> Object::descendants() const {
  std::vector<std::string> keys;
  checked(h5().H5Lvisit(id_, H5_INDEX_NAME, H5_ITER_INC, add_name<true>, &keys));
  return keys;
}

bool Object::has_attributes() const {
  const auto stop = [](hid_t, const char*, const H5A_info_t*, void*) -> herr_t { return 1; };
  return checked(h5().H5Aiterate2(id_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, stop, nullptr)) > 0;
}

bool Object::has(const std::string& attribute) const {
  return checked(h5().H5Aexists(id_, attribute.c_str())) > 0;
}

std::vector<std::string> Object::texts(const std::string& attribute) const {
  if (!has(attribute)) return {};
  const Id value(h5().H5Aopen(id_, attribute.c_str(), H5P_DEFAULT));
  const Id type(h5().H5Aget_type(value));
  const std::size_t count =
      checked(h5().H5Sget_simple_extent_npoints(Id(h5().H5Aget_space(value))));
  std::vector<std::string> all;
  if (count == 0) return all;
  if (count > (1 << 24)) raise<Failure>("the attribute {} of /{} is damaged", attribute, key_);

  const H5T_class_t kind = h5().H5Tget_class(type);
  if (kind == H5T_INTEGER) {
    all = numbers_in<std::int64_t>(value, h5().constant("H5T_NATIVE_INT64_g"), count);
  } else if (kind == H5T_FLOAT) {
    all = numbers_in<double>(value, h5().constant("H5T_NATIVE_DOUBLE_g"), count);
  } else if (kind == H5T_BITFIELD && h5().H5Tget_size(type) == 1) {
    // The bool of PyTables.
    all = numbers_in<std::uint8_t>(value, type, count);
    for (std::string& text : all) text = text == "0" ? "false" : "true";
  } else if (h5().H5Tis_variable_str(type) > 0) {
    std::vector<char*> strings(count);
    checked(h5().H5Aread(value, type, static_cast<void*>(strings.data())));
    for (char* string : strings) {
      all.emplace_back(string != nullptr ? string : "");
      h5().H5free_memory(string);
    }
  } else if (kind == H5T_STRING) {
    const std::size_t size = h5().H5Tget_size(type);
    std::string bytes(count * size, '\0');
    checked(h5().H5Aread(value, type, bytes.data()));
    for (std::size_t i = 0; i < count; ++i)
      all.emplace_back(&bytes[i * size], strnlen(&bytes[i * size], size));
  }
  return all;
}

std::string Object::text(const std::string& attribute) const {
  const std::vector<std::string> all = texts(attribute);
  return all.empty() ? "" : all[0];
}

std::optional<std::string> Object::bytes(const std::string& attribute) const {
  if (!has(attribute)) return std::nullopt;
  const Id value(h5().H5Aopen(id_, attribute.c_str(), H5P_DEFAULT));
  const Id type(h5().H5Aget_type(value));
  if (h5().H5Tget_class(type) != H5T_STRING || h5().H5Tis_variable_str(type) > 0 ||
      h5().H5Tget_cset(type) == H5T_CSET_UTF8 ||
      h5().H5Sget_simple_extent_npoints(Id(h5().H5Aget_space(value))) != 1)
    return std::nullopt;
  std::string all(h5().H5Tget_size(type), '\0');
  checked(h5().H5Aread(value, type, all.data()));
  all.erase(all.find_last_not_of('\0') + 1);
  return all;
}

}  // namespace onepass::detail::inline data::hdf5
