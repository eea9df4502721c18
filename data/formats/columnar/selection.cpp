// Some of a file's columns and rows, as a file of their own.
#include <algorithm>
#include <onepass/formula.hpp>
#include <unordered_set>

#include "data/formats/columnar/files.hpp"
#include "data/table/columns.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

std::vector<std::string> chosen_names(const TableFile& file, const std::string& path,
                                      const Query& query) {
  std::vector<std::string> all = file.names();
  std::unordered_set<std::string_view> unused(all.begin(), all.end());
  for (const std::string& name : query.columns) {
    if (unused.erase(name) == 1) continue;
    if (std::ranges::count(all, name) > 0)
      raise<ValueError>("{}: \"{}\" is in `columns` twice; name it once", query.operation, name);
    if (all.empty())
      raise<KeyError>("cannot read {}: it has no column \"{}\", nor any other", path, name);
    raise<KeyError>(R"(cannot read {}: it has no column "{}"; the nearest is "{}")", path, name,
                    printable(nearest(name, all)));
  }
  std::vector<std::string> chosen = query.columns.empty() ? all : query.columns;
  const std::unordered_set<std::string_view> excluded(query.exclude.begin(), query.exclude.end());
  std::erase_if(chosen, [&](const std::string& name) {
    return excluded.contains(name) || (query.columns.empty() && file.leaves_out_index(name));
  });
  return chosen;
}

class Selection final : public TableFile {
 public:
  Selection(std::shared_ptr<const TableFile> file, std::vector<std::string> names,
            std::shared_ptr<const RowFilter> filter, Target target)
      : file_(std::move(file)),
        names_(std::move(names)),
        filter_(std::move(filter)),
        target_(target) {}

  [[nodiscard]] std::vector<std::string> names() const override { return names_; }

  [[nodiscard]] bool leaves_out_index(const std::string& name) const override {
    return file_->leaves_out_index(name);
  }

  [[nodiscard]] bool can_read(const std::string& name) const override {
    return file_->can_read(name);
  }

  [[nodiscard]] std::shared_ptr<const TableFile> pruned(
      std::span<const Conjunct> conjuncts) const override {
    std::shared_ptr<const TableFile> fewer = file_->pruned(conjuncts);
    if (fewer == nullptr) return nullptr;
    return std::make_shared<Selection>(std::move(fewer), names_, filter_, target_);
  }

  [[nodiscard]] std::vector<FilePartition> partitions(std::span<const WantedColumn> columns,
                                                      std::int64_t memory) const override {
    if (filter_ == nullptr) return file_->partitions(columns, memory);
    // The other half is for the positions of the rows that are kept, and for their copies.
    return file_->partitions(with_filter_columns(columns), std::max<std::int64_t>(1, memory / 2));
  }

  [[nodiscard]] HostColumns read(const FilePartition& part,
                                 std::span<const WantedColumn> columns) const override {
    if (filter_ == nullptr || part.begin == part.end) return file_->read(part, columns);
    const Table all = table_of(file_->read(part, with_filter_columns(columns)), target_);
    std::vector<std::string> names;
    for (const WantedColumn& column : columns) names.push_back(column.name);
    return host_columns(all.select(names).filter(evaluate(filter_->formula, all)));
  }

 private:
  [[nodiscard]] std::vector<WantedColumn> with_filter_columns(
      std::span<const WantedColumn> columns) const {
    std::vector<WantedColumn> all = filter_->columns;
    for (const WantedColumn& column : columns) {
      if (std::ranges::count(filter_->columns, column.name, &WantedColumn::name) == 0)
        all.push_back(column);
    }
    return all;
  }

  std::shared_ptr<const TableFile> file_;
  std::vector<std::string> names_;
  std::shared_ptr<const RowFilter> filter_;
  Target target_;
};

}  // namespace

std::shared_ptr<const TableFile> selected(std::shared_ptr<const TableFile> file,
                                          const std::string& path, const Query& query,
                                          std::shared_ptr<const RowFilter> filter, Target target) {
  std::vector<std::string> names = chosen_names(*file, path, query);
  if (filter != nullptr) {
    if (auto fewer = file->pruned(filter->conjuncts)) file = std::move(fewer);
  }
  return std::make_shared<Selection>(std::move(file), std::move(names), std::move(filter), target);
}

}  // namespace onepass::detail::inline data::columnar
