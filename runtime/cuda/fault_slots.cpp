#include "runtime/cuda/fault_slots.hpp"

namespace onepass::detail::inline runtime::cuda {

FaultSlot FaultSlots::take() {
  std::optional<FaultSlot> slot = idle_.take_latest();
  if (!slot) slot = busy_.take();
  if (slot && slot->in_use_until != nullptr && !slot->in_use_until->is_reached()) {
    busy_.put(std::move(*slot));
    return add_slots();
  }
  if (!slot) return add_slots();
  if (slot->report->has_claimed != 0) clear_claims(slot->claim, 1);
  *slot->report = {};
  slot->in_use_until = nullptr;
  return std::move(*slot);
}

void FaultSlots::clear_claims(Address first, std::size_t count) {
  context.call(context.driver.cuMemsetD8Async, first, 0, count * sizeof(std::uint64_t), stream_);
  context.call(context.driver.cuStreamSynchronize, stream_);
}

FaultSlot FaultSlots::add_slots() {
  // Pinning is slow, so many slots are made at once.
  constexpr std::size_t count = 1024;
  void* pinned = nullptr;
  Address claims = 0;
  context.call(context.driver.cuMemHostAlloc, &pinned, count * sizeof(CudaReport),
               host_alloc_device_map);
  context.call(context.driver.cuMemAlloc_v2, &claims, count * sizeof(std::uint64_t));
  clear_claims(claims, count);
  auto* reports = static_cast<CudaReport*>(pinned);
  std::uninitialized_fill_n(reports, count, CudaReport{});
  for (std::size_t i = 1; i < count; ++i)
    idle_.put({reports + i, claims + i * sizeof(std::uint64_t), nullptr});
  return {reports, claims, nullptr};
}

FaultReport::FaultReport(FaultSlots& slots, Stream stream) : context_(slots.context) {
  const auto give_back = [&slots](FaultSlot* slot) {
    slots.give_back(std::move(*slot));
    delete slot;
  };
  slot_ = {new FaultSlot(slots.take()), give_back};
  Capture* const capture = StreamScope::capture();
  if (capture == nullptr) {
    slot_->in_use_until = std::make_unique<Event>(context_);
    return;
  }
  capture->keep(slot_);
  is_released_ = capture->is_released;
  // Each run of the graph starts afresh.
  context_.call(context_.driver.cuMemsetD8Async, slot_->claim, 0, sizeof(std::uint64_t), stream);
}

void FaultReport::record_end(Stream stream) {
  if (slot_->in_use_until != nullptr) slot_->in_use_until->record(stream);
}

// On a lost device the launch never ends. That must not throw here, or it would fail work on other
// targets.
bool FaultReport::is_known() {
  if (slot_->in_use_until == nullptr) return true;
  if (Driver::is_forked() || context_.has_sticky_error()) return false;
  const Context::Scope scope(context_);
  if (slot_->in_use_until->is_reached()) slot_->in_use_until = nullptr;
  return slot_->in_use_until == nullptr;
}

Fault FaultReport::wait() {
  if (slot_->in_use_until != nullptr) {
    const Context::Scope scope(context_);
    slot_->in_use_until->wait();
    slot_->in_use_until = nullptr;
  }
  // A graph may be running, and writes the site last.
  Fault& reported = slot_->report->fault;
  const std::atomic_ref site(reported.site);
  if (site == Fault::none) return {};
  const Fault fault = reported;
  if (is_released_ != nullptr) site = Fault::none;
  return fault;
}

}  // namespace onepass::detail::inline runtime::cuda
