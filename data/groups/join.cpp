#include "data/groups/join.hpp"

#include <algorithm>
#include <onepass/arrange.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

#include "data/formats/limits.hpp"
#include "data/groups/matches.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline data {
namespace {

class Joiner {
 public:
  Joiner(const Table& left, const Table& right, const std::vector<std::string>& keys,
         const JoinOptions& options, bool expects_gaps)
      : left_(left),
        right_(right),
        left_keys_(keys),
        right_keys_(options.right_keys.empty() ? keys : options.right_keys),
        options_(options),
        expects_gaps_(expects_gaps) {
    if (keys.empty()) throw ValueError("join: no key is named; name at least one");
    if (keys.size() != right_keys_.size()) {
      raise<ValueError>("join: there are {} keys, but {} right_keys", keys.size(),
                        right_keys_.size());
    }
    for (std::size_t i = 0; i < keys.size(); ++i) keys_.push_back(pair_at(i));
  }

  [[nodiscard]] Table run() const {
    if (is_asof())
      return combined({std::nullopt, nearest_rows(keys_, options_.how == Join::asof_forward)});
    const Matches matches(keys_);
    if (options_.how == Join::semi) return left_.filter(matches.left_is_matched());
    if (options_.how == Join::anti) return left_.filter(!matches.left_is_matched());
    Matches::Pairs pairs =
        matches.pairs(options_.how != Join::inner, [&](double rows) { check_size(rows); });
    if (options_.how != Join::outer) return combined(pairs);

    const Positions others = flatnonzero(!matches.right_is_matched());
    const Target target = others.target();
    pairs.left = concatenate({pairs.left.value_or(first_positions(left_.rows(), target)),
                              repeated(-1, others.size(), target)});
    pairs.right = concatenate({pairs.right, others});
    return combined(pairs, others);
  }

 private:
  [[nodiscard]] bool is_asof() const {
    return options_.how == Join::asof || options_.how == Join::asof_forward;
  }

  [[nodiscard]] KeyPair pair_at(std::size_t i) const {
    const Column& left = TableAccess::find(left_, left_keys_[i]);
    const Column& right = TableAccess::find(right_, right_keys_[i]);
    const auto is_truth = [](const Column& column) {
      return column.values.dtype() == DType::bool_ || column.tag() == Tag::condition;
    };
    if (left.kind != right.kind || is_truth(left) != is_truth(right)) {
      raise<TypeError>(
          R"(join: the key "{}" is {} on the left, but "{}" is {} on the right, so they cannot match)",
          left_keys_[i], name_of(left.type()), right_keys_[i], name_of(right.type()));
    }
    if (is_asof() && i + 1 == left_keys_.size() && left.kind == ColumnKind::text) {
      raise<TypeError>(R"(join: the last key of an as-of join is the time, but "{}" is text)",
                       left_keys_[i]);
    }
    const Target target = left.values.target();
    return {left, right.moved([&](const Array<>& rows) { return rows.to(target); })};
  }

  void check_size(double rows) const {
    // Building the two lists of rows takes about four of their size.
    double row_bytes = 4 * sizeof(std::int64_t);
    for (const Table* table : {&left_, &right_}) {
      for (const Column& column : TableAccess::columns(*table))
        row_bytes += size_of(column.values.dtype());
    }
    require_memory(rows * row_bytes, fmt::format("join: the result of {:.0f} rows", rows),
                   "its keys repeat on both sides, so use drop_duplicates or further keys");
  }

  /// The rows of one side. Gaps change a column's type, so they are looked for first.
  [[nodiscard]] auto picker(const std::optional<Positions>& rows, bool may_lack) const {
    if (rows) eval(*rows);
    const bool has_gaps = rows && may_lack && (expects_gaps_ || any(*rows < 0).item());
    return [rows, has_gaps](const std::string& name, const Column& column) {
      if (!rows) return column;
      return has_gaps ? rows_or_nulls(column, *rows, fmt::format("join: column \"{}\"", name))
                      : rows_at(column, *rows);
    };
  }

  /// `others` are the right rows at the end of an outer join, which bring their own keys.
  [[nodiscard]] Table combined(const Matches::Pairs& pairs,
                               const std::optional<Positions>& others = std::nullopt) const {
    Table result;
    const auto from_left = picker(pairs.left, others.has_value());
    for (const std::string& name : TableAccess::names(left_)) {
      const Column& column = TableAccess::find(left_, name);
      const std::size_t key = std::ranges::find(left_keys_, name) - left_keys_.begin();
      if (others && pairs.left && key < keys_.size()) {
        const Positions own = (*pairs.left)(slice(0, pairs.right.size() - others->size()));
        const std::array parts{rows_at(column, own), rows_at(keys_[key].right, *others)};
        TableAccess::set(result, name,
                         concatenate_columns(parts, fmt::format("join: the key \"{}\"", name)));
      } else {
        TableAccess::set(result, name, from_left(name, column));
      }
    }

    // The right table's keys equal the left ones, except for the time of an as-of join.
    const auto equal_keys = std::span(right_keys_).first(keys_.size() - (is_asof() ? 1 : 0));
    const auto from_right = picker(pairs.right, options_.how != Join::inner);
    for (const std::string& name : TableAccess::names(right_)) {
      if (std::ranges::count(equal_keys, name) > 0) continue;
      const std::string own = left_.contains(name) ? name + options_.suffix : name;
      if (result.contains(own) || (own != name && right_.contains(own))) {
        raise<KeyError>(
            R"(join: there would be two columns "{}"; rename one, or give another suffix)", own);
      }
      TableAccess::set(result, own, from_right(name, TableAccess::find(right_, name)));
    }
    return result;
  }

  const Table& left_;
  const Table& right_;
  const std::vector<std::string>& left_keys_;
  const std::vector<std::string>& right_keys_;
  const JoinOptions& options_;
  const bool expects_gaps_;
  std::vector<KeyPair> keys_;
};

}  // namespace

Table join_tables(const Table& left, const Table& right, const std::vector<std::string>& keys,
                  const JoinOptions& options, bool expects_gaps) {
  const Timed timed(Activity::other, "join");
  return Joiner(left, right, keys, options, expects_gaps).run();
}

}  // namespace onepass::detail::inline data
