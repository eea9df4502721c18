#include <algorithm>
#include <onepass/hdf5.hpp>
#include <onepass/npy.hpp>

#include "frontend/columns.hpp"
#include "frontend/nodes.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/io/hdf5/hdf5.hpp"
#include "runtime/io/npy.hpp"

namespace onepass {

using namespace detail;

Array<> read_npy(const std::string& path) {
  NpyArray stored = load_npy(path);
  if (stored.is_column_major) std::reverse(stored.shape.begin(), stored.shape.end());
  const Array<> array(stored_node(stored.type, stored.shape, default_target(),
                                  std::make_shared<Buffer>(std::move(stored.memory))));
  return stored.is_column_major ? array.transpose() : array;
}

void write_npy(const std::string& path, const Array<>& array) {
  // The transpose of stored data is written as it lies.
  const Node& given = node_of(array);
  const bool is_column_major = given.is_settled() && given.op == Op::buffer && !given.is_dense() &&
                               array.size() > 0 && node_of(array.transpose()).is_dense();
  const NodePtr node = dense(handle_of(is_column_major ? array.transpose() : array));
  save_npy(path, {array.dtype(), array.shape(), is_column_major,
                  node->buffer->in(nullptr, node->target.stream())});
}

Table read_hdf5(const std::string& path, const Hdf5Options& options) {
  const std::shared_ptr<const TableFile> file = open_hdf5(path, options);
  std::vector<WantedColumn> columns;
  for (std::string& name : file->names()) columns.push_back({std::move(name)});
  return table_of(file->read({0, file->parts({}, INT64_MAX).back().end}, columns));
}

void write_hdf5(const std::string& path, const Table& table, const Hdf5WriteOptions& options) {
  save_hdf5(path, host_columns(table), options);
}

}  // namespace onepass
