// Where kernels report their faults. Failing threads race for a word of device memory, and only the
// winner writes across the bus, to pinned host memory. A launch that may fail then costs an event,
// and neither a copy nor a wait.
#pragma once

#include <memory>

#include "codegen/cuda/source.hpp"
#include "runtime/cuda/capture.hpp"

namespace onepass::detail::inline runtime::cuda {

struct FaultSlot {
  /// The same address serves the host and the card.
  CudaReport* report = nullptr;
  /// It is 0 unless a launch has failed.
  Address claim = 0;
  /// The end of a launch that may still write there.
  std::unique_ptr<Event> in_use_until;
};

/// Those of one card. They need a `StreamScope`.
class FaultSlots {
 public:
  explicit FaultSlots(Context& context) : context(context), stream_(context.create_stream()) {}

  /// One that no launch uses, and that has no fault.
  FaultSlot take();
  /// The latest idle one is taken first, so that a graph mostly gets the same one again.
  void give_back(FaultSlot slot) noexcept {
    (slot.in_use_until == nullptr ? idle_ : busy_).put(std::move(slot));
  }

  Context& context;

 private:
  /// Makes idle those whose launches have ended.
  void collect_busy();
  FaultSlot add_slots();
  void clear_claims(Address first, std::size_t count);

  Stream stream_;
  Spares<FaultSlot> idle_;
  Spares<FaultSlot> busy_;
};

class FaultReport final : public Outcome, public Recycled {
 public:
  /// This and `record_end` need a `StreamScope`.
  FaultReport(FaultSlots& slots, Stream stream);

  [[nodiscard]] CudaFaults addresses(std::int64_t tag = 0) const {
    return {slot_->claim, slot_->report, tag};
  }
  void record_end(Stream stream);

  [[nodiscard]] bool is_known() override;
  Fault wait() override;
  [[nodiscard]] std::int64_t tag() const override { return slot_->report->tag; }
  [[nodiscard]] bool may_recur() const override { return is_released_ && !*is_released_; }

 private:
  Context& context_;
  /// A capture shares it.
  std::shared_ptr<FaultSlot> slot_;
  /// Null unless the launch is captured.
  std::shared_ptr<const std::atomic<bool>> is_released_;
};

}  // namespace onepass::detail::inline runtime::cuda
