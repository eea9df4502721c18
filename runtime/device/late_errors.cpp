#include "runtime/device/late_errors.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {

void Verdict::settle(bool wait) {
  if (outcome_ == nullptr || !(wait || outcome_->is_known())) return;
  const Fault fault = std::exchange(outcome_, nullptr)->wait();
  if (fault.site != Fault::none) error_ = explain_(fault);
  explain_ = nullptr;
}

bool Verdict::is_closed() {
  const std::lock_guard lock(mutex_);
  settle(false);
  return outcome_ == nullptr && error_ == nullptr;
}

void Verdict::deliver(bool wait) {
  const std::lock_guard lock(mutex_);
  settle(wait);
  if (error_ != nullptr) std::rethrow_exception(std::exchange(error_, nullptr));
}

LateErrors& LateErrors::of_this_thread() { return per_thread<LateErrors>(); }

void LateErrors::add(std::shared_ptr<Verdict> verdict) {
  // Pruning only when the vector is full keeps a long queue of launches linear.
  if (verdicts_.size() == verdicts_.capacity()) {
    std::erase_if(verdicts_, [](const auto& each) { return each->is_closed(); });
    verdicts_.reserve(2 * verdicts_.size());
  }
  verdicts_.push_back(std::move(verdict));
}

void LateErrors::add(const LateErrors& others) {
  for (const auto& verdict : others.verdicts_) {
    if (std::ranges::find(verdicts_, verdict) == verdicts_.end()) add(verdict);
  }
}

void LateErrors::throw_known() const {
  for (const auto& verdict : verdicts_) verdict->deliver(false);
}

void LateErrors::wait_and_throw() const {
  for (const auto& verdict : verdicts_) verdict->deliver(true);
}

}  // namespace onepass::detail::inline runtime
