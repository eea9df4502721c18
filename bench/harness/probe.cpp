#include "bench/harness/probe.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <onepass/onepass.hpp>
#include <stdexcept>

#include "bench/harness/race.hpp"

namespace onepass::bench {
namespace {

std::map<std::string, std::function<double()>>& probes() {
  static std::map<std::string, std::function<double()>> by_name;
  return by_name;
}

void start_llvm() {
  const Array<double> reals{1, 2, 3};
  const Array<int> integers{1, 2, 3};
  eval(reals * reals - reals);
  eval(integers + integers * 3);
}

}  // namespace

Probe::Probe(std::string name, std::function<double()> measure) : name_(std::move(name)) {
  probes().emplace(name_, std::move(measure));
}

double Probe::in_new_process(Llvm llvm, std::string_view variables) const {
  return std::stod(output_of(fmt::format("{} /proc/{}/exe {} {} {}", variables, getpid(), flag,
                                         name_, llvm == Llvm::started ? "started" : "cold")));
}

void Probe::answer(const std::string& name, std::string_view llvm) {
  if (llvm == "started") start_llvm();
  fmt::print("{}\n", probes().at(name)());
}

double seconds_with_compilation(const std::function<void()>& work) {
  const std::int64_t before = stats().compilations;
  const double seconds = seconds_for(work);
  if (stats().compilations == before) throw std::runtime_error("a first call compiled nothing");
  return seconds;
}

// getrusage would count the parent's peak as well, which survives exec.
double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  throw std::runtime_error("/proc/self/status does not give the peak memory");
}

std::string output_of(const std::string& command) {
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start " + command);
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  if (pclose(pipe) != 0) throw std::runtime_error("this command failed: " + command);
  return output;
}

}  // namespace onepass::bench
