// `Dataset::join`. The right table is in memory, and the left rows are joined a piece at a time.
#include "data/groups/join.hpp"

#include <algorithm>
#include <onepass/reduce.hpp>

#include "data/dataset/run.hpp"
#include "data/groups/groups.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine keeps its parameters.
namespace onepass::detail::inline data::datasets {
namespace {

class RightSide {
 public:
  RightSide(Table right, std::vector<std::string> keys, JoinOptions options)
      : right_(std::move(right)), keys_(std::move(keys)), options_(std::move(options)) {
    if (options_.right_keys.empty()) options_.right_keys = keys_;
    // Finds the mistakes that do not depend on the left table.
    static_cast<void>(names_after(keys_));
    if (!repeats_rows() || right_.rows() == 0) return;
    std::vector<Column> columns;
    columns.reserve(keys_.size());
    for (const std::string& key : options_.right_keys)
      columns.push_back(TableAccess::find(right_, key));
    const Groups groups(columns, right_.rows(), target_of(right_));
    Positions sizes = groups.sizes();
    // A missing key matches nothing, however many rows have it.
    for (const Column& key : columns)
      sizes = where(looked_up(missing_in(key), groups.first_rows()), 1, sizes);
    most_matches_ = max(sizes).item();
  }

  /// The result's columns for these of the left table.
  [[nodiscard]] std::vector<std::string> names_after(const std::vector<std::string>& left) const {
    const Table right = without_rows(right_);
    Table model;
    for (const std::string& name : left) {
      const std::size_t key = std::ranges::find(keys_, name) - keys_.begin();
      TableAccess::set(model, name,
                       key < std::min(keys_.size(), options_.right_keys.size())
                           ? TableAccess::find(right, options_.right_keys[key])
                           : Column{first_positions(0, target_of(right))});
    }
    return join_tables(model, right, keys_, options_).names();
  }

  /// The left columns that share a name with a right one decide the result's names.
  [[nodiscard]] Needed needs(const Needed& needed) const {
    Names more(keys_.begin(), keys_.end());
    if (options_.how != Join::semi && options_.how != Join::anti)
      more.insert(TableAccess::names(right_).begin(), TableAccess::names(right_).end());
    return with_names(needed, more);
  }

  /// Whether each left row gives at most one row, whose types do not depend on the other rows.
  [[nodiscard]] bool suits_step() const {
    return most_matches_ == 1 && options_.how != Join::outer && !gaps_change_types();
  }

  [[nodiscard]] Table joined(const Table& left) const {
    return join_tables(left, right_, keys_, options_);
  }

  Stream join_all(Run& run, Pipeline input, Needed needed) const {
    const Gaps gaps = remembered_gaps(run, input);
    Stream rows = run.rows(input, needs(needed));
    Table model;
    while (const std::optional<Table> part = rows.next()) {
      model = without_rows(*part);
      const std::int64_t step = rows_at_once(*part, run.piece_bytes());
      for (std::int64_t begin = 0; begin == 0 || begin < part->rows(); begin += step) {
        Table result = join_piece(rows_between(*part, begin, begin + step), gaps);
        co_yield result;
      }
    }
    if (gaps.unmatched.rows() == 0) co_return;
    Table rest = join_tables(model, gaps.unmatched, keys_, options_, gaps.on_right);
    co_yield rest;
  }

 private:
  struct Gaps {
    /// Whether some left row has no match.
    bool on_right = false;
    /// For an outer join: the right rows that have none.
    Table unmatched;
  };

  [[nodiscard]] bool repeats_rows() const {
    return options_.how == Join::inner || options_.how == Join::left || options_.how == Join::outer;
  }

  [[nodiscard]] bool gaps_change_types() const {
    if (options_.how == Join::inner || options_.how == Join::semi || options_.how == Join::anti)
      return false;
    const auto equal_keys =
        std::span(options_.right_keys).first(keys_.size() - (repeats_rows() ? 0 : 1));
    return std::ranges::any_of(TableAccess::names(right_), [&](const std::string& name) {
      const Column& column = TableAccess::find(right_, name);
      return column.kind == ColumnKind::number && is_integral(column.values.dtype()) &&
             std::ranges::count(equal_keys, name) == 0;
    });
  }

