#include "runtime/cuda/memory.hpp"

#include <array>

namespace onepass::detail::inline runtime::cuda {
namespace {

DeviceMemory& on_device(Memory& memory) { return static_cast<DeviceMemory&>(memory); }

}  // namespace

struct MemorySpace::Allocation final : DeviceMemory {
  using DeviceMemory::DeviceMemory;

  ~Allocation() override {
    auto& owner = static_cast<MemorySpace&>(*space);
    if (data != nullptr) owner.context.release([&] { owner.free(*this); });
  }
};

struct MemorySpace::AdoptedMemory final : DeviceMemory {
  using DeviceMemory::DeviceMemory;

  ~AdoptedMemory() override {
    Context& context = static_cast<MemorySpace&>(*space).context;
    context.release([&] {
      if (last_use != nullptr) return last_use->wait();
      context.call(context.driver.cuStreamSynchronize, nullptr);
    });
  }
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

void MemorySpace::keep_at_most(std::uint64_t bytes) {
  if (pool_ == nullptr) return;
  const Context::Scope scope(context);
  context.call(context.driver.cuMemPoolSetAttribute, pool_, pool_release_threshold, &bytes);
  context.call(context.driver.cuMemPoolTrimTo, pool_, bytes);
}

std::shared_ptr<Memory> MemorySpace::allocate(std::size_t bytes, Stream stream) {
  const Context::Scope scope(context);
  const Driver& driver = context.driver;
  const auto memory = std::make_shared<Allocation>(nullptr, bytes, this);
  Address address = 0;
  // An atomic on a byte works on the whole word around it.
  const std::size_t padded = round_up(bytes, sizeof(std::uint32_t));
  const int result = retry_if_out_of_memory([&] {
    return pool_ != nullptr ? driver.cuMemAllocFromPoolAsync(&address, padded, pool_, stream)
                            : driver.cuMemAlloc_v2(&address, padded);
  });
  if (result == status::out_of_memory) fail_to_allocate(bytes);
  context.check(result, "an allocation");
  memory->data = reinterpret_cast<void*>(address);
  note_ready(*memory, stream);
  return memory;
}

void MemorySpace::note_ready(DeviceMemory& memory, Stream stream) {
  if (canonical(stream) == nullptr) return;
  context.order_or_wait([&] {
    const Context::Scope scope(context);
    const auto ready = std::make_shared<Event>(context);
    ready->record(stream);
    memory.last_use = ready;
  });
}

void MemorySpace::trim() {
  const Context::Scope scope(context);
  // Memory is spare only once the work before its free is done.
  context.call(context.driver.cuCtxSynchronize);
  if (pool_ != nullptr) context.call(context.driver.cuMemPoolTrimTo, pool_, std::size_t{0});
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

void MemorySpace::free(const DeviceMemory& memory) {
  // cuMemFree waits for the whole device.
  if (pool_ == nullptr) return context.call(context.driver.cuMemFree_v2, memory.address());
  Stream stream = nullptr;
  if (memory.last_use != nullptr) {
    stream = free_stream_;
    memory.last_use->precede(stream);
  }
  context.call(context.driver.cuMemFreeAsync, memory.address(), stream);
}

std::shared_ptr<Memory> MemorySpace::wrap(void* data, std::size_t bytes, Stream stream) {
  const auto memory = std::make_shared<DeviceMemory>(data, bytes, this);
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
  const auto scope = context.order_or_wait([&] { return Context::Scope(context); });
  ordering.submit(std::array{&memory}, stream, [] {});
}

// Staging makes the host wait, so it runs outside `Ordering::submit`, whose lock would hold up
// other threads. No other thread uses memory that is being filled.
void MemorySpace::upload(Memory& to, const void* from, Stream stream) {
  const Context::Scope scope(context);
  hand_over(to, stream);
  context.order_or_wait([&] { staging_.upload(on_device(to).address(), from, to.bytes, stream); });
  hand_over(to, stream);
}

// The memory's last use says what to wait for. The caller's stream is not needed, and may no longer
// exist.
void MemorySpace::download(void* to, Memory& from, std::size_t offset, std::size_t bytes,
                           Stream /*stream*/) {
  const Context::Scope scope(context);
  const DeviceMemory& source = on_device(from);
  Stream stream = source.home.value_or(nullptr);
  if (const auto last_use = ordering.last_use(source)) {
    last_use->wait();
    stream = download_stream_;
  }
  staging_.download(to, source.address() + offset, bytes, stream);
}

void MemorySpace::copy(Memory& to, Memory& from, std::size_t offset, Stream stream) {
  const Context::Scope scope(context);
  ordering.submit(std::array{&to, &from}, stream, [&] {
    context.call(context.driver.cuMemcpyDtoDAsync_v2, on_device(to).address(),
                 on_device(from).address() + offset, to.bytes, stream);
  });
}

}  // namespace onepass::detail::inline runtime::cuda
