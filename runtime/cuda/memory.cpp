#include "runtime/cuda/memory.hpp"

#include <array>

#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime::cuda {

struct MemorySpace::Allocation final : DeviceMemory {
  using DeviceMemory::DeviceMemory;

  ~Allocation() override {
    if (data == nullptr || !Driver::may_release()) return;
    static_cast<MemorySpace&>(*space).cache_.put(
        {address(), padded(), is_pooled, last_use.exchange({})});
  }

  /// An atomic on a byte works on the whole word around it.
  [[nodiscard]] std::size_t padded() const { return round_up(bytes, sizeof(std::uint32_t)); }

  bool is_pooled = false;
};

struct MemorySpace::AdoptedMemory final : DeviceMemory {
  using DeviceMemory::DeviceMemory;

  ~AdoptedMemory() override {
    Context& context = static_cast<MemorySpace&>(*space).context;
    context.release([&] {
      if (const UsePtr use = last_use.load(); use.end() != nullptr) return use.end()->wait();
      context.call(context.driver.cuStreamSynchronize, nullptr);
    });
  }
};

/// One use of a block that a capture keeps.
struct MemorySpace::CapturedMemory final : DeviceMemory {
  explicit CapturedMemory(std::shared_ptr<Memory> whole)
      : DeviceMemory(whole->data, whole->bytes, whole->space), block(std::move(whole)) {}

  std::shared_ptr<Memory> block;
};

MemorySpace::MemorySpace(Context& context)
    : context(context),
      ordering(context),
      staging_(context),
      free_stream_(context.create_stream()),
      download_stream_(context.create_stream()),
      upload_stream_(context.create_stream()) {
  if (context.attribute(device_attribute::has_memory_pools) == 0) return;
  const Context::Scope scope(context);
  const PoolProperties properties{.device = context.number};
  context.call(context.driver.cuMemPoolCreate, &pool_, &properties);
}

std::shared_ptr<void> MemorySpace::enter(Stream stream) {
  return make_recycled<StreamScope>(captures, stream);
}

void MemorySpace::keep_at_most(std::uint64_t bytes) {
  const Context::Scope scope(context);
  limit_ = bytes;
  if (evict_beyond(bytes, nullptr)) context.call(context.driver.cuCtxSynchronize);
  if (pool_ == nullptr) return;
  context.call(context.driver.cuMemPoolSetAttribute, pool_, pool_release_threshold, &bytes);
  context.call(context.driver.cuMemPoolTrimTo, pool_, bytes);
}

void MemorySpace::apply_limit() {
  captures.forget_released();
  evict_beyond(limit_, nullptr);
}

std::shared_ptr<Memory> MemorySpace::allocate(std::size_t bytes, Stream stream) {
  const StreamScope scope(captures, stream);
  Capture* const capture = StreamScope::capture();
  if (capture == nullptr) {
    evict_beyond(limit_, stream);
    return allocate_block(bytes, stream);
  }
  std::shared_ptr<Memory> block = capture->find_idle_block(bytes, stream);
  if (block == nullptr) capture->add_block(block = allocate_block(bytes, stream), stream);
  const auto memory = std::make_shared<CapturedMemory>(std::move(block));
  memory->capture = capture->id;
  memory->home = stream;
  return memory;
}

std::shared_ptr<Memory> MemorySpace::allocate_block(std::size_t bytes, Stream stream) {
  const auto memory = make_recycled<Allocation>(nullptr, bytes, this);
  const std::size_t padded = memory->padded();
  if (std::optional<DeviceBlock> block = cache_.take(padded, StreamScope::id_of(stream))) {
    memory->data = reinterpret_cast<void*>(block->address);
    memory->is_pooled = block->is_pooled;
    memory->last_use.exchange(std::move(block->last_use));
    return memory;
  }

  if (!is_capturing()) {
    captures.forget_released();
    evict_beyond(cache_.usual_bound(), stream);
  }
  // In the order of a captured stream, the graph would allocate it anew in each run.
  memory->is_pooled = pool_ != nullptr && !is_capturing();
  const Driver& driver = context.driver;
  Address address = 0;
  const int result = retry_if_out_of_memory([&] {
    return memory->is_pooled
               ? context.status_of(Needs::relaxed_mode, driver.cuMemAllocFromPoolAsync, &address,
                                   padded, pool_, stream)
               : context.status_of(Needs::relaxed_mode, driver.cuMemAlloc_v2, &address, padded);
  });
  if (result == status::out_of_memory) fail_to_allocate(bytes);
  context.check(result, "an allocation");
  cache_.note_use(padded);
  memory->data = reinterpret_cast<void*>(address);
  if (!is_capturing()) note_ready(*memory, stream);
  return memory;
}

