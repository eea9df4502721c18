#include "data/dataset/reader.hpp"

#include <algorithm>

#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/helpers.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

void upload(const Table& table, Target target) {
  DeviceMemorySpace* space = device_for(target).memory_space();
  if (space == nullptr) return;
  for (const Column& column : TableAccess::columns(table))
    node_of(column.values).buffer->in(space, space->upload_stream());
}

}  // namespace

void Reader::start(const Partition& partition, std::launch when) {
  ahead_ = {};
  expected_ = partition;
  expected_columns_ = schema_.columns();
  // Past the cap on threads, the partition is read when it is needed.
  Helpers helper(when == std::launch::async ? 1 : 0);
  if (helper.count() == 0) when = std::launch::deferred;
  ahead_ = std::async(when, [this, uploads = uploads, helper = std::move(helper),
                             frame = current_frame()]() mutable {
    const Helpers until_done = std::move(helper);
    const Timed within(frame);
    const SourceFile& file = source_.files[expected_.file];
    HostColumns read = file.table->read(expected_.part, expected_columns_);
    Rows rows;
    rows.blanks.reserve(read.columns.size());
    for (const HostColumn& column : read.columns) rows.blanks.push_back(column.is_blank);
    rows.table = table_of(std::move(read), target_);
    if (uploads) upload(rows.table, target_);
    return rows;
  });
}

bool Reader::is_expecting(const Partition& partition) const {
  return ahead_.valid() && partition.file == expected_.file &&
         partition.part.begin == expected_.part.begin && partition.part.end == expected_.part.end &&
         std::ranges::equal(expected_columns_, schema_.columns(), {}, &WantedColumn::type,
                            &WantedColumn::type);
}

std::optional<Table> Reader::read(const Partition& partition, const Partition* next) {
  if (!is_expecting(partition)) start(partition, std::launch::deferred);
  if (is_profiling() && ahead_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) {
    const Timed timed(Activity::waiting, "wait for the reader");
    ahead_.wait();
  }
  auto [table, blanks, is_admitted] = ahead_.get();
  // Without rows, the types are only a guess.
  if (!is_admitted && table.rows() > 0 &&
      !schema_.admit(table, blanks, source_.files[partition.file]))
    return std::nullopt;
  if (next != nullptr) start(*next, std::launch::async);
  return std::move(table);
}

void Reader::put_back(const Partition& partition, Table rows) {
  ahead_ = std::async(std::launch::deferred, [table = std::move(rows)] {
    return Rows{.table = table, .is_admitted = true};
  });
  expected_ = partition;
  expected_columns_ = schema_.columns();
}

}  // namespace onepass::detail::inline data::datasets
