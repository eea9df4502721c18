// A GPU reports a fault after the launch has returned. The error then belongs to the launching
// thread and to the arrays that depend on the launch, and the first of them to wait gets it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

/// How one launch ends: unknown at first, and then success or an error that is thrown once.
class LaunchStatus {
 public:
  using Explain = std::function<std::exception_ptr(const Fault&, std::int64_t tag)>;

  LaunchStatus(std::unique_ptr<Outcome> outcome, Explain explain)
      : outcome_(std::move(outcome)), explain_(std::move(explain)) {}

  /// Whether `deliver` will never throw any more. Does not wait.
  bool is_closed();
  /// Throws the error, once. Without `wait`, it does nothing while the launch is under way.
  void deliver(bool wait);

 private:
  /// Turns the outcome into `error_` if the launch has ended, or with `wait` once it has.
  void resolve(bool wait);

  std::mutex mutex_;
  std::unique_ptr<Outcome> outcome_;
  Explain explain_;
  std::exception_ptr error_;
};

/// The launches that may still have something to report.
class LateErrors {
 public:
  static LateErrors& of_this_thread();

  [[nodiscard]] bool empty() const { return statuses_.empty(); }
  void add(std::shared_ptr<LaunchStatus> status);
  void add(const LateErrors& others);

  void throw_known() const;
  void wait_and_throw() const;

 private:
  std::vector<std::shared_ptr<LaunchStatus>> statuses_;
};

}  // namespace onepass::detail::inline runtime
