#include "support/cuda_driver.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <onepass/create.hpp>
#include <string_view>

namespace onepass::test {
namespace {

constexpr int skipped = 77;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool has_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return false;
  const auto initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  return initialise(0) == 0 && count_devices(&count) == 0 && count > 0;
}

void choose_driver() {
  if (environment("ONEPASS_CUDA_DRIVER").empty() && !has_gpu()) {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    setenv("ONEPASS_CUDA_DRIVER", (folder / "libonepass_cuda_sim.so").c_str(), 1);
  }
  const std::string_view driver = environment("ONEPASS_CUDA_DRIVER");
  std::fprintf(stderr, "CUDA driver: %s\n",
               driver.empty() ? "the system's, with a GPU" : driver.data());
}

/// The exit status if no kernel can run, else 0.
int try_cuda() {
  try {
    return zeros<int>({1}).to(Target::cuda).item();
  } catch (const DeviceError& error) {
    std::puts(error.what());
    if (std::string_view(error.what()).find("NVRTC") == std::string_view::npos) return EXIT_FAILURE;
    std::puts(
        "These tests need NVRTC. Install the CUDA toolkit, or run `pip install nvidia-cuda-nvrtc` "
        "and set ONEPASS_NVRTC to the path of its libnvrtc.so.13.");
    return environment("CI") == "true" ? EXIT_FAILURE : skipped;
  }
}

}  // namespace

int set_up_cuda() {
  choose_driver();
  return try_cuda();
}

}  // namespace onepass::test
