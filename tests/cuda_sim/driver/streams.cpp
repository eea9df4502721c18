// Streams and events. Work runs as late as it legally can, so that a missing wait shows.
#include <algorithm>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr Handle per_thread_stream = 2;
constexpr unsigned stream_non_blocking = 1;
constexpr unsigned event_blocking_sync = 1;
constexpr unsigned event_disable_timing = 2;

void merge(Clock& into, const Clock& other) {
  for (const auto& [stream, work] : other) into[stream] = std::max(into[stream], work);
}

bool is_pending(const Driver& driver, Handle handle, std::uint64_t work) {
  const auto stream = driver.streams.find(handle);
  return stream != driver.streams.end() && !stream->second.queue.empty() &&
         stream->second.queue.front().number <= work;
}

// What the next thing in a stream comes after. The null stream and blocking streams wait for each
// other.
Clock next_clock(const Driver& driver, Handle handle) {
  const Stream& stream = driver.streams.at(handle);
  const Handle null_stream = driver.devices[stream.device].null_stream;
  Clock clock = stream.clock;
  if (handle == null_stream) {
    for (const auto& [other_handle, other] : driver.streams) {
      if (other.device == stream.device && other.blocking) merge(clock, other.clock);
    }
  } else if (stream.blocking) {
    merge(clock, driver.streams.at(null_stream).clock);
  }
  std::erase_if(clock, [&](const auto& at) { return !is_pending(driver, at.first, at.second); });
  return clock;
}

void run_next(Driver& driver, Handle handle) {
  Stream& stream = driver.streams.at(handle);
  Device& device = driver.devices[stream.device];
  Work work = std::move(stream.queue.front());
  stream.queue.pop_front();
  driver.run_until(work.after);
  if (!device.sticky || work.kind == Work::Kind::bookkeeping) {
    driver.memory.begin_work({handle, work.number, driver.next_work}, std::move(work.after));
    try {
      work.run();
    } catch (const Fault& fault) {
      if (!device.sticky) driver.report(device.sticky.emplace(fault));
    }
  }
  if (stream.destroyed && stream.queue.empty()) driver.streams.erase(handle);
}

Event::Time time_of(const Event& event) {
  if (!event.timed || !event.reached) fail(Status::invalid_handle, "the event has no time");
  const std::optional<Event::Time>& time = *event.reached;
  if (!time) fail(Status::not_ready, "the event has not been reached");
  return *time;
}

}  // namespace

Handle Driver::resolve_stream(Handle stream) {
  const Device& device = current_device();
  if (stream == 0 || stream == legacy_stream) {
    for (auto& [handle, other] : streams) {
      if (other.graph != 0 && other.blocking && other.device == device.ordinal)
        invalidate(other, Status::capture_implicit, "the default stream is used");
    }
    return device.null_stream;
  }
  if (stream == per_thread_stream) {
    thread_local std::map<int, Handle> own_streams;
    Handle& own = own_streams[device.ordinal];
    if (!streams.contains(own)) own = add(streams, Stream{device.ordinal});
    return own;
  }
  if (const auto reused = reused_streams.find(stream); reused != reused_streams.end())
    stream = reused->second;
  if (find_current(streams, stream, "stream").destroyed) {
    fail(Status::invalid_handle, "the stream is destroyed");
  }
  return stream;
}

void Driver::enqueue(Handle stream, Work::Kind kind, std::function<void()> run) {
  Stream& target = streams.at(stream);
  if (target.graph != 0) {
    if (target.is_invalidated) fail(Status::capture_invalidated, "the capture has failed");
    // A card captures these too, but then has rules for them that the stand-in does not know.
    if (kind == Work::Kind::bookkeeping)
      invalidate(target, Status::capture_unsupported, "an event or an allocation is captured");
    target.last_nodes = {add_node(target.graph, {target.last_nodes, std::move(run)})};
    return;
  }
  target.clock = next_clock(*this, stream);
  target.queue.push_back({next_work, target.clock, kind, std::move(run)});
  target.clock[stream] = next_work++;
}

void Driver::run_until(const Clock& clock) {
  for (const auto& [stream, work] : clock) {
    while (is_pending(*this, stream, work)) run_next(*this, stream);
  }
}

void Driver::wait(const Clock& clock) {
  if (std::ranges::any_of(clock,
                          [&](const auto& at) { return is_pending(*this, at.first, at.second); }))
    ++counters.host_waits;
  run_until(clock);
  trim_pools_to_thresholds();
  current_device();
}

