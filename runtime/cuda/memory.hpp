// A card's memory: a cache of blocks before the driver's pool, and copies in and out.
#pragma once

#include "runtime/cuda/block_cache.hpp"
#include "runtime/cuda/ordering.hpp"
#include "runtime/cuda/staging.hpp"
#include "runtime/cuda/stopwatch.hpp"
#include "runtime/support/log.hpp"

namespace onepass::detail::inline runtime::cuda {

class MemorySpace final : public DeviceMemorySpace {
 public:
  explicit MemorySpace(Context& context);

  std::shared_ptr<void> enter(Stream stream) override;
  std::shared_ptr<Memory> allocate(std::size_t bytes, Stream stream) override;
  std::shared_ptr<Memory> wrap(void* data, std::size_t bytes, Stream stream) override;
  std::shared_ptr<Memory> adopt(void* data, std::size_t bytes, Stream stream) override;
  void hand_over(Memory& memory, Stream stream) override;
  [[nodiscard]] Stream upload_stream() const override { return upload_stream_; }
  void upload(Memory& to, const void* from, Stream stream) override;
  void download(void* to, Memory& from, std::size_t offset, std::size_t bytes,
                Stream stream) override;
  void copy(Memory& to, Memory& from, std::size_t offset, Stream stream) override;
  void clear(Memory& memory, Stream stream) override;

  /// Calls `attempt`, which returns a status. If memory has run out, the pool gives back all that
  /// it can, and there is a second attempt. Needs a `Context::Scope`.
  template <class Attempt>
  int retry_if_out_of_memory(Attempt attempt) {
    const int result = attempt();
    if (result != status::out_of_memory || is_capturing()) return result;
    write_log(LogLevel::warning, "cuda: device {} is out of memory, so its pool is released",
              context.number);
    trim();
    return attempt();
  }

  /// Gives all spare memory back, after waiting for the device.
  void trim();
  /// Sets the pool's limit: at each wait, the pool gives spare memory back while it holds more than
  /// `bytes` in all.
  void keep_at_most(std::uint64_t bytes);
  /// Call before the host waits, so that the driver's pool can then give memory back.
  void apply_limit();

  Context& context;
  Captures captures{context};
  Ordering ordering;
  CardClock clock{context};

 private:
  struct Allocation;
  struct AdoptedMemory;
  struct CapturedMemory;

  /// New memory is ready after the work that the stream has been given so far.
  void note_ready(DeviceMemory& memory, Stream stream);
  std::shared_ptr<Memory> allocate_block(std::size_t bytes, Stream stream);
  /// Hands cached blocks to the driver, and says whether there were any. `stream` is one that is
  /// known to exist.
  bool evict_beyond(std::uint64_t bytes, Stream stream);
  void free(const DeviceBlock& block, Stream live_stream);
  [[noreturn]] void fail_to_allocate(std::size_t bytes);

  Staging staging_;
  BlockCache cache_;
  std::atomic<std::uint64_t> limit_ = UINT64_MAX;
  /// Null if the card has no pools.
  Handle pool_ = nullptr;
  /// Streams for memory that was last used on a stream of the application. That stream may be gone
  /// by now, and work on the default stream would hold up all the others.
  Stream free_stream_;
  Stream download_stream_;
  Stream upload_stream_;
};

}  // namespace onepass::detail::inline runtime::cuda
