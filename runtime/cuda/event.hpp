#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime::cuda {

/// A point in a stream's work, which stays valid when the stream is destroyed. All but the
/// destructor need a `Context::Scope`.
class Event : public Recycled {
 public:
  /// Timing makes an event slower to record and to wait for.
  enum class Timing : std::uint8_t { off, on };

  /// Until the first `record`, it stands for some earlier point, or for none.
  explicit Event(Context& context, Timing timing = Timing::off);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { spares_.put(handle_); }

  void record(Stream stream);
  /// Later work on `stream` starts after this point. The host does not wait.
  void precede(Stream stream) const;
  [[nodiscard]] bool is_reached() const;
  void wait() const;
  /// In nanoseconds. Both events must have timing on, and must have been reached.
  [[nodiscard]] std::int64_t time_since(const Event& earlier) const;

 private:
  Context& context_;
  Spares<Handle>& spares_;
  Handle handle_;
};

}  // namespace onepass::detail::inline runtime::cuda
