// onepass_gpu_bench COPY_BYTES
//
// Runs the benchmarks on device 0, as told by the commands that runner/contender.py lists.
// COPY_BYTES is the size of the device copy that each case is timed beside.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <onepass/onepass.hpp>
#include <sstream>

#include "bench/gpu/card.hpp"
#include "bench/gpu/cases.hpp"

namespace onepass::bench {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The version and the file of the NVRTC that onepass has loaded.
std::string loaded_nvrtc() {
  for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
    void* library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* get_version = dlsym(library, "nvrtcVersion");
    int major = 0;
    int minor = 0;
    reinterpret_cast<int (*)(int*, int*)>(get_version)(&major, &minor);
    Dl_info place{};
    dladdr(get_version, &place);
    return fmt::format("{}.{} ({})", major, minor, place.dli_fname);
  }
  return "of an unknown version";
}

/// Each public function carries out one command, and gives the fields of its reply.
class Bench {
 public:
  explicit Bench(std::size_t copy_bytes)
      : copy_bytes_(copy_bytes), copy_(card_.new_copy(copy_bytes)) {}

  [[nodiscard]] std::string describe() const {
    return fmt::format("version={}\tcard={}\tcuda={}\tdriver={}\tnvrtc={}", version(), card_.name(),
                       card_.cuda_version(), card_.driver_file(), loaded_nvrtc());
  }

  std::string load(std::istream& words) {
    std::string word;
    words >> word;
    case_ = case_named(word);
    inputs_.clear();
    results_.clear();
    while (words >> word) inputs_.push_back(read_npy(word).to(Target::cuda).copy());
    synchronize(Target::cuda);
    return "";
  }

  std::string call() {
    const Clock::time_point start = Clock::now();
    queue();
    synchronize(Target::cuda);
    return fmt::format("first_ms={}", milliseconds_since(start));
  }

  std::string time(std::istream& words) {
    std::size_t least_runs = 0;
    double least_ms = 0;
    words >> least_runs >> least_ms;

    std::vector<double> queued;
    std::vector<double> done;
    const Stats before = stats();
    const Clock::time_point first = Clock::now();
    while (done.size() < least_runs || milliseconds_since(first) < least_ms) {
      results_.clear();
      const Clock::time_point start = Clock::now();
      queue();
      queued.push_back(milliseconds_since(start));
      synchronize(Target::cuda);
      done.push_back(milliseconds_since(start));
    }
    const Stats after = stats();
    const auto per_call = [&](std::int64_t Stats::* count) {
      return (after.*count - before.*count) / std::ssize(done);
    };

    // Copies that last twice as long as the host takes to queue the work hide that time.
    constexpr double most_copies = 200;
    const double copy_ms = on_card(copy_, least_runs, 1);
    const auto copies = static_cast<int>(std::min(2 * median(queued) / copy_ms + 1, most_copies));
    const double card_ms = on_card([&] { queue(); }, least_runs, copies);
    return fmt::format(
        "ms={}\tqueue_ms={}\truns={}\tcard_ms={}\tcopy_gb_per_s={}\tlaunches={}\t"
        "bytes_to_device={}\tbytes_to_host={}",
        median(done), median(queued), done.size(), card_ms,
        2e-6 * static_cast<double>(copy_bytes_) / copy_ms, per_call(&Stats::launches),
        per_call(&Stats::bytes_to_device), per_call(&Stats::bytes_to_host));
  }

  [[nodiscard]] std::string save(std::istream& words) const {
    std::filesystem::path folder;
    words >> folder;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      write_npy(folder / fmt::format("{}.npy", i), results_[i]);
    }
    return "";
  }

 private:
  void queue() {
    results_.clear();
    results_ = case_(inputs_);
    eval(results_);
  }

  /// The median time between events, with some copies queued ahead to keep the card busy.
  double on_card(const std::function<void()>& work, std::size_t runs, int copies_ahead) const {
    std::vector<double> times(runs);
    for (double& milliseconds : times) {
      for (int i = 0; i < copies_ahead; ++i) copy_();
      milliseconds = card_.milliseconds_of(work);
    }
    return median(times);
  }

  Card card_;
  std::size_t copy_bytes_;
  std::function<void()> copy_;
  Case case_;
  Arrays inputs_;
  Arrays results_;
};

void reply(const std::string& fields) { std::cout << "reply\t" << fields << '\n' << std::flush; }

void serve(std::size_t copy_bytes) {
  // If there is no card, or no NVRTC that can compile, this says why.
  eval(zeros<int>({1}).to(Target::cuda));
  Bench bench(copy_bytes);
  reply(bench.describe());
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string command;
    words >> command;
    if (command == "load") {
      reply(bench.load(words));
    } else if (command == "call") {
      reply(bench.call());
    } else if (command == "time") {
      reply(bench.time(words));
    } else if (command == "save") {
      reply(bench.save(words));
    } else {
      throw std::invalid_argument("there is no command " + command);
    }
  }
}

}  // namespace
}  // namespace onepass::bench

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: onepass_gpu_bench COPY_BYTES");
    onepass::bench::serve(std::stoull(argv[1]));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
