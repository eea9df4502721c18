// Where kernels report their faults: pinned host memory, which they write directly. A launch that
// may fail then costs an event, and neither a copy nor a wait.
#pragma once

#include <memory>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

struct FaultSlot {
  /// The same address serves the host and the card.
  Fault* fault = nullptr;
  /// The end of a launch that may still write there.
  std::unique_ptr<Event> in_use_until;
};

class FaultReport final : public Outcome {
 public:
  /// This and `record_end` need the context to be current.
  FaultReport(Context& context, Spares<FaultSlot>& spares);
  ~FaultReport() override { spares_.put(std::move(slot_)); }

  [[nodiscard]] Fault* address() const { return slot_.fault; }
  void record_end(Stream stream) { slot_.in_use_until->record(stream); }

  [[nodiscard]] bool is_known() override;
  Fault wait() override;

 private:
  [[nodiscard]] Fault* take_idle_slot();
  [[nodiscard]] Fault* add_slots();

  Context& context_;
  Spares<FaultSlot>& spares_;
  FaultSlot slot_;
};

}  // namespace onepass::detail::inline runtime::cuda
