// A GPU reports a fault after the launch has returned. The error then belongs to the launching
// thread and to the arrays that depend on the launch, and the first of them to wait gets it.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {

/// How one launch ends: unknown at first, and then success or an error that is thrown once.
class LaunchStatus {
 public:
  /// `explain` gives the `exception_ptr` for a `Fault` and its tag.
  template <class Explain>
  LaunchStatus(std::unique_ptr<Outcome> outcome, Explain explain)
      : outcome_(std::move(outcome)),
        explainer_(std::make_unique<ExplainerFor<Explain>>(std::move(explain))) {}

  /// Whether `deliver` will never throw any more. It waits neither for the launch nor for another
  /// thread, and gives false instead.
  bool is_closed();
  /// Throws the error, once. Without `wait`, it does nothing while the launch is under way.
  void deliver(bool wait);

 private:
  /// A `std::function` would allocate.
  struct Explainer : Recycled {
    virtual ~Explainer() = default;
    [[nodiscard]] virtual std::exception_ptr explain(const Fault& fault,
                                                     std::int64_t tag) const = 0;
  };

  template <class Explain>
  struct ExplainerFor final : Explainer {
    explicit ExplainerFor(Explain function) : function(std::move(function)) {}
    [[nodiscard]] std::exception_ptr explain(const Fault& fault, std::int64_t tag) const override {
      return function(fault, tag);
    }

    Explain function;
  };

  /// Turns the outcome into `error_` if the launch has ended, or with `wait` once it has.
  void resolve(bool wait);

  /// Set while a thread looks at the other members.
  std::atomic<bool> is_examined_ = false;
  std::unique_ptr<Outcome> outcome_;
  std::unique_ptr<const Explainer> explainer_;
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
  std::vector<std::shared_ptr<LaunchStatus>, Recycler<std::shared_ptr<LaunchStatus>>> statuses_;
};

}  // namespace onepass::detail::inline runtime
