#include "bench/peers/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace onepass::bench {
namespace {

struct Pipe {
  int out;
  int in;
};

Pipe open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot open a pipe");
  // Gigabytes pass through it.
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return {ends[0], ends[1]};
}

template <class Byte>
void transfer(std::span<Byte> bytes, int pipe, auto call, const std::string& program) {
  while (!bytes.empty()) {
    const ssize_t done = call(pipe, bytes.data(), bytes.size());
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) throw std::runtime_error(program + " ended before it had answered");
    bytes = bytes.subspan(done);
  }
}

}  // namespace

Process::Process(std::vector<std::string> command) : program_(command.back()) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });

  const Pipe input = open_pipe();
  const Pipe output = open_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.out, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.in, STDOUT_FILENO);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input.out);
  close(output.in);
  to_child_ = input.in;
  from_child_ = output.out;
  if (error != 0) {
    close(to_child_);
    close(from_child_);
    throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  }
}

Process::~Process() {
  close(to_child_);
  close(from_child_);
  resume();
  waitpid(id_, nullptr, 0);
}

void Process::write(std::span<const std::byte> bytes) {
  transfer(bytes, to_child_, ::write, program_);
}

void Process::write_line(const std::string& line) {
  const std::string ended = line + '\n';
  write(std::as_bytes(std::span(ended)));
}

void Process::read(std::span<std::byte> bytes) { transfer(bytes, from_child_, ::read, program_); }

std::string Process::read_line() {
  std::string line;
  for (std::byte next{}; read({&next, 1}), next != std::byte{'\n'};)
    line += static_cast<char>(next);
  return line;
}

void Process::pause() const {
  kill(id_, SIGSTOP);
  // WNOWAIT leaves a child that has ended to the destructor, so its number is not given away.
  siginfo_t state{};
  waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOWAIT);
}

void Process::resume() const { kill(id_, SIGCONT); }

}  // namespace onepass::bench
