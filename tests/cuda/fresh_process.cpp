#include "cuda/fresh_process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace onepass::test {
namespace {

/// A child that found no test case of that name would succeed too.
constexpr const char* proof_of_run = "The body has run.";

std::filesystem::path program() { return std::filesystem::read_symlink("/proc/self/exe"); }
std::string stand_in_path() { return program().replace_filename("libonepass_cuda_sim.so"); }

std::string filter_for_current_test() {
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');
  return "--test-case=" + name;
}

/// Gives its exit status and all that it printed.
std::pair<int, std::string> run(std::vector<std::string> command) {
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

}  // namespace

void on_stand_in(const std::vector<std::string>& variables, const std::function<void()>& body) {
  const bool is_child = kind_of(default_target()) != kind_of(Target::cuda);
  if (is_child) {
    body();
    std::puts(proof_of_run);
    return;
  }
  std::vector<std::string> command{
      "env", available(Target::cpu) ? "ONEPASS_TARGET=cpu" : "ONEPASS_TARGET=interpreter",
      "ONEPASS_CUDA_DRIVER=" + stand_in_path()};
  command.insert(command.end(), variables.begin(), variables.end());
  command.insert(command.end(), {program(), filter_for_current_test()});
  const auto [status, printed] = run(command);
  const std::string& output = printed;
  const bool has_passed = status == 0 && output.find(proof_of_run) != std::string::npos;
  CHECK_MESSAGE(has_passed, output);
}

cuda_sim::Control& stand_in() {
  static cuda_sim::Control* const control = [] {
    dlopen(stand_in_path().c_str(), RTLD_NOW);
    return cuda_sim::find_control(stand_in_path().c_str());
  }();
  REQUIRE(control != nullptr);
  return *control;
}

}  // namespace onepass::test