  [[nodiscard]] bool has_unmatched(const Table& left) const {
    const std::string mark = scratch_name("mark");
    Table right = only(right_, {options_.right_keys.begin(), options_.right_keys.end()});
    JoinOptions options{repeats_rows() ? Join::anti : options_.how, options_.right_keys, mark};
    if (repeats_rows()) return join_tables(left, right, keys_, options).rows() > 0;
    right.set(mark, repeated(0, right.rows(), target_of(right)).astype<double>());
    return any(missing_in(TableAccess::find(join_tables(left, right, keys_, options), mark)))
        .item();
  }

  /// Takes an earlier pass over the left keys, if the gaps matter.
  [[nodiscard]] Gaps find_gaps(Run& run, const Pipeline& input) const {
    Gaps gaps;
    const bool is_outer = options_.how == Join::outer;
    if (!is_outer && !gaps_change_types()) return gaps;
    if (is_outer) gaps.unmatched = right_;
    const Names keys(keys_.begin(), keys_.end());
    Stream rows = run.rows(input, keys);
    while (const std::optional<Table> part = rows.next()) {
      gaps.on_right = has_unmatched(*part) || gaps.on_right;
      if (gaps.on_right && gaps.unmatched.rows() == 0) break;
      if (gaps.unmatched.rows() == 0) continue;
      gaps.unmatched = join_tables(gaps.unmatched, *part, options_.right_keys, {Join::anti, keys_});
      eval(gaps.unmatched);
    }
    return gaps;
  }

  [[nodiscard]] Gaps remembered_gaps(Run& run, const Pipeline& input) const {
    Gaps found;
    const auto on_right = run.remembered(on_right_key_, [&] {
      found = find_gaps(run, input);
      Table flag;
      flag.set("flag", Array<bool>{found.on_right});
      return just(flag);
    });
    const auto unmatched = run.remembered(unmatched_key_, [&] { return just(found.unmatched); });
    return {on_right->at(0)["flag"].item<bool>(0), rows_in(unmatched).first()};
  }

  [[nodiscard]] std::int64_t rows_at_once(const Table& left, std::int64_t bytes) const {
    return std::max<std::int64_t>(
        1, std::min(rows_within(left, bytes), rows_within(right_, bytes)) / most_matches_);
  }

  [[nodiscard]] Table join_piece(const Table& left, const Gaps& gaps) const {
    JoinOptions options = options_;
    if (options.how == Join::outer) options.how = Join::left;
    Table result = join_tables(left, right_, keys_, options, gaps.on_right);
    if (options_.how != Join::outer) return result;
    // The left columns get the types that they have beside the right rows at the end.
    const Positions all = first_positions(result.rows(), target_of(result));
    const Table right = without_rows(right_);
    for (const std::string& name : TableAccess::names(left)) {
      const std::string subject = fmt::format("join: column \"{}\"", name);
      const Column column = TableAccess::find(result, name);
      const std::size_t key = std::ranges::find(keys_, name) - keys_.begin();
      if (key < keys_.size()) {
        const Column other =
            TableAccess::find(right, options_.right_keys[key]).moved([&](const Array<>& values) {
              return values.to(all.target());
            });
        TableAccess::set(result, name, concatenate_columns(std::array{column, other}, subject));
      } else if (gaps.unmatched.rows() > 0) {
        TableAccess::set(result, name, rows_or_nulls(column, all, subject));
      }
    }
    return result;
  }

  Table right_;
  std::vector<std::string> keys_;
  JoinOptions options_;
  /// The most rows that one left row gives.
  std::int64_t most_matches_ = 1;
  std::shared_ptr<const void> on_right_key_ = new_key(), unmatched_key_ = new_key();
};

}  // namespace
}  // namespace onepass::detail::inline data::datasets
// NOLINTEND(performance-unnecessary-value-param)

namespace onepass {

Dataset Dataset::join(const Table& right, const std::vector<std::string>& keys,
                      const detail::JoinOptions& options) const {
  using namespace detail::datasets;
  const detail::Pipeline& input = detail::DatasetAccess::pipeline(*this);
  for (const std::string& key : keys) input.require("join", key);
  eval(right);
  const auto side = std::make_shared<const RightSide>(right, keys, options);
  detail::Pipeline output =
      side->suits_step()
          ? input.then({nullptr, [side](const Table& left) { return side->joined(left); },
                        [side](const Needed& needed) { return side->needs(needed); }})
          : input.staged(
                [=](Run& run, const Needed& needed) { return side->join_all(run, input, needed); });
  if (input.names != nullptr)
    output.names =
        std::make_shared<const std::vector<std::string>>(side->names_after(*input.names));
  return detail::DatasetAccess::dataset(std::move(output));
}

}  // namespace onepass
