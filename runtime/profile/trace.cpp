// Chrome's Trace Event Format: a complete event for each visit, with times in microseconds.
#include <fmt/format.h>
#include <unistd.h>

#include "runtime/profile/output.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline runtime {
namespace {

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

/// A device's queues appear as threads, with ids that Linux never gives out.
std::int32_t thread_for(std::int32_t track) {
  constexpr std::int32_t beyond_all_threads = 1 << 23;
  return track >= 0 ? track : beyond_all_threads + ~track;
}

double microseconds(std::int64_t time) { return static_cast<double>(time) / 1e3; }

}  // namespace

std::string trace_of(const Recorded& recorded) {
  std::string text;
  const auto out = std::back_inserter(text);
  const pid_t process = getpid();
  fmt::format_to(out, "{{\"otherData\":{{\"events_dropped\":{}}},\"traceEvents\":[\n",
                 recorded.events_dropped);
  fmt::format_to(out, R"({{"name":"process_name","ph":"M","pid":{},"args":{{"name":{}}}}})",
                 process, json_string(program_invocation_short_name));
  for (std::int32_t queue = 0; queue < std::ssize(recorded.queues); ++queue) {
    text += ",\n";
    fmt::format_to(out,
                   R"({{"name":"thread_name","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})",
                   process, thread_for(~queue), json_string(recorded.queues[queue]));
  }

  std::vector<std::string> names;
  names.reserve(recorded.branches.size());
  for (const Recorded::Branch& branch : recorded.branches)
    names.push_back(json_string(branch.name));
  for (const Recorded::Event& event : recorded.events) {
    text += ",\n";
    fmt::format_to(
        out, R"({{"name":{},"cat":"{}","ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f})",
        names[event.branch], name_of(recorded.branches[event.branch].activity), process,
        thread_for(event.track), microseconds(event.start), microseconds(event.end - event.start));
    if (event.bytes > 0) fmt::format_to(out, R"(,"args":{{"bytes":{}}})", event.bytes);
    text += '}';
  }
  return text += "\n]}\n";
}

}  // namespace onepass::detail::inline runtime
