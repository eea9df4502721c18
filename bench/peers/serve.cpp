#include "bench/peers/serve.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace onepass::bench::peer {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::istringstream next_line() {
  std::string line;
  std::getline(std::cin, line);
  return std::istringstream(line);
}

/// `place` staggers the inputs, or they would compete for the same cache sets.
Operand read_operand(std::size_t place) {
  static const std::map<std::string, std::int64_t> sizes{
      {"uint8", 1}, {"int32", 4}, {"int64", 8}, {"float32", 4}, {"float64", 8}};
  std::istringstream header = next_line();
  std::string type;
  header >> type;
  Operand operand;
  for (std::int64_t extent = 0; header >> extent; operand.size *= extent)
    operand.shape.push_back(extent);

  const std::int64_t size = operand.size * sizes.at(type);
  const std::size_t skipped = place * 17 * cache_line;
  operand.memory = reserve_huge_pages<std::byte>(skipped + size);
  operand.start = operand.memory.get() + skipped;
  if (!std::cin.read(operand.as<char>(), size)) throw std::runtime_error("an input ends early");
  return operand;
}

void check(const Work& work, std::ostream& answers) {
  const auto start = Clock::now();
  work([&](auto results) {
    const double seconds = seconds_since(start);
    std::size_t size = 0;
    for (const auto result : results) size += result.size();
    answers << seconds << ' ' << size << '\n';
    for (const auto result : results) {
      answers.write(reinterpret_cast<const char*>(result.data()), std::ssize(result));
    }
  });
}

double time(const Work& work, int calls) {
  const Deliver discard = [](auto) {};
  const auto start = Clock::now();
  for (int call = 0; call < calls; ++call) work(discard);
  return seconds_since(start);
}

}  // namespace

int serve(const std::string& version, const Tasks& tasks,
          const std::function<void()>& start_compiler) try {
  // A paused process would never notice that its parent has gone.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // What a library prints must not be taken for an answer.
  std::ofstream answers("/proc/self/fd/1", std::ios::binary);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  answers << version;
  for (const auto& task : tasks) answers << ' ' << task.first;
  answers << '\n';

  Operands operands;
  Work work;
  while (answers.flush()) {
    std::istringstream request = next_line();
    std::string verb;
    if (!(request >> verb)) break;
    if (int calls = 0; verb == "time" && request >> calls) {
      answers << time(work, calls) << '\n';
    } else if (verb == "check") {
      check(work, answers);
    } else if (verb == "start") {
      start_compiler();
      answers << "ok\n";
    } else if (verb == "prepare") {
      std::string task;
      std::size_t count = 0;
      request >> task >> count;
      while (operands.size() < count) operands.push_back(read_operand(operands.size()));
      work = tasks.at(task)(operands);
      answers << "ok\n";
    } else if (verb == "release") {
      work = nullptr;
      operands.clear();
      answers << "ok\n";
    } else {
      throw std::runtime_error("there is no request " + verb);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace onepass::bench::peer
