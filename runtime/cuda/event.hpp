#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/device.hpp"

namespace onepass::detail::cuda {

/// A point in a stream's work, which stays valid when the stream is destroyed. All but the
/// destructor need the context to be current.
class Event {
 public:
  /// Until the first `record`, it stands for some earlier point, or for none.
  explicit Event(Context& context);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { context_.spare_events.put(handle_); }

  void record(Stream stream);
  /// Later work on `stream` starts after this point. The host does not wait.
  void precede(Stream stream) const;
  [[nodiscard]] bool is_reached() const;
  void wait() const;

 private:
  Context& context_;
  Handle handle_;
};

}  // namespace onepass::detail::cuda