void MemorySpace::note_ready(DeviceMemory& memory, Stream stream) {
  if (canonical(stream) == nullptr) return;
  context.order_or_wait([&] {
    const StreamScope scope(captures, stream);
    refuse_if_capturing("taking over another library's memory", "borrow it as a Span instead");
    UsePtr ready(context, StreamScope::id_of(stream));
    ready->event().record(stream);
    memory.last_use.exchange(std::move(ready));
  });
}

void MemorySpace::trim() {
  const Context::Scope scope(context);
  captures.forget_released();
  evict_beyond(0, nullptr);
  // Memory is spare only once the work before its free is done.
  context.call(context.driver.cuCtxSynchronize);
  if (pool_ != nullptr) context.call(context.driver.cuMemPoolTrimTo, pool_, std::size_t{0});
}

bool MemorySpace::evict_beyond(std::uint64_t bytes, Stream stream) {
  bool has_evicted = false;
  for (; const std::optional<DeviceBlock> block = cache_.evict_beyond(bytes); has_evicted = true)
    context.release([&] { free(*block, stream); });
  return has_evicted;
}

void MemorySpace::fail_to_allocate(std::size_t bytes) {
  std::size_t spare = 0;
  std::size_t total = 0;
  context.call(context.driver.cuMemGetInfo_v2, &spare, &total);
  raise<MemoryError>(
      "cuda: cannot allocate {} bytes on device {}, where {} of {} are free; free some arrays, "
      "work on smaller pieces, or use Target::cpu",
      bytes, context.number, spare, total);
}

void MemorySpace::free(const DeviceBlock& block, Stream live_stream) {
  // cuMemFree waits for the whole device.
  if (!block.is_pooled) return context.call(context.driver.cuMemFree_v2, block.address);
  // The pool can give it out again at once only to the stream that frees it.
  Stream stream = block.last_use.end() != nullptr ? live_stream : nullptr;
  if (block.last_use.stream() != StreamScope::id_of(stream)) {
    stream = free_stream_;
    block.last_use.end()->precede(stream);
  }
  context.call(context.driver.cuMemFreeAsync, block.address, stream);
}

std::shared_ptr<Memory> MemorySpace::wrap(void* data, std::size_t bytes, Stream stream) {
  const auto memory = make_recycled<DeviceMemory>(data, bytes, this);
  memory->home = canonical(stream);
  return memory;
}

std::shared_ptr<Memory> MemorySpace::adopt(void* data, std::size_t bytes, Stream stream) {
  const auto memory = std::make_shared<AdoptedMemory>(data, bytes, this);
  note_ready(*memory, stream);
  return memory;
}

void MemorySpace::hand_over(Memory& memory, Stream stream) {
  // The stream may already hold work on the memory. A submission that fails waits for it itself.
  const auto scope = context.order_or_wait([&] { return StreamScope(captures, stream); });
  ordering.submit(std::array{&memory}, stream, [] {});
}

void MemorySpace::upload(Memory& to, const void* from, Stream stream) {
  const StreamScope scope(captures, stream);
  refuse_if_capturing("copying from the host",
                      "move the data to the GPU before the capture begins");
  ordering.submit(std::array{&to}, stream,
                  [&] { staging_.upload(on_device(to).address(), from, to.bytes, stream); });
}

// The memory's last use says what to wait for. The caller's stream is not needed, and may no longer
// exist.
void MemorySpace::download(void* to, Memory& from, std::size_t offset, std::size_t bytes,
                           Stream /*stream*/) {
  constexpr std::string_view remedy =
      "leave reads, compress, flatnonzero and bincount out of the captured work";
  refuse_if_capturing("reading an array", remedy);
  refuse_if_captured(from);
  const DeviceMemory& source = on_device(from);
  Stream stream = source.home.value_or(nullptr);
  const StreamScope scope(captures, stream);
  refuse_if_capturing("reading a span", remedy);
  if (const UsePtr last_use = source.last_use.load(); last_use.end() != nullptr) {
    stream = download_stream_;
    last_use.end()->wait();
  } else if (stream == nullptr) {
    refuse_if_stream_is_captured(context, stream);
  }
  apply_limit();
  staging_.download(to, source.address() + offset, bytes, stream);
}

void MemorySpace::copy(Memory& to, Memory& from, std::size_t offset, Stream stream) {
  const StreamScope scope(captures, stream);
  ordering.submit(std::array{&to, &from}, stream, [&] {
    context.call(Needs::context, context.driver.cuMemcpyDtoDAsync_v2, on_device(to).address(),
                 on_device(from).address() + offset, to.bytes, stream);
  });
}

void MemorySpace::clear(Memory& memory, Stream stream) {
  const StreamScope scope(captures, stream);
  ordering.submit(std::array{&memory}, stream, [&] {
    context.call(Needs::context, context.driver.cuMemsetD8Async, on_device(memory).address(), 0,
                 memory.bytes, stream);
  });
}

}  // namespace onepass::detail::inline runtime::cuda
