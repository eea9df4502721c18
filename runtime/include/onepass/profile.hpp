// Where a program's time goes.
#pragma once

#include <memory>
#include <onepass/detail/export.hpp>
#include <string>
#include <string_view>

namespace onepass {

namespace detail::inline runtime {
class Recording;
struct Frame;
}  // namespace detail::inline runtime

/// Records the work of all threads for as long as it lives. Several profiles may be alive at once.
class ONEPASS_API Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  // Both wait for the GPU kernels that have been launched so far.

  /// The tree of zones, with their calls and times.
  [[nodiscard]] std::string report() const;
  /// Writes the timeline as Chrome's trace JSON, which Perfetto opens.
  void write_trace(const std::string& path) const;

 private:
  std::shared_ptr<detail::Recording> recording_;
};

/// A named scope in each live `Profile`. The thread's work during the zone's lifetime appears under
/// that name.
class ONEPASS_API Zone {
 public:
  [[nodiscard]] explicit Zone(std::string_view name);
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  ~Zone();

 private:
  std::shared_ptr<detail::Frame> frame_;
};

}  // namespace onepass
