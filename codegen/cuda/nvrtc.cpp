#include "codegen/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <mutex>
#include <onepass/error.hpp>

#include "ir/core/strict_floats.hpp"

namespace onepass::detail::inline codegen {
namespace {

constexpr std::string_view remedy =
    "install the CUDA toolkit (12 or 13) or NVIDIA's Python package nvidia-cuda-nvrtc";

SharedLibrary find_nvrtc(int driver_version) {
  std::array<std::string_view, 2> names{"libnvrtc.so.13", "libnvrtc.so.12"};
  if (major_of(driver_version) < 13) std::ranges::reverse(names);
  return SharedLibrary({"NVRTC", remedy, "ONEPASS_NVRTC", names});
}

/// Saves signal handlers and restores them, because NVRTC swaps some while it compiles and puts
/// them back without their flags. The first compilation to start saves, and the last to end
/// restores.
class KeepSignalHandlers {
 public:
  KeepSignalHandlers() {
    const std::lock_guard lock(mutex_);
    if (compilations_++ > 0) return;
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &saved_[i]);
  }
  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  KeepSignalHandlers& operator=(const KeepSignalHandlers&) = delete;
  ~KeepSignalHandlers() {
    const std::lock_guard lock(mutex_);
    if (--compilations_ > 0) return;
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &saved_[i], nullptr);
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGXFSZ};
  static inline std::mutex mutex_;
  static inline int compilations_ = 0;
  static inline std::array<struct sigaction, signals.size()> saved_{};
};

void check(int status, std::string_view function) {
  if (status == NvrtcApi::out_of_memory)
    throw MemoryError("cuda: the host ran out of memory while compiling a kernel");
  if (status != 0) throw DeviceError(fmt::format("cuda: {} failed with {}", function, status));
}

template <class... Parameters, class... Arguments>
void call(const Symbol<Parameters...>& function, Arguments... arguments) {
  check(function(arguments...), function.name);
}

std::string fetch(NvrtcProgram program, const Symbol<NvrtcProgram, std::size_t*>& get_size,
                  const Symbol<NvrtcProgram, char*>& get) {
  std::size_t size = 0;
  call(get_size, program, &size);
  std::string bytes(size, '\0');
  call(get, program, bytes.data());
  return bytes;
}

}  // namespace

std::string version_text(int version) {
  return fmt::format("{}.{}", major_of(version), version % 1000 / 10);
}

Nvrtc::Nvrtc(int driver_version) : api_{find_nvrtc(driver_version)} {
  int major = 0;
  int minor = 0;
  call(api_.nvrtcVersion, &major, &minor);
  version_ = cuda_version(major, minor);
  if (major < 12) {
    throw DeviceError(fmt::format("cuda: NVRTC {} is too old; {}", version_text(version_), remedy));
  }
  if (major > major_of(driver_version)) {
    throw DeviceError(fmt::format(
        "cuda: the driver supports CUDA {}, which is too old for NVRTC {}; update the NVIDIA "
        "driver, or set ONEPASS_NVRTC to a libnvrtc.so.{}",
        version_text(driver_version), version_text(version_), major_of(driver_version)));
  }
  // Load the builtins now. NVRTC opens them by their bare name, which fails if they are neither on
  // the loader's path nor loaded already.
  api_.library.load_neighbour("libnvrtc-builtins.so." + version_text(version_));

  int count = 0;
  call(api_.nvrtcGetNumSupportedArchs, &count);
  architectures_.resize(count);
  call(api_.nvrtcGetSupportedArchs, architectures_.data());
  std::ranges::sort(architectures_);
}

Architecture Nvrtc::architecture_for(int capability) const {
  const auto newer = std::ranges::upper_bound(architectures_, capability);
  if (newer == architectures_.begin()) {
    throw DeviceError(fmt::format(
        "cuda: the card has compute capability {:.1f}, and NVRTC {} needs {:.1f} or more; use a "
        "newer card, or set ONEPASS_NVRTC to an older NVRTC",
        capability / 10.0, version_text(version_), *newer / 10.0));
  }
  return {newer[-1], newer[-1] == capability};
}

std::string Nvrtc::compile(const std::string& source, Architecture architecture,
                           bool may_contract) const {
  const StrictFloats strict;
  const std::string target = fmt::format(
      "--gpu-architecture={}_{}", architecture.is_exact ? "sm" : "compute", architecture.number);
  std::vector options{target.c_str(),
                      "--std=c++17",
                      may_contract ? "--fmad=true" : "--fmad=false",
                      "--ftz=false",
                      "--prec-div=true",
                      "--prec-sqrt=true",
                      "--modify-stack-limit=false"};
  // Line information does not change the machine code, and lets profilers show the PTX beside it.
  if (architecture.is_exact) options.push_back("--generate-line-info");
  if (version_ >= cuda_version(12, 4)) options.push_back("--minimal");
  // NVRTC's own cache would load and start whichever driver is on the loader's path.
  if (version_ >= cuda_version(12, 9)) options.push_back("--no-cache");

  const KeepSignalHandlers keep_signal_handlers;
  NvrtcProgram program = nullptr;
  call(api_.nvrtcCreateProgram, &program, source.c_str(), "onepass.cu", 0, nullptr, nullptr);
  const std::unique_ptr<NvrtcProgram, decltype(api_.nvrtcDestroyProgram.address)> owner(
      &program, api_.nvrtcDestroyProgram.address);
  const int status =
      api_.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (status == NvrtcApi::out_of_memory) check(status, api_.nvrtcCompileProgram.name);
  if (status == NvrtcApi::builtins_missing) {
    throw DeviceError(fmt::format("cuda: NVRTC needs libnvrtc-builtins.so.{}; put it beside {}",
                                  version_text(version_), api_.library.path()));
  }
  if (status != 0) {
    const std::string log = fetch(program, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog);
    throw DeviceError(fmt::format(
        "cuda: NVRTC {} refused a generated kernel; please report this, and use another target "
        "meanwhile:\n{}",
        version_text(version_), log.c_str()));
  }
  return architecture.is_exact ? fetch(program, api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
                               : fetch(program, api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
}

}  // namespace onepass::detail::inline codegen
