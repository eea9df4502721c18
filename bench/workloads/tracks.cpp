// 16 CSV files of 250,000 music tracks each, in the page cache, against Polars.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <onepass/onepass.hpp>
#include <random>

#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

constexpr int file_count = 16;
constexpr int rows_in_file = 250'000;

/// The files, and what a reader must find in them.
class Tracks {
 public:
  Tracks() {
    std::filesystem::create_directory(folder_);
    for (int file = 0; file < file_count; ++file) {
      std::string text =
          "id,title,artist,release_date,duration_ms,explicit,popularity,key,danceability,energy,"
          "loudness,tempo\n";
      for (int row = 0; row < rows_in_file; ++row) add_row(text, file * rows_in_file + row);
      if (!(std::ofstream(path(file)) << text << std::flush))
        throw std::runtime_error("cannot write " + path(file));
    }
    // Or the disk would be busy during the race.
    sync();
  }
  Tracks(const Tracks&) = delete;
  Tracks& operator=(const Tracks&) = delete;
  ~Tracks() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(int file) const {
    return folder_ / fmt::format("{}_tracks.csv", 2005 + file);
  }
  [[nodiscard]] std::string pattern() const { return folder_ / "*_tracks.csv"; }

  std::int64_t longest = 0;
  std::int64_t total_duration = 0;
  std::int64_t title_bytes = 0;
  std::int64_t days_of_month = 0;
  double total_tempo = 0;

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }

  /// Nearly all titles differ, which is the hard case for a dictionary.
  void add_row(std::string& text, int id) {
    static constexpr std::string_view words[] = {"Rain",  "night", "été",    "Straße", "love",
                                                 "夜",    "river", "again",  "blue",   "corazón",
                                                 "light", "home",  "любовь", "fire",   "summer",
                                                 "road",  "dream", "gold",   "heart",  "you"};
    const auto word = [&] { return words[below(std::size(words))]; };
    const std::string title = fmt::format("{} {}{} {} No. {}", word(), word(),
                                          below(8) == 0 ? "," : "", word(), below(1000));
    const int day = 1 + below(28);
    const int duration = 30'000 + below(400'000) + (below(100'000) == 0 ? below(5'000'000) : 0);
    const double tempo = (60'000 + below(140'000)) / 1000.0;
    fmt::format_to(std::back_inserter(text),
                   "{},\"{}\",Artist {},{}-{:02}-{:02},{},{},{},{},{:.3f},{:.3f},{:.3f},{:.3f}\n",
                   id, title, below(5000), 1960 + below(60), 1 + below(12), day, duration,
                   below(10) == 0, below(101), below(12), below(1000) / 1000.0,
                   below(1000) / 1000.0, -below(40'000) / 1000.0, tempo);
    longest = std::max<std::int64_t>(longest, duration);
    total_duration += duration;
    title_bytes += std::ssize(title);
    days_of_month += day;
    total_tempo += tempo;
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / fmt::format("onepass-tracks-{}", getpid());
  std::mt19937_64 random_{7};
};

const Tracks& tracks() {
  static const Tracks instance;
  return instance;
}

/// The one input is the text of the pattern, which must outlive the task.
Task task(const char* name, const std::string& pattern, std::vector<std::int64_t> expected) {
  return {name,
          {{"uint8", {std::ssize(pattern)}, {std::as_bytes(std::span(pattern))}}},
          check_equal(std::move(expected))};
}

void tracks_max(benchmark::State& state) {
  const Tracks& in = tracks();
  const auto work = [&] {
    const Array<> longest = scan_csv(in.pattern()).max("duration_ms").compute();
    require_correct("onepass", longest.item<std::int64_t>() == in.longest);
  };
  const std::string pattern = in.pattern();
  compete(state, {.task = task("tracks_max", pattern, {in.longest}),
                  .kind = Kind::compute_bound,
                  .onepass = warm("onepass", work)})
      .report_speed_up_over("Polars", at_least(2));
}
BENCHMARK(tracks_max)->Name("workload/tracks_max")->Apply(rounds<9>);

void check_other_columns(const Tracks& in) {
  std::int64_t title_bytes = 0;
  std::int64_t days_of_month = 0;
  double total_tempo = 0;
  for (int file = 0; file < file_count; ++file) {
    const Table table = read_csv(in.path(file));
    const auto sizes = table.text("title").map([](const std::string& s) { return std::ssize(s); });
    title_bytes += sum(sizes).item();
    total_tempo += sum(table["tempo"]).item<double>();
    for (const std::int64_t time : table["release_date"].to_vector<std::int64_t>()) {
      const std::chrono::sys_days date(std::chrono::days(time / 86'400'000'000'000));
      days_of_month += static_cast<unsigned>(std::chrono::year_month_day(date).day());
    }
  }
  require_correct("onepass", title_bytes == in.title_bytes && days_of_month == in.days_of_month &&
                                 std::abs(total_tempo / in.total_tempo - 1) < 1e-10);
}

void tracks_read(benchmark::State& state) {
  const Tracks& in = tracks();
  check_other_columns(in);
  const auto work = [&] {
    std::int64_t total = 0;
    for (int file = 0; file < file_count; ++file)
      total += sum(read_csv(in.path(file))["duration_ms"]).item<std::int64_t>();
    require_correct("onepass", total == in.total_duration);
  };
  const std::string pattern = in.pattern();
  std::vector contenders{warm("onepass", work)};
  std::ranges::copy(
      warm_peers(task("tracks_read", pattern, {file_count * rows_in_file, in.total_duration})),
      std::back_inserter(contenders));
  const auto timings = race(state, contenders);
  for (const Timings& peer : std::span(timings).subspan(1)) {
    report_times("tracks, all columns", timings[0], peer, at_most(1));
  }
}
BENCHMARK(tracks_read)->Apply(rounds<7>);

}  // namespace
}  // namespace onepass::bench
