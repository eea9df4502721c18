// One card: its primary context, its limits, and the driver's errors as exceptions.
#pragma once

#include <atomic>

#include "codegen/cuda/nvrtc.hpp"
#include "ir/kernel/grid.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/spares.hpp"
#include "runtime/device/capturing.hpp"

namespace onepass::detail::inline runtime::cuda {

struct Limits {
  std::int64_t multiprocessors = 0;
  std::int64_t block_threads = 0;
  Triple block{};
  Triple grid{};
  /// Shared memory for a block: what any kernel may have, and the most that a kernel may opt in to.
  std::int64_t shared_bytes = 0;
  std::int64_t opt_in_shared_bytes = 0;
  std::size_t parameter_bytes = 0;
  /// The driver reserves a kernel's local memory for so many threads, however few it launches.
  std::int64_t resident_threads = 0;
  std::int64_t memory_bytes = 0;
};

/// The primary context is the one that the CUDA runtime API uses, so the application's pointers and
/// streams are valid in it. It is never released, as that could reset it.
class Context {
 public:
  /// Throws `DeviceError`.
  explicit Context(int number);

  /// Makes the context current, and then puts back the application's. Most calls need one. Inside
  /// another for the same context, it makes no call.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Context& context_;
    Context* outer_;
    bool has_pushed_ = false;
  };

  /// Lets the thread allocate, query and wait for what is no part of a graph that the application
  /// may be capturing. Otherwise such a call would end the capture.
  class BesideCapture {
   public:
    explicit BesideCapture(Context& context);
    BesideCapture(const BesideCapture&) = delete;
    BesideCapture& operator=(const BesideCapture&) = delete;
    ~BesideCapture();

   private:
    const Driver& driver_;
    int mode_ = capture_mode_relaxed;
  };

  template <class... Parameters, class... Arguments>
  void call(const Symbol<Parameters...>& function, Arguments... arguments) {
    check(function(arguments...), function.name);
  }

  void check(int result, const char* function, std::string_view details = {}) {
    if (result != status::success) fail(result, function, details);
  }

  /// For destructors. What cannot be released is leaked, and a sticky error is kept for the next
  /// call that can throw.
  template <class Release>
  void release(Release work) noexcept {
    if (!Driver::may_release() || has_sticky_error()) return;
    // Later code may rely on a wait that the failed work would have made.
    if (!attempt(work)) wait_quietly();
  }

  /// Makes calls that later work relies on for its ordering. If they throw, this waits for the
  /// device before it rethrows.
  template <class Calls>
  auto order_or_wait(Calls calls) try {
    return calls();
  } catch (const std::exception&) {
    wait_quietly();
    throw;
  }

  /// Waits for the whole device, and ignores errors. This is the fallback when a call that orders
  /// work has failed, since finished work needs no ordering.
  void wait_quietly() noexcept {
    if (!is_capturing()) attempt([&] { call(driver.cuCtxSynchronize); });
  }

  [[nodiscard]] bool has_sticky_error() const { return sticky_error_ != status::success; }
  void check_usable() const {
    if (has_sticky_error() || Driver::is_forked()) refuse();
  }

  [[nodiscard]] Handle handle() const { return handle_; }
  [[nodiscard]] int attribute(int which);
  /// A stream that does not synchronise with the default stream. It is never destroyed.
  [[nodiscard]] Handle create_stream();

  const Driver& driver;
  const Nvrtc& nvrtc;
  const int number;
  Architecture architecture;
  Limits limits;
  Spares<Handle> spare_events;
  Spares<Handle> spare_timing_events;

 private:
  template <class Work>
  bool attempt(const Work& work) noexcept try {
    const Scope scope(*this);
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }

  [[noreturn]] void fail(int result, const char* function, std::string_view details);
  [[noreturn]] void refuse() const;
  void read_limits(int capability);

  int device_ = 0;
  Handle handle_ = nullptr;
  std::atomic<int> sticky_error_ = status::success;
};

}  // namespace onepass::detail::inline runtime::cuda
