// Capturing a stream into a graph, always in the strictest mode.
#include <algorithm>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr int global_mode = 0;
constexpr int relaxed_mode = 2;
thread_local int thread_mode = global_mode;

// Only a thread in relaxed mode may make these while any stream is captured.
constexpr std::array<std::string_view, 12> unsafe_calls{
    "cuEventQuery",       "cuEventSynchronize", "cuMemAllocFromPoolAsync",
    "cuMemAlloc_v2",      "cuMemFreeAsync",     "cuMemFreeHost",
    "cuMemFree_v2",       "cuMemHostAlloc",     "cuMemPoolTrimTo",
    "cuModuleLoadDataEx", "cuModuleUnload",     "cuStreamSynchronize"};

Stream& captured_stream(Driver& driver, Handle handle) {
  Stream& stream = driver.streams.at(driver.resolve_stream(handle));
  if (stream.graph == 0) fail(Status::illegal_state, "the stream is not being captured");
  return stream;
}

}  // namespace

void Driver::invalidate(Stream& stream, Status status, std::string_view why) {
  stream.is_invalidated = true;
  fail(status, "the capture fails, as {}", why);
}

void Driver::check_captures(std::string_view call) {
  const bool is_unsafe = thread_mode != relaxed_mode && std::ranges::count(unsafe_calls, call) > 0;
  if (!is_unsafe && call != "cuCtxSynchronize") return;
  for (auto& [handle, stream] : streams) {
    if (stream.graph != 0) invalidate(stream, Status::capture_unsupported, "the call is not safe");
  }
}

CUDA_SIM_EXPORT Status cuThreadExchangeStreamCaptureMode(int* mode) {
  return serve(__func__, Needs::initialization, [&](Driver&) {
    require(output(mode) >= global_mode && *mode <= relaxed_mode, "unknown mode");
    std::swap(*mode, thread_mode);
  });
}

CUDA_SIM_EXPORT Status cuStreamBeginCapture_v2(Handle handle, int mode) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(mode == global_mode, "the stand-in has only the global mode");
    handle = driver.resolve_stream(handle);
    if (handle == driver.current_device().null_stream)
      fail(Status::capture_unsupported, "the default stream cannot be captured");
    Stream& stream = driver.streams.at(handle);
    if (stream.graph != 0) fail(Status::illegal_state, "the stream is being captured already");
    stream.graph = driver.add(driver.graphs, Graph{stream.device});
  });
}

CUDA_SIM_EXPORT Status cuStreamEndCapture(Handle handle, Handle* graph) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Stream& stream = captured_stream(driver, handle);
    stream.last_nodes.clear();
    output(graph) = std::exchange(stream.graph, 0);
    if (!std::exchange(stream.is_invalidated, false)) return;
    driver.graphs.erase(std::exchange(*graph, 0));
    fail(Status::capture_invalidated, "the capture has failed");
  });
}

CUDA_SIM_EXPORT Status cuStreamGetCaptureInfo_v2(Handle handle, int* status, std::uint64_t* id,
                                                 Handle* graph, const Handle** nodes,
                                                 std::size_t* count) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    for (const auto& [ignored, other] : driver.streams) {
      if (handle <= legacy_stream && other.graph != 0 && other.blocking)
        fail(Status::capture_implicit, "a stream that synchronises with this one is captured");
    }
    const Stream& stream = driver.streams.at(driver.resolve_stream(handle));
    output(status) = stream.graph == 0 ? 0 : stream.is_invalidated ? 2 : 1;
    if (*status != 1) return;
    if (id != nullptr) *id = stream.graph;
    if (graph != nullptr) *graph = stream.graph;
    if (nodes != nullptr) *nodes = stream.last_nodes.data();
    if (count != nullptr) *count = stream.last_nodes.size();
  });
}

CUDA_SIM_EXPORT Status cuStreamUpdateCaptureDependencies(Handle handle, Handle* nodes,
                                                         std::size_t count, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags == 1, "the stand-in can only set the dependencies");
    captured_stream(driver, handle).last_nodes.assign(nodes, nodes + count);
  });
}

}  // namespace onepass::cuda_sim
