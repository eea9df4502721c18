// `Dataset::partitions`: iterating over a dataset one partition at a time.
#include <onepass/eval.hpp>

#include "data/dataset/run.hpp"
#include "data/dataset/same_columns.hpp"
#include "data/dataset/traversal.hpp"

namespace onepass {

/// Gives a table without rows at the end.
class detail::Partitions::State {
 public:
  virtual ~State() = default;
  virtual Table next() = 0;

  class OfFiles;
  class OfStage;
};

/// Each rank iterates at its own pace. The ranks synchronise once at the end, however their loops
/// end.
class detail::Partitions::State::OfFiles final : public State {
 public:
  explicit OfFiles(const Pipeline& pipeline)
      : traversal_({pipeline.narrowed({})}, datasets::Traversal::Purpose::rows, "partitions") {
    traversal_.resolve_types();
  }
  OfFiles(const OfFiles&) = delete;
  OfFiles& operator=(const OfFiles&) = delete;

  ~OfFiles() override {
    try {
      if (std::uncaught_exceptions() > exceptions_) {
        traversal_.ranks().attempt(
            [] { throw Error("an exception ended the loop over partitions()"); });
      }
      end();
    } catch (...) {  // NOLINT(bugprone-empty-catch): this rank has left its loop already.
    }
  }

  Table next() override {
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

/// Ranks compute a stage in step. To iterate at its own pace, each first sets its partitions aside.
class detail::Partitions::State::OfStage final : public State {
 public:
  explicit OfStage(const Pipeline& pipeline) : run_(pipeline, true), rows_(own_rows(pipeline)) {}

  Table next() override { return rows_.next().value_or(Table()); }

 private:
  datasets::Stream own_rows(const Pipeline& pipeline) {
    if (run_.ranks().size == 1) return run_.rows(pipeline, {});
    const auto own = std::make_shared<datasets::Spill>(pipeline.target, run_.piece_bytes());
    datasets::perform(pipeline, true, [&](datasets::Run& run) {
      datasets::Stream all = run.rows(pipeline, {});
      for (int turn = 0; const std::optional<Table> part = all.next();
           turn = (turn + 1) % run.ranks().size)
        own->add(turn == run.ranks().rank ? *part : datasets::without_rows(*part));
    });
    return datasets::rows_in(own);
  }

  datasets::Run run_;
  datasets::Stream rows_;
};

detail::Partitions::Partitions(const Pipeline& pipeline) {
  if (pipeline.stage == nullptr) {
    state_ = std::make_unique<State::OfFiles>(pipeline);
  } else {
    state_ = std::make_unique<State::OfStage>(pipeline);
  }
}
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
