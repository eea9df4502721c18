// A dataset's rows, handed out by the partition.
#include <onepass/eval.hpp>

#include "data/dataset/pass.hpp"
#include "data/dataset/same_columns.hpp"

namespace onepass {

/// Each rank goes at its own pace. They meet once, however their loops end.
class detail::Partitions::State {
 public:
  explicit State(const Recipe& recipe)
      : pass_({recipe}, datasets::Pass::Purpose::rows, "partitions") {
    pass_.settle_types();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    try {
      if (std::uncaught_exceptions() > exceptions_) {
        pass_.ranks().attempt([] { throw Error("an exception ended the loop over partitions()"); });
      }
      end();
    } catch (...) {  // NOLINT(bugprone-empty-catch): this rank has left its loop already.
    }
  }

  /// No rows at the end.
  Table next() {
    Table table;
    if (has_ended_) return table;
    pass_.ranks().attempt([&] {
      Table rows;
      while (rows.rows() == 0) {
        pass_.report_turns(turn_);
        if (turn_ == pass_.turns()) return;
        // The types are settled, so there is always a result.
        if (const auto results = pass_.compute(turn_++)) rows = results->front();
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
    if (!std::exchange(has_ended_, true)) pass_.ranks().meet();
  }

  datasets::Pass pass_;
  datasets::SameColumns columns_;
  std::size_t turn_ = 0;
  bool has_ended_ = false;
  const int exceptions_ = std::uncaught_exceptions();
};

detail::Partitions::Partitions(const Recipe& recipe) : state_(std::make_unique<State>(recipe)) {}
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
  return detail::Partitions(detail::DatasetAccess::recipe(*this));
}

}  // namespace onepass
