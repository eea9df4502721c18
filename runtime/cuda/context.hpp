// One card: its primary context, its limits, and the driver's errors as exceptions.
#pragma once

#include <atomic>
#include <optional>

#include "codegen/cuda/nvrtc.hpp"
#include "ir/kernel/grid.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/spares.hpp"
#include "runtime/device/capturing.hpp"

namespace onepass::detail::inline runtime::cuda {

class Use;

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

/// What the thread must have set up before a call to the driver.
enum class Needs : std::uint8_t {
  /// Nothing, as the call names a stream that belongs to the context. If another context is
  /// current, the driver either takes the stream's or refuses the call, which is then repeated.
  own_stream,
  /// The context is current. That is enough for a call that neither waits nor allocates.
  context,
  /// Also, the capture mode is relaxed. Otherwise a wait or an allocation would end the capture of
  /// any graph by the application.
  relaxed_mode,
};

/// For a launch, a record or a question on the stream. The special handles stand for streams of
/// whichever context is current.
inline Needs needs_on(Handle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) > per_thread_stream ? Needs::own_stream
                                                                      : Needs::context;
}

/// The primary context is the one that the CUDA runtime API uses, so the application's pointers and
/// streams are valid in it. It is never released, as that could reset it.
class Context {
 public:
  /// Throws `DeviceError`.
  explicit Context(int number);

  /// Most calls need one. It sets up what they need when they first do, and at its end puts back
  /// what the application had. Inside another for the same context, it leaves all to that one.
  class Scope {
   public:
    explicit Scope(Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend class Context;

    Context& context_;
    Scope* outer_;
    bool is_current_ = false;
    bool has_pushed_ = false;
    std::optional<int> earlier_mode_;
  };

  /// Makes the context current in the thread's scope, if it has one, and relaxes the mode if that
  /// is needed. True if this has changed the current context.
  bool provide(Needs needs);

  template <class... Parameters, class... Arguments>
  [[nodiscard]] int status_of(Needs needs, const Symbol<Parameters...>& function,
                              Arguments... arguments) {
    if (needs == Needs::own_stream && is_likely_current()) {
      const int result = function(arguments...);
      if (result == status::success || !provide(needs)) return result;
    } else {
      provide(needs);
    }
    return function(arguments...);
  }

  template <class... Parameters, class... Arguments>
  void call(Needs needs, const Symbol<Parameters...>& function, Arguments... arguments) {
    check(status_of(needs, function, arguments...), function.name);
  }

  template <class... Parameters, class... Arguments>
  void call(const Symbol<Parameters...>& function, Arguments... arguments) {
    call(Needs::relaxed_mode, function, arguments...);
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
  Spares<Use*> spare_uses;

 private:
  template <class Work>
  bool attempt(const Work& work) noexcept try {
    const Scope scope(*this);
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }

  /// Whether a call that needs only its stream may go without a look at the current context.
  [[nodiscard]] bool is_likely_current() const;

  [[noreturn]] void fail(int result, const char* function, std::string_view details);
  [[noreturn]] void refuse() const;
  void read_limits(int capability);

  int device_ = 0;
  Handle handle_ = nullptr;
  std::atomic<int> sticky_error_ = status::success;
};

}  // namespace onepass::detail::inline runtime::cuda
