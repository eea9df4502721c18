#include "runtime/cuda/fresh_process.hpp"

#include "support/process.hpp"

namespace onepass::test {
namespace {

/// A child that found no test case of that name would succeed too.
constexpr const char* proof_of_run = "The body has run.";

std::string stand_in_path() { return this_program().replace_filename("libonepass_cuda_sim.so"); }

std::string filter_for_current_test() {
  std::string name = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace(name, ',', '?');
  return "--test-case=" + name;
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
  command.insert(command.end(), {this_program(), filter_for_current_test()});
  const Finished child = run_program(command);
  const bool has_passed = child.status == 0 && child.has_printed(proof_of_run);
  CHECK_MESSAGE(has_passed, child.printed);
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
