#include "support/process.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "support/test.hpp"

namespace onepass::test {

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

bool is_sanitized() { return dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr; }

Finished run_program(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  const int output = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_adddup2(&redirections, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&redirections, output, STDERR_FILENO);
  pid_t child = 0;
  int status =
      posix_spawnp(&child, arguments[0], &redirections, nullptr, arguments.data(), environ);
  if (status == 0) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&redirections);
  std::ostringstream printed;
  printed << std::ifstream(fmt::format("/proc/self/fd/{}", output)).rdbuf();
  close(output);
  return {status, printed.str()};
}

Finished run_skipped_case(const std::string& name, const std::vector<std::string>& variables) {
  std::vector<std::string> command{"env"};
  command.insert(command.end(), variables.begin(), variables.end());
  command.insert(command.end(), {this_program(), "--no-skip", "--test-case=" + name});
  Finished child = run_program(command);
  const bool has_passed = child.status == 0 && child.has_printed(" 1 passed | 0 failed |");
  CHECK_MESSAGE(has_passed, child.printed);
  return child;
}

}  // namespace onepass::test