Clock Driver::device_clock(int ordinal) const {
  Clock clock;
  for (const auto& [handle, stream] : streams) {
    if (stream.device == ordinal) merge(clock, stream.clock);
  }
  return clock;
}

CUDA_SIM_EXPORT Status cuCtxSynchronize() {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    driver.wait(driver.device_clock(driver.current_device().ordinal));
  });
}

CUDA_SIM_EXPORT Status cuStreamCreate(Handle* stream, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags <= stream_non_blocking, "unknown flags");
    output(stream) =
        driver.add(driver.streams, Stream{driver.current_device().ordinal, flags == 0});
    if (const Handle freed = std::exchange(driver.destroyed_stream, 0); freed != 0)
      driver.reused_streams[freed] = std::exchange(*stream, freed);
  });
}

CUDA_SIM_EXPORT Status cuStreamGetId(Handle handle, std::uint64_t* id) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    output(id) = driver.resolve_stream(handle);
    if (Stream& stream = driver.streams.at(*id); stream.graph != 0)
      driver.invalidate(stream, Status::capture_unsupported, "its id is asked for");
  });
}

CUDA_SIM_EXPORT Status cuStreamDestroy_v2(Handle handle) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    if (handle <= per_thread_stream) fail(Status::invalid_handle, "that is a default stream");
    const Handle own = driver.resolve_stream(handle);
    Stream& stream = driver.streams.at(own);
    driver.destroyed_stream = handle;
    stream.destroyed = true;  // Its work still runs, when something waits for it.
    if (stream.queue.empty()) driver.streams.erase(own);
  });
}

CUDA_SIM_EXPORT Status cuStreamSynchronize(Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    const Handle handle = driver.resolve_stream(stream);
    if (Stream& own = driver.streams.at(handle); own.graph != 0)
      driver.invalidate(own, Status::capture_unsupported, "the host waits for a captured stream");
    const bool is_null = handle == driver.current_device().null_stream;
    driver.wait(is_null ? next_clock(driver, handle) : Clock(driver.streams.at(handle).clock));
  });
}

CUDA_SIM_EXPORT Status cuStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags == 0, "the flags must be zero");
    Stream& waiting = driver.streams.at(driver.resolve_stream(stream));
    if (waiting.graph != 0)
      driver.invalidate(waiting, Status::capture_isolation, "it waits for an event from outside");
    merge(waiting.clock, driver.find(driver.events, event, "event").clock);
  });
}

CUDA_SIM_EXPORT Status cuEventCreate(Handle* event, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags <= (event_blocking_sync | event_disable_timing), "unknown flags");
    const bool timed = (flags & event_disable_timing) == 0;
    output(event) = driver.add(driver.events, Event{driver.current_device().ordinal, timed});
  });
}

CUDA_SIM_EXPORT Status cuEventRecord(Handle handle, Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Event& event = driver.find_current(driver.events, handle, "event");
    stream = driver.resolve_stream(stream);
    event.queried = false;
    event.reached = std::make_shared<std::optional<Event::Time>>();
    driver.enqueue(stream, Work::Kind::bookkeeping,
                   [reached = event.reached] { *reached = std::chrono::steady_clock::now(); });
    event.clock = driver.streams.at(stream).clock;
  });
}

// The first answer is "not yet", so that both branches are taken and a polling loop still ends.
CUDA_SIM_EXPORT Status cuEventQuery(Handle handle) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Event& event = driver.find_current(driver.events, handle, "event");
    if (event.reached && !*event.reached && !std::exchange(event.queried, true)) {
      fail(Status::not_ready, "the event has not been reached");
    }
    driver.run_until(event.clock);
    driver.current_device();
  });
}

CUDA_SIM_EXPORT Status cuEventSynchronize(Handle event) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    driver.wait(driver.find_current(driver.events, event, "event").clock);
  });
}

CUDA_SIM_EXPORT Status cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    const auto elapsed = time_of(driver.find_current(driver.events, end, "event")) -
                         time_of(driver.find_current(driver.events, start, "event"));
    output(milliseconds) = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}

CUDA_SIM_EXPORT Status cuEventDestroy_v2(Handle event) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    driver.find_current(driver.events, event, "event");
    driver.events.erase(event);
  });
}

}  // namespace onepass::cuda_sim
