#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <onepass/profile.hpp>
#include <optional>

#include "runtime/io/new_file.hpp"
#include "runtime/profile/output.hpp"

namespace onepass {
namespace {

void write_file(const std::string& path, std::string_view text) {
  detail::NewFile file(path);
  file.write(text);
  file.commit();
}

/// What `ONEPASS_PROFILE` asks for. It is made before the program's own statics, and outlives them.
class WholeRun {
 public:
  WholeRun() {
    const char* path = secure_getenv("ONEPASS_PROFILE");
    if (path == nullptr || *path == '\0') return;
    path_ = path;
    if (const std::size_t at = path_.find("%p"); at != std::string::npos)
      path_.replace(at, 2, std::to_string(process_));
    // The program may go to another folder.
    std::error_code ignored;
    path_ = std::filesystem::current_path(ignored) / path_;
    profile_.emplace();
  }
  WholeRun(const WholeRun&) = delete;
  WholeRun& operator=(const WholeRun&) = delete;

  ~WholeRun() {
    // A forked child would overwrite its parent's file.
    if (!profile_ || getpid() != process_) return;
    try {
      path_.ends_with(".txt") ? write_file(path_, profile_->report())
                              : profile_->write_trace(path_);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "ONEPASS_PROFILE: %s\n", error.what());
    }
  }

 private:
  pid_t process_ = getpid();
  std::string path_;
  std::optional<Profile> profile_;
};

const WholeRun whole_run;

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
