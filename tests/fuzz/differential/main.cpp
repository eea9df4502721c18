// Compares the targets on random programs. tests/fuzz/README.md is the manual.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <onepass/onepass.hpp>
#include <sstream>

#include "campaign.hpp"
#include "support/cuda_driver.hpp"

namespace onepass::fuzz {
namespace {

constexpr std::string_view usage =
    "Usage: fuzz_differential [--targets cpu,cuda,interpreter] [--seed N] [--programs N] "
    "[--seconds N]\n"
    "                         [--findings N] [--patience SECONDS] [--pretend crash|hang|lie] "
    "[--print]\n"
    "                         [--only "
    "general|extremes|signs|updates|borrowed|nests|writes|loops|stencils|warps|\n"
    "                                 halves|routines|records|rows]";

std::vector<Target> parse_targets(const std::string& list) {
  std::vector<Target> targets;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const std::array all{Target::cpu, Target::cuda, Target::interpreter};
    const auto* target =
        std::ranges::find(all, name, [](Target each) { return fmt::format("{}", each); });
    if (target == all.end() || std::ranges::count(targets, *target) > 0) return {};
    targets.push_back(*target);
  }
  return targets;
}

std::optional<Settings> parse(std::span<char*> words) {
  Settings settings;
  const std::map<std::string_view, std::uint64_t*> numbers{{"--seed", &settings.seed},
                                                           {"--programs", &settings.programs},
                                                           {"--seconds", &settings.seconds},
                                                           {"--findings", &settings.findings},
                                                           {"--patience", &settings.patience}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view option = *word;
    if (option == "--print") {
      settings.prints = true;
      continue;
    }
    if (++word == words.end()) return std::nullopt;
    const std::string value = *word;
    const char* end = value.data() + value.size();
    if (option == "--targets") {
      settings.targets = parse_targets(value);
    } else if (option == "--only") {
      const auto* name = std::ranges::find(theme_names, value);
      if (name == theme_names.end()) return std::nullopt;
      settings.only = static_cast<Theme>(name - theme_names.begin());
    } else if (option == "--pretend") {
      settings.pretend = value;
    } else if (!numbers.contains(option) || value.empty() ||
               std::from_chars(value.data(), end, *numbers.at(option)).ptr != end) {
      return std::nullopt;
    }
  }
  if (settings.prints && settings.programs == UINT64_MAX) settings.programs = 1;
  if (settings.targets.empty()) return std::nullopt;
  return settings;
}

int run(std::span<char*> arguments) {
  const std::optional<Settings> settings = parse(arguments.subspan(1));
  if (!settings) throw std::invalid_argument(std::string(usage));
  set_cache_limit(0);
  // The reference makes its arrays there.
  setenv("ONEPASS_TARGET", "interpreter", 1);
  if (Progress* progress = inherited_progress()) return work(*settings, *progress);

  if (std::ranges::count(settings->targets, Target::cuda) > 0) {
    if (const int status = test::set_up_cuda(); status != 0) return status;
  }
  // A missing target is no finding.
  for (const Target target : settings->targets) eval(zeros<int>({1}).to(target));
  return settings->prints ? print_programs(*settings) : supervise(*settings, arguments.data());
}

}  // namespace
}  // namespace onepass::fuzz

int main(int argc, char** argv) {
  try {
    return onepass::fuzz::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
