// Arrays and tables to and from whole files.
#include <algorithm>
#include <onepass/csv.hpp>
#include <onepass/eval.hpp>
#include <onepass/hdf5.hpp>
#include <onepass/npy.hpp>

#include "data/formats/csv/csv.hpp"
#include "data/formats/hdf5/hdf5.hpp"
#include "data/formats/npy/npy.hpp"
#include "data/formats/npz/npz.hpp"
#include "data/table/columns.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass {

using namespace detail;

namespace {

Table read_whole(const TableFile& file) {
  std::vector<WantedColumn> columns;
  for (std::string& name : file.names()) columns.push_back({std::move(name)});
  return table_of(file.read(file.partitions({}, INT64_MAX).front(), columns));
}

Array<> array_of_npy(NpyArray stored) {
  if (stored.is_column_major) std::reverse(stored.shape.begin(), stored.shape.end());
  const Array<> array(
      array_from(std::move(stored.memory), stored.type, stored.shape, default_target()));
  return stored.is_column_major ? array.transpose() : array;
}

NpyArray npy_of_array(const Array<>& array) {
  if (array.dtype() == DType::bfloat16) return npy_of_array(array.astype(DType::float32));
  // A transposed view of stored data is written in column-major order, without a copy.
  const Node& given = node_of(array);
  const bool is_column_major = given.is_materialised() && given.op == Op::buffer &&
                               !given.is_dense() && array.size() > 0 &&
                               node_of(array.transpose()).is_dense();
  const NodePtr node = dense(handle_of(is_column_major ? array.transpose() : array));
  return {array.dtype(), array.shape(), is_column_major,
          node->buffer->in(nullptr, node->target.stream())};
}

/// Takes pairs of a name and an array, in the order of the names.
template <class Pairs>
void write_sorted_npz(const std::string& path, const Pairs& pairs, const NpzWriteOptions& options) {
  std::vector<std::string> names;
  std::vector<const ArrayBase*> arrays;
  for (const auto& [name, array] : pairs) {
    names.push_back(name);
    arrays.push_back(&array);
  }
  check_npz_names(path, names);
  evaluate_arrays(arrays, {});
  std::vector<NpyArray> stored;
  stored.reserve(pairs.size());
  for (const auto& [name, array] : pairs) stored.push_back(npy_of_array(array));
  save_npz(path, names, stored, options.compressed);
}

}  // namespace

Array<> read_npy(const std::string& path, const NpyOptions& options) {
  return array_of_npy(load_npy(path, options));
}

void write_npy(const std::string& path, const Array<>& array) {
  save_npy(path, npy_of_array(array));
}

std::map<std::string, Array<>> read_npz(const std::string& path, const NpyOptions& options) {
  std::map<std::string, Array<>> arrays;
  for (auto& [name, stored] : load_npz(path, options))
    arrays.emplace(name, array_of_npy(std::move(stored)));
  return arrays;
}

Array<> read_npz(const std::string& path, const std::string& name, const NpyOptions& options) {
  return array_of_npy(load_npz(path, name, options));
}

void write_npz(const std::string& path, const std::map<std::string, Array<>>& arrays,
               const NpzWriteOptions& options) {
  write_sorted_npz(path, arrays, options);
}

void write_npz(const std::string& path,
               std::initializer_list<std::pair<std::string, Array<>>> arrays,
               const NpzWriteOptions& options) {
  write_sorted_npz(path, std::multimap<std::string, Array<>>(arrays.begin(), arrays.end()),
                   options);
}

Table read_csv(const std::string& path, const CsvOptions& options) {
  return read_whole(*open_csv(path, options));
}

void write_csv(const std::string& path, const Table& table, const CsvWriteOptions& options) {
  const auto writer = csv_writer(path, options, /*is_whole=*/true);
  writer->append(host_columns(table));
  writer->commit();
}

Table read_hdf5(const std::string& path, const Hdf5Options& options) {
  return table_of(load_hdf5(path, options));
}

void write_hdf5(const std::string& path, const Table& table, const Hdf5WriteOptions& options) {
  save_hdf5(path, host_columns(table), options);
}

}  // namespace onepass
