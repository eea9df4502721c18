#include "runtime/cuda/use.hpp"

namespace onepass::detail::inline runtime::cuda {

UsePtr::UsePtr(Context& context, StreamId stream)
    : UsePtr(context.spare_uses.take().value_or(nullptr)) {
  if (use_ == nullptr) use_ = new Use(context);
  use_->stream = stream;
  use_->owners_ = 1;
  if (stream != StreamId::default_stream) use_->event_.emplace(context);
}

void UsePtr::recycle() noexcept {
  use_->event_.reset();
  use_->context_.spare_uses.put(use_);
}

UsePtr LastUse::load() const {
  while (Use* const use = use_) {
    // Without owners it has been replaced already. With some, it may by now be another memory's.
    std::int64_t owners = use->owners_;
    if (owners == 0 || !use->owners_.compare_exchange_weak(owners, owners + 1)) continue;
    if (UsePtr shared(use); use_ == use) return shared;
  }
  return {};
}

bool LastUse::replace(const UsePtr& seen, const UsePtr& next) {
  Use* found = seen.get();
  ++next->owners_;
  const bool is_replaced = use_.compare_exchange_strong(found, next.get());
  const UsePtr dropped(is_replaced ? found : next.get());
  return is_replaced || found == next.get();
}

}  // namespace onepass::detail::inline runtime::cuda
