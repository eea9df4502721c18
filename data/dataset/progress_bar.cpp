#include <unistd.h>

#include <chrono>
#include <iostream>
#include <onepass/dataset.hpp>

#include "ir/core/types.hpp"

namespace onepass {
namespace {

using Clock = std::chrono::steady_clock;

std::string size_text(std::int64_t bytes) {
  constexpr std::array<std::string_view, 5> units{"kB", "MB", "GB", "TB", "PB"};
  double value = static_cast<double>(bytes) / 1000;
  std::size_t unit = 0;
  for (; value >= 999.95 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.1f} {}", value, units.at(unit));
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

class Bar {
 public:
  explicit Bar(std::ostream& out) : out_(&out) {}

  void operator()(const Progress& progress) {
    constexpr std::int64_t width = 24;
    constexpr auto pause = std::chrono::milliseconds(100);
    const Clock::time_point now = Clock::now();
    const bool is_first = progress.partitions_done == 0;
    const bool is_last = progress.partitions_done >= progress.partitions;
    if (is_first) start_ = now;
    if (!is_first && !is_last && now - drawn_ < pause) return;
    drawn_ = now;

    const double share = is_last
                             ? 1
                             : static_cast<double>(progress.bytes_done) /
                                   static_cast<double>(std::max<std::int64_t>(progress.bytes, 1));
    const double seconds = std::chrono::duration<double>(now - start_).count();
    std::string line = fmt::format("[{:<{}}] {:3}% of {}",
                                   std::string(static_cast<std::size_t>(share * width), '#'), width,
                                   static_cast<int>(share * 100), size_text(progress.bytes));
    if (is_last) line += " in " + duration_text(seconds);
    if (!is_last && share > 0) line += ", " + duration_text(seconds / share - seconds) + " left";
    if (progress.finds_types) line += " (finding types)";
    // Spaces cover what is left of a longer line.
    *out_ << fmt::format("\r{:<{}}{}", line, length_, is_last ? "\n" : "") << std::flush;
    length_ = is_last ? 1 : line.size();
  }

 private:
  std::ostream* out_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
  std::size_t length_ = 1;
};

}  // namespace

std::function<void(const Progress&)> progress_bar(std::ostream& out) { return Bar(out); }

std::function<void(const Progress&)> progress_bar() {
  if (isatty(STDERR_FILENO) != 0) return Bar(std::cerr);
  return [](const Progress&) {};
}

}  // namespace onepass
