#include "bench/peers/peer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/race.hpp"

namespace onepass::bench {

Peer::Peer(std::string name, const std::vector<std::string>& command)
    : name_(std::move(name)), process_(command) {
  std::istringstream greeting(process_.read_line());
  process_.pause();
  greeting >> version_;
  for (std::string task; greeting >> task;) tasks_.insert(task);
}

std::string Peer::ask(const std::string& request) {
  process_.resume();
  process_.write_line(request);
  std::string answer = process_.read_line();
  process_.pause();
  return answer;
}

void Peer::start_compiler() { ask("start"); }

void Peer::prepare(const Task& task) {
  process_.resume();
  process_.write_line(fmt::format("prepare {} {}", task.name, task.inputs.size()));
  for (const Input& input : task.inputs) {
    process_.write_line(fmt::format("{} {}", input.type, fmt::join(input.shape, " ")));
    for (const Bytes piece : input.pieces) process_.write(piece);
  }
  process_.read_line();
  process_.pause();
}

double Peer::check(const Task& task) {
  process_.resume();
  process_.write_line("check");
  double seconds = 0;
  std::size_t size = 0;
  std::istringstream(process_.read_line()) >> seconds >> size;
  const HugePages<std::byte> results = reserve_huge_pages<std::byte>(size);
  process_.read({results.get(), size});
  process_.pause();
  require_correct(fmt::format("{} by {}", task.name, name_), task.is_right({results.get(), size}));
  return seconds;
}

double Peer::time(int calls) { return std::stod(ask(fmt::format("time {}", calls))); }

void Peer::release() noexcept try {
  ask("release");
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a dead peer holds no memory.
}

}  // namespace onepass::bench
