#include "runtime/cuda/fault_slots.hpp"

namespace onepass::detail::inline runtime::cuda {

FaultSlot FaultSlots::take() {
  std::optional<FaultSlot> slot = idle_.take();
  if (!slot) {
    collect_busy();
    slot = idle_.take();
  }
  if (!slot) return add_slots();
  if (slot->report->has_claimed != 0) clear_claims(slot->claim, 1);
  *slot->report = {};
  return std::move(*slot);
}

void FaultSlots::collect_busy() {
  std::vector<FaultSlot> slots;
  while (std::optional<FaultSlot> slot = busy_.take()) slots.push_back(std::move(*slot));
  for (FaultSlot& slot : slots) {
    if (slot.in_use_until->is_reached()) slot.in_use_until = nullptr;
    give_back(std::move(slot));
  }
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
  struct Lease {
    explicit Lease(FaultSlots& slots) : slots(slots), slot(slots.take()) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { slots.give_back(std::move(slot)); }

    FaultSlots& slots;
    FaultSlot slot;
  };
  const auto lease = make_recycled<Lease>(slots);
  slot_ = {lease, &lease->slot};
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
