#include <cmath>
#include <onepass/arrow.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/exchange/arrow_abi.hpp"
#include "data/formats/columnar/files.hpp"
#include "data/table/columns.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/helpers.hpp"
#include "runtime/support/new_file.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

/// A `float64` column may stand for integers or bools with nulls, which Arrow gets as such.
DType exported_type(const HostColumn& column) {
  if (column.number_tag == Tag::condition) return DType::bool_;
  return column.origin != nullptr ? column.origin->integers.value_or(column.type.type)
                                  : column.type.type;
}

/// The `float64` column as one that Arrow gets in this type.
Column exported_as(Column column, const std::string& name, DType type) {
  ColumnOrigin origin = column.origin != nullptr ? *column.origin : ColumnOrigin{};
  origin.integers.reset();
  column.number_tag = type == DType::bool_ ? Tag::condition : Tag::none;
  if (type != DType::float64) {
    const Array<> nulls = isnan(column.values);
    const Array<> back = column.values.astype(type).astype(DType::float64);
    if (!all(nulls || back == column.values).item<bool>()) {
      raise<TypeError>(
          "column \"{}\" is {} with nulls in one partition and float64 in another; have "
          "map_partitions give it one type",
          printable(name), ir::name_of(type));
    }
    origin.nulls = nulls;
    if (type != DType::bool_) origin.integers = type;
  }
  column.origin = std::make_shared<ColumnOrigin>(std::move(origin));
  return column;
}

class ColumnarWriter final : public TableWriter {
 public:
  ColumnarWriter(const std::string& path, const OpenWriter& open, std::int64_t memory)
      : path_(path),
        file_(path),
        writer_(open({[this](std::string_view bytes) { file_.write(bytes); }, memory})) {}

  void append(const HostColumns& rows) override {
    const Timed timed(Activity::writing, "write row groups");
    naming_the_file([&] {
      arrow::Held<ArrowSchema> schema;
      arrow::Held<ArrowArray> batch;
      to_arrow(like_the_first(rows), schema.get(), batch.get());
      constexpr double cycles_each = 30;
      const auto columns = static_cast<int>(rows.columns.size());
      const int wanted = threads_for(cycles_each * static_cast<double>(rows.rows) * columns);
      const Helpers helpers(std::max(0, std::min(wanted, columns) - 1));
      writer_->write(schema.get(), batch.get(), 1 + helpers.count());
    });
    file_.start_flush();
  }

  void commit() override {
    naming_the_file([&] { writer_->close(); });
    file_.commit();
  }

 private:
  Table like_the_first(const HostColumns& rows) {
    Table table = table_of(rows);
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      const HostColumn& column = rows.columns[i];
      if (i == types_.size()) types_.push_back(exported_type(column));
      if (exported_type(column) == types_[i]) continue;
      TableAccess::set(table, column.name,
                       exported_as(TableAccess::columns(table)[i], column.name, types_[i]));
    }
    return table;
  }

  void naming_the_file(const std::function<void()>& work) const try {
    work();
  } catch (const TypeError& error) {
    raise<TypeError>("cannot write {}: {}", path_, reason_of(error));
  } catch (const ValueError& error) {
    raise<ValueError>("cannot write {}: {}", path_, reason_of(error));
  } catch (const LimitError& error) {
    raise<LimitError>("cannot write {}: {}", path_, reason_of(error));
  }

  std::string path_;
  NewFile file_;
  std::unique_ptr<Writer> writer_;
  std::vector<DType> types_;
};

}  // namespace

std::unique_ptr<TableWriter> new_writer(const std::string& path, const OpenWriter& open,
                                        std::int64_t memory) {
  return std::make_unique<ColumnarWriter>(path, open, memory);
}

}  // namespace onepass::detail::inline data::columnar
