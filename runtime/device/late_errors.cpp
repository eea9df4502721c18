#include "runtime/device/late_errors.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {

void LaunchStatus::resolve(bool wait) {
  if (outcome_ == nullptr || error_ != nullptr || !(wait || outcome_->is_known())) return;
  std::unique_ptr<Outcome> outcome = std::move(outcome_);
  const bool may_recur = outcome->may_recur();
  const Fault fault = outcome->wait();
  if (fault.site != Fault::none) error_ = explain_(fault, outcome->tag());
  if (may_recur) {
    outcome_ = std::move(outcome);
  } else {
    explain_ = nullptr;
  }
}

bool LaunchStatus::is_closed() {
  const std::lock_guard lock(mutex_);
  resolve(false);
  return outcome_ == nullptr && error_ == nullptr;
}

void LaunchStatus::deliver(bool wait) {
  const std::lock_guard lock(mutex_);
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
