#include "runtime/cuda/driver.hpp"

#include <pthread.h>

#include "codegen/cuda/nvrtc.hpp"
#include "ir/core/types.hpp"
#include "runtime/support/exit.hpp"

namespace onepass::detail::inline runtime::cuda {

const Driver& Driver::get() {
  static const Driver driver;
  return driver;
}

Driver::Driver() {
  int result = cuInit(0);
  if (result == status::success) result = cuDriverGetVersion(&version);
  if (result == status::success) result = cuDeviceGetCount(&device_count);
  if (result != status::success) fail_to_start(result);
  if (major_of(version) < 12) {
    raise<DeviceError>(
        "cuda: the driver supports CUDA {}, which is too old; install NVIDIA's driver 525 or newer",
        version_text(version));
  }
  // Registered after cuInit, this runs before the driver's own exit handlers.
  at_exit([] { is_exiting_ = true; });
  pthread_atfork(nullptr, nullptr, [] { is_forked_ = true; });
}

void Driver::fail_to_start(int result) const {
  switch (result) {
    case status::stub_library:
      raise<DeviceError>(
          "cuda: {} is the toolkit's stub, not a driver; install NVIDIA's driver, and take the "
          "stubs folder out of LD_LIBRARY_PATH",
          library.path());
    case status::no_device:
      raise<DeviceError>(
          "cuda: the driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, and give a "
          "container access to the card");
    case status::driver_mismatch:
      raise<DeviceError>(
          "cuda: {} does not match the driver's kernel module; reboot, or reinstall the driver",
          library.path());
    default:
      raise<DeviceError>("cuda: the driver failed to start with {}; check that nvidia-smi works",
                         describe(result));
  }
}

std::string Driver::describe(int result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  if (name == nullptr || meaning == nullptr) return fmt::format("error {}", result);
  return fmt::format("{} ({})", name, meaning);
}

}  // namespace onepass::detail::inline runtime::cuda
