#include "runtime/cuda/fault_slots.hpp"

namespace onepass::detail::inline runtime::cuda {

FaultReport::FaultReport(Context& context, Spares<FaultSlot>& spares)
    : context_(context), spares_(spares), slot_{nullptr, std::make_unique<Event>(context)} {
  slot_.fault = take_idle_slot();
  if (slot_.fault == nullptr) slot_.fault = add_slots();
  *slot_.fault = {};
}

Fault* FaultReport::take_idle_slot() {
  std::optional<FaultSlot> spare = spares_.take();
  if (!spare) return nullptr;
  if (spare->in_use_until == nullptr || spare->in_use_until->is_reached()) return spare->fault;
  spares_.put(std::move(*spare));
  return nullptr;
}

Fault* FaultReport::add_slots() {
  // Pinning is slow, so many slots are pinned at once.
  constexpr std::size_t count = 1024;
  void* pinned = nullptr;
  context_.call(context_.driver.cuMemHostAlloc, &pinned, count * sizeof(Fault),
                host_alloc_device_map);
  auto* faults = static_cast<Fault*>(pinned);
  for (std::size_t i = 1; i < count; ++i) spares_.put({faults + i, nullptr});
  return faults;
}

// On a lost device the launch never ends. That must not throw here, or it would fail work on other
// targets.
bool FaultReport::is_known() {
  if (slot_.in_use_until == nullptr) return true;
  if (Driver::is_forked() || context_.has_sticky_error()) return false;
  const Context::Scope scope(context_);
  if (slot_.in_use_until->is_reached()) slot_.in_use_until = nullptr;
  return slot_.in_use_until == nullptr;
}

Fault FaultReport::wait() {
  if (slot_.in_use_until != nullptr) {
    const Context::Scope scope(context_);
    slot_.in_use_until->wait();
    slot_.in_use_until = nullptr;
  }
  return *slot_.fault;
}

}  // namespace onepass::detail::inline runtime::cuda
