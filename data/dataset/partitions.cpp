// `Dataset::partitions`: iterating over a dataset one partition at a time.
#include <onepass/eval.hpp>

#include "data/dataset/same_columns.hpp"
#include "data/dataset/traversal.hpp"

namespace onepass {

/// Each rank iterates at its own pace. The ranks synchronise once at the end, however their loops
/// end.
class detail::Partitions::State {
 public:
  explicit State(const Pipeline& pipeline)
      : traversal_({pipeline}, datasets::Traversal::Purpose::rows, "partitions") {
    traversal_.resolve_types();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    try {
      if (std::uncaught_exceptions() > exceptions_) {
        traversal_.ranks().attempt(
            [] { throw Error("an exception ended the loop over partitions()"); });
      }
      end();
    } catch (...) {  // NOLINT(bugprone-empty-catch): this rank has left its loop already.
    }
  }

  /// The next partition that has rows, or a table without rows at the end.
  Table next() {
    Table table;
    if (has_ended_) return table;
    traversal_.ranks().attempt([&] {
      Table rows;
      while (rows.rows() == 0) {
        traversal_.report_own(own_index_);
        if (own_index_ == traversal_.own_count()) return;
        // The types are final, so there is always a result.
        if (const auto results = traversal_.compute(own_index_++)) rows = results->front();
      }
      rows = columns_.conform(rows);
      eval(rows);
      table = rows;
    });
    if (table.rows() == 0) end();
    return table;
  }

 private:
  void end() {
    if (!std::exchange(has_ended_, true)) traversal_.ranks().barrier();
  }

  datasets::Traversal traversal_;
  datasets::SameColumns columns_;
  std::size_t own_index_ = 0;
  bool has_ended_ = false;
  const int exceptions_ = std::uncaught_exceptions();
};

detail::Partitions::Partitions(const Pipeline& pipeline)
    : state_(std::make_unique<State>(pipeline)) {}
detail::Partitions::Partitions(Partitions&&) noexcept = default;
detail::Partitions& detail::Partitions::operator=(Partitions&&) noexcept = default;
detail::Partitions::~Partitions() = default;

detail::Partitions::Iterator detail::Partitions::begin() {
  if (current_.rows() == 0) advance();
  return Iterator(*this);
}

void detail::Partitions::advance() {
  current_ = {};
  if (state_ != nullptr) current_ = state_->next();
}

detail::Partitions Dataset::partitions() const {
  return detail::Partitions(detail::DatasetAccess::pipeline(*this));
}

}  // namespace onepass
