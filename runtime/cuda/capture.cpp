#include "runtime/cuda/capture.hpp"

namespace onepass::detail::inline runtime::cuda {
namespace {

const StreamScope* innermost_scope() { return static_cast<const StreamScope*>(entered_stream); }

}  // namespace

void refuse_if_captured(const Memory& memory) {
  if (memory.capture == 0 || memory.capture == current_capture()) return;
  throw DeviceError(
      "cuda: this array was computed while its stream was captured, so it has values only inside "
      "that graph; during the capture, copy_to a Span of your own device memory");
}

void refuse_if_stream_is_captured(Context& context, Stream stream) {
  int capture = capture_status_none;
  const int result = context.status_of(Needs::context, context.driver.cuStreamGetCaptureInfo_v2,
                                       stream, &capture, nullptr, nullptr, nullptr, nullptr);
  if (result != status::capture_implicit) context.check(result, "cuStreamGetCaptureInfo");
  if (result == status::success && capture == capture_status_none) return;
  throw DeviceError(
      "cuda: the stream of this memory is being captured, or synchronises with one that is; end "
      "the capture first");
}

void Capture::keep(std::shared_ptr<const void> resource) {
  const std::lock_guard lock(mutex_);
  resources_.insert(std::move(resource));
}

void Capture::admit(DeviceMemory& memory, Stream stream) {
  const UsePtr last_use = memory.last_use.load();
  if (memory.home ? *memory.home != stream : last_use.end() == nullptr) {
    refuse_if_capturing("using memory of another stream",
                        "give spans the captured stream, and use each array on it once before the "
                        "capture begins");
  }
  if (memory.home) return;
  last_use.end()->wait();
  keep(memory.shared_from_this());
}

std::shared_ptr<Memory> Capture::find_idle_block(std::size_t bytes, Stream stream) {
  const std::lock_guard lock(mutex_);
  for (auto [block, end] = blocks_.equal_range({StreamScope::id_of(stream), bytes}); block != end;
       ++block) {
    if (block->second.use_count() == 1) return block->second;
  }
  return nullptr;
}

void Capture::add_block(std::shared_ptr<Memory> block, Stream stream) {
  const std::lock_guard lock(mutex_);
  blocks_.emplace(std::pair(StreamScope::id_of(stream), block->bytes), std::move(block));
}

Capture& Captures::find_or_add(std::uint64_t id, Handle graph) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = captures_.try_emplace(id, id);
  if (!is_new) return entry->second;
  has_any_ = true;
  using Flag = std::shared_ptr<std::atomic<bool>>;
  const auto release = [](void* flag) { **std::unique_ptr<Flag>(static_cast<Flag*>(flag)) = true; };
  try {
    auto flag = std::make_unique<Flag>(entry->second.is_released);
    Handle object = nullptr;
    context.call(context.driver.cuUserObjectCreate, &object, flag.get(), +release, 1U,
                 user_object_no_destructor_sync);
    static_cast<void>(flag.release());  // NOLINT(bugprone-unused-return-value): the object has it.
    context.call(context.driver.cuGraphRetainUserObject, graph, object, 1U, user_object_move);
  } catch (const std::exception&) {
    captures_.erase(entry);
    throw;
  }
  return entry->second;
}

void Captures::forget_released() {
  if (!has_any_) return;
  decltype(captures_) released;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  for (auto next = captures_.begin(); next != captures_.end();) {
    if (const auto entry = next++; *entry->second.is_released)
      released.insert(captures_.extract(entry));
  }
  has_any_ = !captures_.empty();
}

StreamScope::StreamScope(Captures& captures, Stream stream)
    : scope_(captures.context),
      captures_(captures),
      stream_(canonical(stream)),
      outer_(innermost_scope()) {
  Context& context = captures.context;
  if (outer_ != nullptr && &outer_->captures_ == &captures && outer_->stream_ == stream_) {
    capture_ = outer_->capture_;
    id_ = outer_->id_;
  } else if (stream_ != nullptr) {
    int status = capture_status_none;
    std::uint64_t id = 0;
    Handle graph = nullptr;
    context.call(needs_on(stream), context.driver.cuStreamGetCaptureInfo_v2, stream, &status, &id,
                 &graph, nullptr, nullptr);
    if (status == capture_status_active) {
      // A launch that the driver refuses would end the capture.
      context.provide(Needs::relaxed_mode);
      // The driver's ids may start at 0.
      capture_ = &captures.find_or_add(id + 1, graph);
      // No cached block has this id, so the graph shares none with work that is still running.
      const auto handle = reinterpret_cast<std::uintptr_t>(stream);
      id_ =
          StreamId{~(handle == per_thread_stream ? reinterpret_cast<std::uintptr_t>(&entered_stream)
                                                 : handle)};
    } else if (status == capture_status_none) {
      context.call(needs_on(stream), context.driver.cuStreamGetId, stream, &id);
      id_ = StreamId{id + 1};
    } else {
      throw DeviceError("cuda: the capture of the stream has failed; end it, and begin another");
    }
  }
  if (capture_ != nullptr) capture_id = capture_->id;
  entered_stream = this;
}

StreamScope::~StreamScope() { entered_stream = outer_; }

StreamId StreamScope::id_of(Stream stream) {
  return canonical(stream) != nullptr ? innermost_scope()->id_ : StreamId::default_stream;
}

Capture* StreamScope::capture() {
  return innermost_scope() != nullptr ? innermost_scope()->capture_ : nullptr;
}

}  // namespace onepass::detail::inline runtime::cuda
