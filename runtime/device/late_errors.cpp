#include "runtime/device/late_errors.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Clears a flag that the thread has set.
class Examination {
 public:
  explicit Examination(std::atomic<bool>& flag) : flag_(flag) {}
  Examination(const Examination&) = delete;
  Examination& operator=(const Examination&) = delete;
  ~Examination() {
    flag_ = false;
    flag_.notify_all();
  }

 private:
  std::atomic<bool>& flag_;
};

}  // namespace

void LaunchStatus::resolve(bool wait) {
  if (outcome_ == nullptr || error_ != nullptr || !(wait || outcome_->is_known())) return;
  std::unique_ptr<Outcome> outcome = std::move(outcome_);
  const bool may_recur = outcome->may_recur();
  const Fault fault = outcome->wait();
  if (fault.site != Fault::none) error_ = explainer_->explain(fault, outcome->tag());
  if (may_recur) {
    outcome_ = std::move(outcome);
  } else {
    explainer_ = nullptr;
  }
}

bool LaunchStatus::is_closed() {
  if (is_examined_.exchange(true)) return false;
  const Examination examination(is_examined_);
  resolve(false);
  return outcome_ == nullptr && error_ == nullptr;
}

void LaunchStatus::deliver(bool wait) {
  while (is_examined_.exchange(true)) is_examined_.wait(true);
  const Examination examination(is_examined_);
  resolve(wait);
  if (error_ != nullptr) std::rethrow_exception(std::exchange(error_, nullptr));
}

LateErrors& LateErrors::of_this_thread() { return per_thread<LateErrors>(); }

void LateErrors::add(std::shared_ptr<LaunchStatus> status) {
  // Pruning only when the vector is full keeps a long queue of launches linear.
  if (statuses_.size() == statuses_.capacity()) {
    std::erase_if(statuses_, [](const auto& each) { return each->is_closed(); });
    statuses_.reserve(2 * statuses_.size());
  }
  statuses_.push_back(std::move(status));
}

void LateErrors::add(const LateErrors& others) {
  for (const auto& status : others.statuses_) {
    if (std::ranges::find(statuses_, status) == statuses_.end()) add(status);
  }
}

void LateErrors::throw_known() const {
  for (const auto& status : statuses_) status->deliver(false);
}

void LateErrors::wait_and_throw() const {
  for (const auto& status : statuses_) status->deliver(true);
}

}  // namespace onepass::detail::inline runtime
