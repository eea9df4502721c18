#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <onepass/profile.hpp>

#include "runtime/profile/output.hpp"
#include "runtime/support/exit.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass {
namespace {

void write_file(const std::string& path, std::string_view text) {
  detail::NewFile file(path);
  file.write(text);
  file.commit();
}

/// What `ONEPASS_PROFILE` asks for.
struct WholeRun {
  std::string path;
  pid_t process = getpid();
  Profile profile{};
};

constinit const WholeRun* whole_run = nullptr;

void finish_whole_run() try {
  const auto& [path, process, profile] = *whole_run;
  // A forked child would overwrite its parent's file.
  if (getpid() != process) return;
  path.ends_with(".txt") ? write_file(path, profile.report()) : profile.write_trace(path);
} catch (const std::exception& error) {
  std::fprintf(stderr, "ONEPASS_PROFILE: %s\n", error.what());
}

// This runs before the program's own statics are made, so the profile outlasts them.
[[maybe_unused]] const bool has_started = [] {
  const char* given = secure_getenv("ONEPASS_PROFILE");
  if (given == nullptr || *given == '\0') return false;
  std::string path = given;
  if (const std::size_t at = path.find("%p"); at != std::string::npos)
    path.replace(at, 2, std::to_string(getpid()));
  // The program may go to another folder.
  std::error_code ignored;
  whole_run = new WholeRun{std::filesystem::current_path(ignored) / path};
  detail::at_exit(finish_whole_run);
  return true;
}();

}  // namespace

Profile::Profile() : recording_(std::make_shared<detail::Recording>()) {
  detail::start_recording(recording_);
}

Profile::~Profile() { detail::stop_recording(recording_); }

std::string Profile::report() const {
  detail::await_device_timings();
  return detail::report_of(recording_->so_far());
}

void Profile::write_trace(const std::string& path) const {
  detail::await_device_timings();
  write_file(path, detail::trace_of(recording_->so_far()));
}

Zone::Zone(std::string_view name) {
  if (detail::is_profiling()) frame_ = detail::open_frame(detail::Activity::user, name, {}, 0);
}

Zone::~Zone() {
  if (frame_ != nullptr) detail::close_frame(*frame_);
}

}  // namespace onepass
