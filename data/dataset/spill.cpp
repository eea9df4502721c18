// In the file, each column of a table is its length in bytes and then its message.
#include "data/dataset/spill.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "data/dataset/message.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline data::datasets {

Spill::~Spill() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Spill::add(const Table& table) {
  if (TableAccess::names(model_).empty()) model_ = without_rows(table);
  if (table.rows() == 0) return;
  const Table own = detached(table);
  room_ -= bytes_in(own);
  entries_.push_back({room_ >= 0 ? own : Table(), own.rows(), file_bytes_});
  if (room_ < 0) write(own);
}

void Spill::write(const Table& table) {
  if (descriptor_ < 0) {
    const char* const folder = std::getenv("TMPDIR");
    folder_ = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    std::string name = folder_ + "/onepass-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    unlink(name.c_str());
  }
  const HostColumns rows = host_columns(table);
  for (const HostColumn& column : rows.columns) {
    std::string length, message;
    put_column(message, column);
    put(length, std::int64_t{std::ssize(message)});
    for (const std::string* bytes : {&length, &message}) {
      if (const int error = write_all(descriptor_, *bytes); error != 0) fail(error);
      file_bytes_ += std::ssize(*bytes);
    }
  }
}

void Spill::read(std::int64_t offset, std::span<char> to) const {
  while (!to.empty()) {
    const ssize_t count = pread(descriptor_, to.data(), to.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count < 0 ? errno : EIO);
    offset += count;
    to = to.subspan(count);
  }
}

Table Spill::at(std::size_t index, const std::vector<std::string>& names) const {
  const Entry& entry = entries_[index];
  if (entry.held.rows() > 0) return entry.held.select(names);
  const Names wanted(names.begin(), names.end());
  HostColumns rows{entry.rows};
  std::int64_t offset = entry.offset;
  for (const std::string& name : TableAccess::names(model_)) {
    std::int64_t length = 0;
    read(offset, {reinterpret_cast<char*>(&length), sizeof length});
    offset += sizeof length;
    if (wanted.contains(name)) {
      std::string message(length, '\0');
      read(offset, message);
      MessageReader reader(message);
      rows.columns.push_back(take_column(reader));
    }
    offset += length;
  }
  return table_of(std::move(rows), target_).select(names);
}

void Spill::fail(int error) const {
  raise<IoError>(
      "Dataset: rows beyond the memory budget cannot be kept in {}: {}; set TMPDIR to another "
      "folder",
      folder_, std::generic_category().message(error));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine keeps it alive.
Stream rows_in(std::shared_ptr<const Spill> spill) {
  for (std::size_t i = 0; i == 0 || i < spill->size(); ++i) {
    Table rows = spill->size() > 0 ? spill->at(i) : spill->model();
    co_yield rows;
  }
}

}  // namespace onepass::detail::inline data::datasets
