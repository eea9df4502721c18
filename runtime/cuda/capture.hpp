// Graphs that the application captures from its streams. Such a graph may run at any later time, so
// it keeps alive all that its kernels use, until the driver says that it is gone.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/cuda/device_memory.hpp"

namespace onepass::detail::inline runtime::cuda {

class Capture {
 public:
  explicit Capture(std::uint64_t id) : id(id) {}

  void keep(std::shared_ptr<const void> resource);
  /// Keeps memory for work on the stream. The graph may be launched on any stream, so the host
  /// waits for the memory's last use. Throws if it cannot.
  void admit(DeviceMemory& memory, Stream stream);

  /// A block that the graph's earlier work on the stream is done with, or null.
  std::shared_ptr<Memory> find_idle_block(std::size_t bytes, Stream stream);
  void add_block(std::shared_ptr<Memory> block, Stream stream);

  const std::uint64_t id;
  /// Set by a thread of the driver. Outcomes watch it too.
  const std::shared_ptr<std::atomic<bool>> is_released = std::make_shared<std::atomic<bool>>();

 private:
  std::mutex mutex_;
  std::set<std::shared_ptr<const void>> resources_;
  std::multimap<std::pair<StreamId, std::size_t>, std::shared_ptr<Memory>> blocks_;
};

/// Those of one card.
class Captures {
 public:
  explicit Captures(Context& context) : context(context) {}

  Capture& find_or_add(std::uint64_t id, Handle graph);
  /// Frees what released graphs have kept, which the driver's own thread must not do.
  void forget_released();

  Context& context;

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, Capture> captures_;
  std::atomic<bool> has_any_ = false;
};

/// A `Context::Scope` that also finds out whether the stream is being captured. Inside another for
/// the same stream, it makes no call.
class StreamScope : public EnteredStream {
 public:
  StreamScope(Captures& captures, Stream stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

  /// That of the thread's innermost scope, or null.
  static Capture* capture();
  /// `stream` is the default one, or that of the thread's innermost scope.
  static StreamId id_of(Stream stream);

 private:
  Context::Scope scope_;
  const Captures& captures_;
  Stream stream_;
  const StreamScope* outer_;
  Capture* capture_ = nullptr;
  StreamId id_ = StreamId::default_stream;
};

/// Throws if the memory belongs to a capture that the thread is not adding to.
void refuse_if_captured(const Memory& memory);

/// Throws if work on a stream other than the scope's would join a capture, or end one. The default
/// stream ends that of every stream that synchronises with it.
void refuse_if_stream_is_captured(Context& context, Stream stream);

}  // namespace onepass::detail::inline runtime::cuda
